"""The lines of a conversation's episode, each of which starts with what it is."""

USER, AGENT, LEFT = "User: ", "Agent: ", "Left: "
FAILED, ERROR, WORKED = "Failed: ", "Error: ", "Then worked: "
LABEL = f"(?m)^(?:{'|'.join((USER, AGENT, LEFT, FAILED, ERROR, WORKED))})"
"""Matches any of them."""
_GAP = " … "


def labelled(text: str, label: str) -> list[str]:
    return [line.removeprefix(label) for line in text.split("\n") if line.startswith(label)]


def clip(text: str, most: int) -> str:
    """Its two ends, since a message starts with its subject and ends on its conclusion."""
    if len(text) <= most:
        return text
    head = most // 3
    start, end = text[:head], text[len(text) - (most - head - len(_GAP)) :]
    return (start.rpartition(" ")[0] or start) + _GAP + (end.partition(" ")[2] or end)
