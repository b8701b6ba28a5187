"""Three machines do anything in any order, over a syncer that is as bad as one can be.

For a longer search, set SYNC_EXAMPLES, and SYNC_SEED for other ones.
"""

import json
import os
import shutil
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, permutations
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from byheart import InvalidInput, NotFound, times
from byheart.features import inspect, upkeep
from byheart.features.sync import conflicts
from byheart.features.sync.folder import Folder
from byheart.memory.writing import Writer
from byheart.model.arguments import Find
from byheart.store import sync_state
from tests.support import every_byte, write_lines
from tests.sync.machines import Fleet, decrypted, files

WHO = st.integers(0, 2)
PICK = st.integers(0, 3)
SKEWS = (0, -400 * times.DAY, 30 * times.DAY)
CHANGES = st.sampled_from(
    [
        *({"tags": tags} for tags in (["a"], ["b", "a"], [])),
        *({"pin": pin} for pin in (True, False)),
        *({"scope": scope} for scope in ("user", "project", "session")),
        {"title": "One"},
        {"title": "Two"},
        {"kind": "decision"},
        {"state": "active"},
        {"state": "archived"},
        {"files": ["cart.py"]},
    ]
)
# Each comes between two things that a sync makes durable.
KILL_POINTS = [(Folder, "write"), (Folder, "remove"), (sync_state, "save"), (Writer, "mirror")]


class Killed(BaseException):
    pass


class ThreeMachines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.root = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.fleet = self.stack.enter_context(Fleet(self.root))
        self.ticks, self.words, self.skew = count(1_800_000_000), count(), 0
        self.stack.enter_context(mock.patch("byheart.times.now", self.now))
        self.stack.enter_context(mock.patch("os.fsync"))
        self.machines = [self.new_machine(n) for n in range(3)]
        self.ids, self.erased = [], set()
        self.texts = {}
        """Every acknowledged text, with the ids that it was written under."""
        self.ever = {}
        """Every file that was in any machine's folder, for the syncer to bring again."""
        self.exports = []

    def now(self):
        return next(self.ticks) * times.SECOND + self.skew

    def new_machine(self, number):
        clone = self.root / f"clone-{number}"
        (clone / ".git").mkdir(parents=True)
        (clone / ".git/HEAD").write_text("ref: refs/heads/main\n", "utf-8")
        remote = '[remote "origin"]\nurl = https://example.com/acme/shop\n'
        (clone / ".git/config").write_text(remote, "utf-8")
        (clone / "cart.py").write_text(f"LIMIT = {number}\n", "utf-8")
        machine = self.fleet.add(f"home-{number}", self.root / f"folder-{number}").work_in(clone)
        machine.join()
        return machine

    @contextmanager
    def on(self, who):
        """A call may be refused, as when its memory has not arrived there."""
        self.skew = SKEWS[who]
        with suppress(NotFound, InvalidInput):
            yield self.machines[who]

    def pick(self, number):
        return self.ids[-1 - number % len(self.ids)]

    def new_text(self):
        return f"Note w{next(self.words):04}x"

    def acknowledged(self, text, id):
        self.texts.setdefault(text, set()).add(id)
        self.ids += [id] * (id not in self.ids)

    @initialize()
    def begin(self):
        for who in (0, 1):
            self.remember(who, "project", None, False)
        self.sync_cleanly()
        self.sync_cleanly()

    @rule(
        who=WHO,
        scope=st.sampled_from(["project", "user"]),
        replaces=st.none() | PICK,
        twice=st.booleans(),
    )
    def remember(self, who, scope, replaces, twice):
        text = self.new_text()
        for number in (who, (who + 1) % 3)[: 1 + twice]:
            with self.on(number) as machine:
                old = None if replaces is None else [self.pick(replaces)]
                self.acknowledged(text, machine.save(text, scope=scope, replaces=old))

    @rule(who=st.sets(WHO, min_size=1), pick=PICK)
    def rewrite(self, who, pick):
        id = self.pick(pick)
        for number in sorted(who):
            with self.on(number) as machine:
                text = self.new_text()
                self.acknowledged(text, machine.revise(id=id, text=text).id)

    @rule(who=WHO, pick=PICK, change=CHANGES)
    def revise(self, who, pick, change):
        with self.on(who) as machine:
            machine.revise(id=self.pick(pick), **change)

    @rule(
        who=WHO,
        pick=PICK,
        other=PICK,
        action=st.sampled_from(
            ["link", "unlink", "rate", "revert", "preserve", "label", "merge", "supersede"]
        ),
    )
    def tend(self, who, pick, other, action):
        id, target = self.pick(pick), self.pick(other)
        name, given = {
            "link": ("link", {"source": id, "target": target, "weight": (who + 1) / 4}),
            "unlink": ("unlink", {"source": id, "target": target}),
            "rate": ("rate", {"ids": [id], "helpful": other % 2 == 0}),
            "revert": ("revert", {"id": id, "version": 1}),
            "preserve": ("preserve", {"id": id, "release": other == 0}),
            "label": ("label", {"ids": [id], "key": f"k{other}", "value": f"v{who}"}),
            "merge": ("merge", {"id": id, "ids": [target]}),
            "supersede": ("revise", {"id": id, "superseded_by": target}),
        }[action]
        with self.on(who) as machine:
            getattr(machine, name)(**given)

    @rule(who=WHO, keep=st.sampled_from([0, 1]))
    def review(self, who, keep):
        with self.on(who) as machine:
            spaces = machine.api.read(inspect.spaces, Find(breadth="everywhere"))
            for conflict in machine.api.read(conflicts.listed, spaces).first:
                machine.settle(id=conflict.memory.id, keep=keep)

    @rule(who=WHO, pick=PICK)
    def erase(self, who, pick):
        with self.on(who) as machine:
            self.erased.update(machine.erase(self.pick(pick)).forgotten)

    @rule(who=WHO)
    def export(self, who):
        lines = [line for line in self.machines[who].export() if line.get("scope") != "session"]
        self.exports.append((who, write_lines(self.root / f"{len(self.exports)}.jsonl", lines)))

    @rule(pick=PICK)
    def import_again(self, pick):
        if self.exports:
            who, path = self.exports[pick % len(self.exports)]
            with self.on(who) as machine:
                machine.load(path)

    @rule(who=WHO)
    def restore_a_backup(self, who):
        """What it did since the backup has reached the folder, and no more."""
        machine, backup = self.machines[who], self.root / f"backup-{who}.db"
        if not backup.exists():
            upkeep.backup(machine.core, str(backup))
        elif not any(line.get("scope") == "session" for line in machine.export()):
            self.sync(who)
            self.sync(self.deliver_all(who, (who + 1) % 3))
            upkeep.restore(machine.core, backup)
            shutil.rmtree(machine.home / "backups")
            backup.unlink()

    @rule(who=WHO)
    def sync(self, who):
        self.skew = SKEWS[who]
        self.machines[who].sync()
        self.note_files(who)

    @rule(who=WHO, point=st.sampled_from(KILL_POINTS), after=st.integers(0, 3))
    def kill_a_sync(self, who, point, after):
        real, calls = getattr(*point), count()

        def die(*args, **options):
            if next(calls) == after:
                raise Killed
            return real(*args, **options)

        with mock.patch.object(*point, die), suppress(Killed):
            self.sync(who)
        self.note_files(who)

    def note_files(self, who):
        folder = self.machines[who].folder
        for path, data in files(folder).items():
            self.ever.setdefault(path.relative_to(folder), data)

    @rule(sender=WHO, receiver=WHO, syncs=st.booleans())
    def pass_on(self, sender, receiver, syncs):
        self.sync(sender)
        self.deliver_all(sender, receiver)
        if syncs:
            self.sync(receiver)

    @rule(
        who=WHO,
        age=st.integers(0, 12),
        fault=st.sampled_from(["whole", "cut", "altered", "copy", "removed"]),
    )
    def deliver_one(self, who, age, fault):
        name, data = list(self.ever.items())[-1 - age % len(self.ever)]
        path = self.machines[who].folder / name
        path.parent.mkdir(exist_ok=True)
        if fault == "copy":
            path = path.with_stem(f"{path.stem} (conflicted copy)")
        middle = len(data) // 2
        altered = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        path.write_bytes({"cut": data[:middle], "altered": altered}.get(fault, data))
        if fault == "removed":
            path.unlink()

    @rule(who=WHO)
    def empty_the_folder(self, who):
        shutil.rmtree(self.machines[who].folder)
        self.machines[who].folder.mkdir()

    def deliver_all(self, source, target):
        """The target's view of the source's own files becomes right."""
        with self.machines[source].core.store.read() as tx:
            state = sync_state.load(tx)
        for id in () if source == target else (state.machine, *state.inherited):
            theirs, ours = (self.machines[n].folder / f"byheart-{id}" for n in (source, target))
            shutil.rmtree(ours, ignore_errors=True)
            if theirs.exists():
                shutil.copytree(theirs, ours)
        return target

    def sync_cleanly(self):
        """Returns whether anything was written."""
        before = len(self.ever)
        for source, target in permutations(range(3), 2):
            self.sync(source)
            self.deliver_all(source, target)
        return len(self.ever) > before

    def teardown(self):
        with self.stack:
            if self.ids:
                assert not all(self.sync_cleanly() for _ in range(8)), "They keep writing."
                self.check()

    def check(self):
        exports = [list(machine.export()) for machine in self.machines]
        in_session = {line["id"] for lines in exports for line in lines if "session" in line}
        late = self.new_machine(3)  # it gets the first machine's files, and no others
        self.machines.append(late)
        self.deliver_all(0, 3)
        assert late.sync().skipped == []
        first, *others = (self.comparable(machine, in_session) for machine in self.machines)
        assert others == [first] * 3

        def exists(id):
            return any(machine.get(ids=[id]).memories for machine in self.machines)

        kept, stored = json.dumps(exports), [every_byte(m.home) for m in self.machines]
        stored.append(decrypted(late.folder))
        assert not any(map(exists, self.erased))
        for text, ids in self.texts.items():
            if any(map(exists, ids)):
                assert text in kept
            else:
                assert ids & self.erased or self.erased_as_twin(ids)
                assert not any(text.split()[1].encode() in data for data in stored)

    def erased_as_twin(self, ids):
        twins = (both for both in self.texts.values() if both & ids)
        return any(both & self.erased for both in twins)

    def comparable(self, machine, in_session):
        """One that moved to a session is there on its machine, and archived on the others."""
        memories, links = machine.content()
        for memory in memories.values():
            memory["anchors"] = {path: h for path, h in memory.get("anchors", {}).items() if path}
        return (
            {id: memory for id, memory in memories.items() if id not in in_session},
            [link for link in links if in_session.isdisjoint(dict(link).values())],
        )


seed(int(os.environ.get("SYNC_SEED", "17")))(ThreeMachines)
TestThreeMachines = pytest.mark.slow(ThreeMachines.TestCase)
TestThreeMachines.settings = settings(
    max_examples=int(os.environ.get("SYNC_EXAMPLES", "20")),
    stateful_step_count=40,
    phases=[Phase.generate],  # ids are random, so a failure does not shrink
)
