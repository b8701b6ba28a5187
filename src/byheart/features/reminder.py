"""`--remind`: when a turn ends, asks the agent to save what the conversation has settled."""

from byheart.features.conversation import Conversation

# Worded as a fact: a model may take orders from a hook for an attack.
_REMINDER = (
    "Nothing was saved to memory in this conversation. If it settled a lasting preference, "
    "decision or fix, the memory tool `{}` keeps it. If not, there is nothing to do."
)


def reminder(conversation: Conversation) -> str:
    """Once, and only if nothing was saved. A conversation with no id could be asked for ever."""
    due = "saved" not in conversation.marks() and conversation.mark("reminded")
    return _REMINDER.format(conversation.tools.remember) if due and conversation.marks() else ""
