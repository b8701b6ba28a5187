"""`--remind`: when a turn ends, asks the agent to save what the conversation has settled."""

from byheart.features.hooks.conversation import Conversation
from byheart.model import prompts

# Worded as a fact: a model may take orders from a hook for an attack.
_REMINDER = (
    f"{prompts.NOTHING_SAVED} If it settled a lasting preference, decision or fix, the memory "
    "tool `{}` keeps it. If not, there is nothing to do."
)
_STEPS = 3
"""Real work is an edit, or this many commands, files and prompts that are more than small talk."""
_SMALL_TALK = 30
_WORKED = f"step-{_STEPS}"
_INTERRUPTED = "interrupted"


def note_prompt(conversation: Conversation, prompt: str) -> None:
    conversation.unmark(_INTERRUPTED)
    if len(prompt.encode()) > _SMALL_TALK:  # in bytes, since Chinese says more with each letter
        note_step(conversation, edited=False)


def note_step(conversation: Conversation, *, edited: bool) -> None:
    conversation.unmark(_INTERRUPTED)
    for step in range(_STEPS if edited else 1, _STEPS + 1):
        if conversation.mark(f"step-{step}"):
            break


def note_interruption(conversation: Conversation) -> None:
    conversation.mark(_INTERRUPTED)


def reminder(conversation: Conversation) -> str:
    """Once, after real work, and only if nothing was saved."""
    marks = conversation.marks()
    due = _WORKED in marks and "saved" not in marks and _INTERRUPTED not in marks
    if due and conversation.mark("reminded"):
        return _REMINDER.format(conversation.tools.remember)
    return ""
