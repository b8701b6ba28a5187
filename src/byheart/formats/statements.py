"""Cuts free markdown into statements that can stand alone."""

import re
import textwrap

from msgspec import Struct

_STANDS_ALONE = ("paragraph_open", "bullet_list_open")


class Statement(Struct):
    line: int
    """Counted from 0."""
    title: str
    """The headings above it."""
    text: str


def uncommented(text: str) -> str:
    """Without HTML comments. One that is never closed, or opens in backticks, is text."""
    pattern = r"`[^`\n]*`|(?s:<!--.*?(-->|\Z))"
    return re.sub(pattern, lambda found: "" if found[1] else found[0], text)


def split(body: str) -> list[Statement]:
    """A paragraph or a bullet each. Code, steps and tables stay with what introduces them."""
    from markdown_it import MarkdownIt

    lines = body.split("\n")
    tokens = MarkdownIt().enable("table").disable("inline").parse(body)
    found: list[tuple[int, str, list[str]]] = []
    headings: dict[str, str] = {}
    last: list[str] = []  # the blocks of the statement that may go on
    by_bullet = False
    for index, token in enumerate(tokens):
        is_bullet = by_bullet and token.type == "list_item_open" and token.level == 1
        if not token.map or (token.level and not is_bullet):
            continue
        text = "\n".join(lines[slice(*token.map)]).strip("\n").rstrip()
        if token.type == "html_block":
            text = uncommented(text).strip()
        introduced = bool(last) and last[-1][-100:].rstrip("*_").endswith(":")
        title = " / ".join(headings.values())[-500:]
        if is_bullet:
            first, _, rest = text.lstrip()[1:].strip().partition("\n")
            text = f"{first}\n{textwrap.dedent(rest)}".strip()
            if last := [text] if text else []:
                found.append((token.map[0], title, last))
            continue
        by_bullet = token.type == "bullet_list_open" and not introduced
        if token.type == "heading_open":
            headings = {tag: name for tag, name in headings.items() if tag < token.tag}
            headings[token.tag], last = tokens[index + 1].content[-500:], []
        elif by_bullet or token.type == "hr" or not text:
            continue
        elif last and (introduced or token.type not in _STANDS_ALONE):
            last.append(text)
        else:
            found.append((token.map[0], title, last := [text]))
    return [Statement(line, title, "\n\n".join(blocks)) for line, title, blocks in found]
