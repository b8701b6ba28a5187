"""The rules in a client's instruction files, as a marked block."""

import re

from byheart.clients.known import Client

BEGIN, END = "<!-- byheart:begin -->", "<!-- byheart:end -->"
# `byheart init` adds this to the same block, which is then the repository's and not setup's.
_OF_INIT = "Memories of scope `repo`"


def _split(text: str) -> tuple[str, str, str]:
    before, begin, rest = text.partition(BEGIN)
    block, end, after = rest.partition(END)
    if begin and not end:
        raise ValueError(f"{BEGIN} has no {END}")
    return before, begin + block + end, after


def always_on(client: Client, text: str) -> bool:
    if not client.frontmatter:
        return True
    key, _, value = client.frontmatter.partition(": ")
    head = re.match(r"---[^\S\n]*\n(.*?\n)---", text, re.S)
    wanted = rf"""(?m)^{key}: *["']?{re.escape(value.strip('"'))}["']?\s*$"""
    return bool(head and re.search(wanted, head[1]))


def add(client: Client, text: str, rules: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if not always_on(client, text):
        line, key = client.frontmatter + newline, client.frontmatter.partition(":")[0]
        if head := re.match(r"(---\r?\n)((?:.*\n)*?)(?=---)", text):
            others = re.sub(rf"(?m)^{key}:.*\n", "", head[2])
            text = head[1] + others + line + text[head.end() :]
        else:
            text = f"---{newline}{line}---{newline}{text}"
    before, old, after = _split(text)
    block = f"{BEGIN}\n{rules}{END}".replace("\n", newline)
    if old:
        return text if _OF_INIT in old else before + block + after
    gap = "" if not text else newline if text.endswith("\n") else 2 * newline
    return text + gap + block + newline


def remove(client: Client, text: str) -> str:
    before, block, after = _split(text)
    if not block or _OF_INIT in block:
        return text
    text = re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A\r?\n", "", after)
    return "" if text.split() == f"--- {client.frontmatter} ---".split() else text
