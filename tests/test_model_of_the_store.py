"""Checks any sequence of operations against a plain dictionary."""

import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

import byheart

WORDS = ["alpha", "bravo", "charlie", "delta"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)


@dataclass
class Expected:
    text: str
    state: str = "active"
    successor: str | None = None
    version: int = 1

    def set(self, **fields):
        if any(getattr(self, name) != value for name, value in fields.items()):
            vars(self).update(fields, version=self.version + 1)


class Memories(RuleBasedStateMachine):
    ids = Bundle("ids")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        # The reader is a second handle, so that it must notice every change by itself.
        self.memory, self.reader = (byheart.open(self.folder.name) for _ in range(2))
        self.model = {}

    def teardown(self):
        self.memory.close()
        self.reader.close()
        self.folder.cleanup()

    def head(self, id):
        while self.model[id].successor:
            id = self.model[id].successor
        return id

    def save(self, text, replaces=None):
        twins = [id for id, m in self.model.items() if (m.text, m.state) == (text, "active")]
        reply = self.memory.remember(text, replaces=replaces)
        assert reply.result == ("known" if twins else "saved")
        assert reply.id == twins[0] if twins else reply.id not in self.model
        self.model.setdefault(reply.id, Expected(text))
        return reply.id

    @rule(target=ids, text=TEXTS)
    def remember(self, text):
        return self.save(text)

    @rule(target=ids, old=ids, text=TEXTS)
    def replace(self, old, text):
        if old not in self.model:
            with pytest.raises(byheart.NotFound):
                self.memory.remember(text, replaces=old)
            return old
        head = self.head(old)
        if (new := self.save(text, old)) != head:
            self.model[head].set(state="superseded", successor=new)
        return new

    @rule(id=ids, text=TEXTS)
    def revise(self, id, text):
        expected = self.model.get(id)
        if not expected or (expected.state == "superseded" and expected.successor):
            with pytest.raises(byheart.InvalidInput if expected else byheart.NotFound):
                self.memory.revise(id, text=text)
        else:
            expected.set(text=text)
            assert self.memory.revise(id, text=text).version == expected.version

    @rule(id=ids)
    def forget(self, id):
        assert self.memory.forget(id).forgotten == [id] * (id in self.model)
        if id in self.model:
            self.model[id].set(state="archived")

    @rule(id=ids)
    def restore(self, id):
        if id in self.model:
            self.memory.revise(id, state="active")
            self.model[id].set(state="active", successor=None)

    @rule(id=ids)
    def erase(self, id):
        assert self.memory.forget(id, erase=True).forgotten == [id] * (id in self.model)
        if erased := self.model.pop(id, None):
            for other in self.model.values():
                if other.successor == id:
                    other.successor = erased.successor
        with pytest.raises(byheart.NotFound):
            self.reader.show(id)

    @invariant()
    def agrees(self):
        active = {id: m.text for id, m in self.model.items() if m.state == "active"}
        assert {m.id: m.text for m in self.reader.recall(limit=100).memories} == active
        for word in WORDS:
            found = {m.id for m in self.reader.recall(word, limit=100).memories}
            assert found == {id for id, text in active.items() if word in text}
        for id, expected in self.model.items():
            shown = self.reader.show(id)
            assert Expected(shown.text, shown.state, shown.superseded_by, shown.version) == expected
            assert len(shown.history) == expected.version


TestMemories = pytest.mark.slow(Memories.TestCase)
TestMemories.settings = settings(max_examples=40, stateful_step_count=25)
