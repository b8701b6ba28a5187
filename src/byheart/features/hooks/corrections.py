"""What a conversation was told that is no longer true."""

from typing import NamedTuple

from byheart.features.hooks.conversation import REMOTE, Conversation, edition
from byheart.features.hooks.lines import line
from byheart.features.hooks.sources import Sources
from byheart.model.rows import Record
from byheart.quoting import label


class Correction(NamedTuple):
    id: str
    edition: str
    successor: Record | None
    line: str


def due(sources: Sources, conversation: Conversation, length: int) -> list[Correction]:
    held, found = conversation.held(), []
    heads = sources.current([id for id, sent in held if not sent.endswith(REMOTE)])
    if sources.second:
        heads |= sources.second.current([id for id, sent in held if sent.endswith(REMOTE)])
    for id, sent in (pair for pair in held if pair[0] in heads):
        if (head := heads[id]) is None or head.state != "active":
            found.append(Correction(id, sent, None, f"- [{label(id)}] has been withdrawn."))
        elif head.id != id or edition(head) != sent:
            remark = "revised" if head.id == id else f"replaces {label(id)}"
            found.append(Correction(id, sent, head, line(head, length, remark)))
    return found


def take(conversation: Conversation, correction: Correction) -> bool:
    """False if a twin of this hook has sent it, or the conversation holds the successor."""
    if not conversation.drop(correction.id, correction.edition):
        return False
    if correction.successor:
        return conversation.take(correction.successor, "corrects an earlier note")
    conversation.explain(correction.id, "was withdrawn")
    return True
