"""Several homes in one process, each as a machine with a view of the shared folder."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from byheart import settings
from byheart.api import operations
from byheart.api.pipeline import Api, Operation
from byheart.features.sync.config import Config
from byheart.features.sync.documents import encode
from byheart.features.sync.envelope import Envelope
from byheart.memory.core import Core
from byheart.model.arguments import Import, Sync
from byheart.model.caller import Caller

KEY = "bhs_" + "5a" * 32
OPERATIONS = {
    name.lower(): value for name, value in vars(operations).items() if isinstance(value, Operation)
}


class Machine:
    """Calls any operation by its name, as `machine.revise(id=..., text=...)`."""

    def __init__(self, home, folder):
        self.home, self.folder = Path(home), Path(folder)
        self.core = Core(settings.load(home, "keyword"))
        self.work_in(self.home.parent)

    def work_in(self, place):
        self.api = Api(self.core, Caller(folder=place, session="talk", client="test"))
        return self

    def __getattr__(self, name):
        return lambda **given: self.api.run(OPERATIONS[name], given)

    def save(self, text, **given):
        return self.remember(text=text, **given).id

    def erase(self, *ids):
        return self.forget(ids=ids, erase=True)

    def sync(self, **given):
        return self.api.run(operations.SYNC, Sync(**given))

    def join(self):
        return self.sync(folder=str(self.folder), key=KEY)

    def load(self, path, **given):
        return self.api.run(operations.IMPORT, Import(path=path, **given))

    def texts(self):
        return sorted(memory.text for memory in self.recall(scope="all", limit=100).memories)

    def content(self):
        """All that travels. A project has its own id on each machine, so that is left out."""
        lines = [line for line in self.export() if line.get("scope", "user") in ("project", "user")]
        memories = {line["id"]: line | {"project": None} for line in lines if "text" in line}
        links = [line for line in lines if line.get("type") == "link"]
        links = [link for link in links if {link["source"], link["target"]} <= memories.keys()]
        return memories, sorted(sorted(link.items()) for link in links)

    def close(self):
        self.core.close()


class Fleet(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root, self.folder = root, root / "shared"

    def add(self, name, folder=None, home=None):
        machine = Machine(home or self.root / name, folder or self.folder)
        self.callback(machine.close)
        return machine

    def joined(self, *names):
        machines = [self.add(name) for name in names]
        for machine in machines:
            machine.join()
        settle(*machines)
        return machines

    def copy(self, machine, name):
        machine.close()
        shutil.copytree(machine.home, self.root / name)
        return self.add(name)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def decrypted(folder):
    envelope = Envelope(Config(folder=str(folder), key=KEY))
    return b"".join(encode(envelope.open(data)) for data in files(folder).values())


def settle(*machines):
    """Syncs until no one writes any more, and checks that all then hold the same."""
    for _ in range(8):
        before = files(machines[0].folder)
        for machine in machines:
            machine.sync()
        if files(machines[0].folder) == before:
            break
    else:
        raise AssertionError("The machines keep writing.")
    for machine in machines[1:]:
        assert machine.content() == machines[0].content()
