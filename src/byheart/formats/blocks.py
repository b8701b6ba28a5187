"""The blocks of free markdown, as its writer meant them."""

import re
import textwrap
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from byheart.formats import notes
from byheart.repo import markup

_BULLET = re.compile(r"\s*+(?:[-*+•]|\d+[.)]) ")
_TAG_LINE = re.compile(r" {0,3}<(/?)([A-Za-z][\w-]*+)([^<>]*+)>\s*+")
_HTML = re.compile(r"[pa]|div|[uod]l|li|t(able|head|body|[rdh])|pre|details|summary|center|h\d")
_EMPHASISED = re.compile(r"[^\w<*]*+(?:[*_]{1,3}[^*\n]+[*_]|<[a-z]\w*+>.*>)\W*", re.S)
_COLONS = (":", "：", "...", "…")


class Block(Struct):
    kind: Literal["heading", "paragraph", "list", "detail", "opening", "closing", "rule"]
    """A detail is code, a table, a quote or numbered steps. Openings and closings are tags."""
    line: int = 0
    text: str = ""
    level: int = 0
    items: list["Block"] = []


def has_colon(text: str) -> bool:
    return re.sub(r"</\w+>$", "", text[-100:]).rstrip("*_ ").endswith(_COLONS)


def is_label(text: str) -> bool:
    """Whether it is a few words that stand out as a heading does, such as `**Do not**`."""
    return stands_out(text) and (len(markup.plain(text).split()) <= 4 or has_colon(text))


def stands_out(text: str) -> bool:
    """Whether all of it is emphasised or in capitals, and it is no full sentence."""
    if len(text) > 200:
        return False
    words = markup.plain(text)
    is_marked = _EMPHASISED.fullmatch(text) or (words.isupper() and "`" not in words)
    return bool(is_marked) and (has_colon(text) or not words.endswith((".", "。")))


def read(body: str) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    numbers, lines, tags = _prepared(body)
    # To the parser, a tag would make all that follows it one block of HTML.
    source = (
        line.partition("<")[0] + "***" if index in tags else re.sub("^• ", "- ", line)
        for index, line in enumerate(lines)
    )
    tokens = MarkdownIt().enable("table").disable("inline").parse("\n".join(source))

    def block(start: int, stop: int) -> Block:
        return Block("detail", numbers[start], "\n".join(lines[start:stop]).strip("\n").rstrip())

    def underlines(rule: int) -> bool:
        above = next(filter(str.strip, reversed(lines[max(rule - 2, 0) : rule])), "")
        return not _BULLET.match(above) and (is_label(above) or has_colon(above))

    items: list[list[int]] = []
    for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
        leads = following.type == "bullet_list_open"
        if token.type == "list_item_open" and token.level == 1 and token.map:
            items.append(token.map)
        elif token.type.endswith("list_close") and not token.level:
            parts = [block(*item) for item in items]
            if token.type == "bullet_list_close":
                whole = block(items[0][0], items[-1][1])
                yield Block("list", whole.line, whole.text, items=list(map(_unmarked, parts)))
            else:  # bullets that were not indented belong to the last step
                if steps := items[: len(items) - leads]:
                    yield block(steps[0][0], steps[-1][1])
                if leads:
                    yield _unmarked(parts[-1])
            items = []
        elif token.map and not token.level and not token.type.endswith("list_open"):
            found = block(*token.map)
            if token.type == "heading_open":
                yield Block("heading", found.line, following.content, int(token.tag[1]))
            elif token.type == "hr" and token.map[0] in tags:
                yield tags[token.map[0]]
            elif token.type == "hr":
                yield from [Block("rule")] * (not underlines(token.map[0]))
            else:
                yield from _prose(token.type, found)


def _prepared(body: str) -> tuple[list[int], list[str], dict[int, Block]]:
    """The lines with their numbers in the file, and the tags that enclose a part, as `<rules>`."""
    numbers: list[int] = []
    lines: list[str] = []
    tags: dict[int, Block] = {}
    opened: list[tuple[str, int, str]] = []
    written = list(notes.lines(body))
    in_list = False
    for number, (line, in_code) in enumerate(written):
        following = next((text for text, _ in written[number + 1 : number + 3] if text.strip()), "")
        if in_list and not in_code and _starts_a_list(line, following):
            numbers.append(number)
            lines.append("")  # or it would be the end of the bullet above it
        in_list = bool(_BULLET.match(line) or (in_list and line.startswith((" ", "\t"))))
        tag = None if in_code else _TAG_LINE.fullmatch(line)
        if tag and not tag[1] and not _HTML.fullmatch(tag[2]):
            opened.append((tag[2], len(lines), tag[2].replace("_", " ") + tag[3]))
        elif tag and tag[2] in (name for name, _, _ in opened[-5:]):
            while (last := opened.pop())[0] != tag[2]:
                pass
            tags |= {last[1]: Block("opening", text=last[2]), len(lines): Block("closing")}
        numbers.append(number)
        lines.append(line)
    return numbers, lines, tags


def _starts_a_list(line: str, following: str) -> bool:
    if not line[:1].strip() or _BULLET.match(line) or not _BULLET.match(following):
        return False
    return not line[0].islower() or has_colon(line)


def _unmarked(item: Block) -> Block:
    first, _, rest = item.text.lstrip().partition("\n")
    first = re.sub(r"^(?:\d+[.)]|.)", "", first)
    return Block("paragraph", item.line, f"{first}\n{textwrap.dedent(rest)}".strip())


def _prose(type: str, block: Block) -> Iterator[Block]:
    if type == "html_block":
        block.text = markup.uncommented(block.text).strip()
    if markup.is_scrap(block.text):
        yield from [Block("rule")] * block.text.startswith("</")
        return
    leads = is_label(block.text) or has_colon(block.text) or block.text.endswith("</summary>")
    if type == "paragraph_open" or (leads and type in ("html_block", "blockquote_open")):
        block.kind = "paragraph"
    yield block
