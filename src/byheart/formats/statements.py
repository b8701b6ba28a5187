"""Cuts free markdown into statements that can each be read alone.

"Rebase shared branches" means the opposite under "Do not", so whatever introduces a statement,
from a heading to the sentence before its list, goes into its title.
"""

import re
from itertools import pairwise

from msgspec import Struct

from byheart.formats import blocks
from byheart.formats.blocks import Block, has_colon, is_label
from byheart.repo import markup

_SHORT_LIST = 400
_LONGEST_LEAD = 200
_LONGEST_TITLE = 500
_FULL_STOPS = (".", "!", "?", "。", "！", "？")

# Depths in the outline. A heading has twice its level, so that its introduction fits below it.
# A weak label, such as "Never:" over paragraphs, ends where anything else leads.
_OUTER_LABEL, _LABEL, _WEAK_LABEL, _LEAD, _LEADING_ITEM = range(20, 25)


class Statement(Struct):
    line: int
    """Counted from 0."""
    title: str
    text: str


def split(body: str) -> list[Statement]:
    """A paragraph or a bullet each. Code, steps and tables stay with what introduces them."""
    reader = _Reader()
    for block, following in pairwise([*blocks.read(body), Block("heading")]):
        reader.take(block, following)
    return [Statement(line, title, "\n\n".join(texts)) for line, title, texts in reader.found]


class _Reader:
    def __init__(self) -> None:
        self.found: list[tuple[int, str, list[str]]] = []
        self._outline: dict[int, str] = {}
        self._tags: list[str] = []
        self._open: list[str] = []
        """The blocks of the statement that may go on."""
        self._after_list = False

    def take(self, block: Block, following: Block) -> None:
        if block.kind == "list":
            self._list(block)
        elif block.kind == "paragraph":
            self._paragraph(block, following)
        elif block.kind == "detail" and self._open:
            self._open.append(block.text)
        elif block.text.startswith(">") and block.kind == "detail" and following.kind == "list":
            self._introduce(_LEAD, block)
        elif block.kind == "detail":
            self._start(block)
        elif block.kind == "heading":
            self._enter(2 * block.level, markup.uncommented(block.text).strip())
        else:
            self._enter(_OUTER_LABEL)
            if block.kind == "opening":
                self._tags.append(block.text[:_LONGEST_LEAD])
            elif block.kind == "closing":
                del self._tags[-1:]

    def _enter(self, depth: int, name: str = "") -> None:
        self._outline = {d: outer for d, outer in self._outline.items() if d < depth}
        if name:
            self._outline[depth] = name[-_LONGEST_TITLE:]
        self._open, self._after_list = [], False

    def _start(self, block: Block) -> None:
        headings = [name for depth, name in self._outline.items() if depth < _OUTER_LABEL]
        leads = [name for depth, name in self._outline.items() if depth >= _OUTER_LABEL]
        title = " / ".join([*headings, *self._tags[-5:], *leads])[-_LONGEST_TITLE:]
        self._open = [block.text]
        self.found.append((block.line, title, self._open))

    def _list(self, block: Block) -> None:
        if len(self._open) == 1 and not self._after_list and _fit_together(self._open[0], block):
            self._open.append(block.text)
        else:
            grouped = _is_grouped(block)
            for item in block.items:
                leads = has_colon(item.text) or (grouped and is_label(item.text))
                if leads and "\n" not in item.text and item is not block.items[-1]:
                    self._introduce(_LEADING_ITEM, item)
                elif not markup.is_scrap(item.text):
                    self._start(item)
        self._after_list = True

    def _paragraph(self, block: Block, following: Block) -> None:
        text, label = block.text, is_label(block.text)
        announced = self._open and has_colon(self._open[-1])
        if announced and following.kind != "list" and not label:
            self._open.append(text)
            return
        if announced and not self._after_list:  # it introduces this list too
            lead = _lead(self._open[-1])
            if following.kind == "list" and [lead] == list(map(_words, self._open)):
                self.found.pop()  # the titles below say all of it
            self._enter(_OUTER_LABEL, lead)
        self._enter(_LABEL if label or self._after_list else _WEAK_LABEL if _leads(text) else _LEAD)
        if following.kind == "list" and not _fit_together(text, following):
            self._introduce(_LEAD, block)
        elif following.kind == "heading" and (label or has_colon(text)):
            depth = max((d for d in self._outline if d < _OUTER_LABEL and d % 2 == 0), default=0)
            if 2 * following.level > depth:
                self._introduce(depth + 1, block)
            elif not has_colon(text) or len(text.split()) > 3:
                self._start(block)
        elif label and following.kind == "paragraph":
            self._introduce(_OUTER_LABEL if is_label(following.text) else _LABEL, block)
        elif _is_bare_lead(text) and following.kind == "paragraph" and not _leads(following.text):
            self._introduce(_WEAK_LABEL, block)
        else:
            self._start(block)
            if label or has_colon(text):  # a list may follow its code
                self._outline[_LEAD] = _lead(text)
            elif following.kind == "paragraph" and blocks.stands_out(text):  # a rule, or a heading
                self._outline[_WEAK_LABEL] = _lead(text)

    def _introduce(self, depth: int, block: Block) -> None:
        """It is a statement as well if it is a sentence, or says more than the title holds."""
        lead = _lead(block.text)
        self._enter(depth)
        if lead != _words(block.text) or lead.endswith(_FULL_STOPS):
            self._start(block)
        self._enter(depth, lead)


def _fit_together(introduction: str, bullets: Block) -> bool:
    """A short list after a colon is often an enumeration, which says most when it is whole."""
    return has_colon(introduction) and len(introduction) + len(bullets.text) <= _SHORT_LIST


def _is_grouped(bullets: Block) -> bool:
    """Whether some items head the others, as `- **Never**` does, and are no list of names."""
    labels = [is_label(item.text) and len(item.text.split()) < 3 for item in bullets.items]
    return labels[0] and not any(first and second for first, second in pairwise([*labels, True]))


def _leads(text: str) -> bool:
    return has_colon(text.partition("\n")[0]) or blocks.stands_out(text)


def _is_bare_lead(text: str) -> bool:
    return has_colon(text) and len(text.split()) < 3


def _words(text: str) -> str:
    words = markup.plain(text).rstrip(":：…").removesuffix("...")
    emphasised = re.fullmatch(r"([*_]{1,2}+)([^*]+?):?\1", words)
    return emphasised[2] if emphasised else words


def _lead(text: str) -> str:
    """The end of a paragraph, which is what introduces a list."""
    last_line = text.rpartition("\n")[2]
    words = _words(last_line if is_label(last_line) else text)
    if len(words) > _LONGEST_LEAD:
        words = re.split(r"(?<=[.!?]) (?=[^a-z])|(?<=。)(?=.)", words)[-1]
    return words if len(words) <= _LONGEST_LEAD else words[: _LONGEST_LEAD - 1] + "…"
