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


def split(body: str) -> list[Statement]:
    """A paragraph or a bullet each. Code, steps and tables stay with what introduces them."""
    from markdown_it import MarkdownIt

    lines = body.split("\n")
    tokens = MarkdownIt().enable("table").parse(body)
    found: list[Statement] = []
    headings: dict[str, str] = {}
    last: Statement | None = None
    by_bullet = False
    for index, token in enumerate(tokens):
        is_bullet = by_bullet and token.type == "list_item_open" and token.level == 1
        if not token.map or (token.level and not is_bullet):
            continue
        text = "\n".join(lines[slice(*token.map)]).strip("\n").rstrip()
        if token.type == "html_block":
            text = re.sub(r"(?s)<!--.*?-->", "", text).strip()
        introduced = last is not None and last.text.rstrip("*_").endswith(":")
        title = " / ".join(headings.values())[-500:]
        if is_bullet:
            first, _, rest = text.lstrip()[1:].strip().partition("\n")
            last = Statement(token.map[0], title, f"{first}\n{textwrap.dedent(rest)}".strip())
            found += [last] if last.text else []
            continue
        by_bullet = token.type == "bullet_list_open" and not introduced
        if token.type == "heading_open":
            headings = {tag: name for tag, name in headings.items() if tag < token.tag}
            headings[token.tag], last = tokens[index + 1].content, None
        elif by_bullet or token.type == "hr" or not text:
            continue
        elif last and last.text and (introduced or token.type not in _STANDS_ALONE):
            last.text += f"\n\n{text}"
        else:
            found.append(last := Statement(token.map[0], title, text))
    return found
