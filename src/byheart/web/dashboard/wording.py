"""Errors and notes tell an agent which tool to call. A person is told what to do on the page."""

import re

from byheart.api import operations

# The first pattern that a sentence matches replaces it. One that names another tool is left out.
_INSTEAD = {
    "needs the right to write": "You may only read.",
    "a `reason`": "Fill in Reason, and try again.",
    "^Its author or an admin decides": "Its author or an admin decides, in Review.",
    "`recall`": "Search the list of memories for it.",
    "`show`": "Open the memory again to see what it says now.",
    "`list_rooms`": "The Team page lists your rooms and their members, and takes invite codes.",
    "`archive_room`": "Archive it instead.",
    "`withdraw_proposal`": "Withdraw proposals in Review to make room.",
    "^Make room with": "Erase memories that are no longer needed, or ask for a larger quota.",
    "`byheart team (list|keys)": "Load the Team page again.",
    "^If a stale memory": "Review lists the stale memories, to confirm or archive.",
    "^Give `project`": "Choose a project, or the scope `user`.",
    "^Give the path of a git": "Choose a project from the list.",
    "^Import with --project": "Choose a project or a scope to say where it belongs.",
    "^`revise` with scope": "`byheart revise ID --scope repo` writes it into this checkout.",
    "^`since` is later": "The first date is later than the second.",
    "^`status` lists .* more": "`byheart status` lists the rest.",
}
_TOOL = re.compile("|".join(f"`{operation.name}`" for operation in operations.tools("all")))


def for_a_person(message: str) -> str:
    sentences = map(_reworded, re.split(r"(?<=\.) (?=[A-Z`])", message))
    return " ".join(filter(None, sentences))


def _reworded(sentence: str) -> str:
    for pattern, instead in _INSTEAD.items():
        if re.search(pattern, sentence):
            return instead
    return "" if _TOOL.search(sentence) else sentence
