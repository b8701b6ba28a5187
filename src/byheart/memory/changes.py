"""Which changes to its code touch what a memory says."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from byheart import times
from byheart.model import secrets
from byheart.model.rows import Stored
from byheart.quoting import label, quoted
from byheart.repo import syntax
from byheart.repo.code import FOLDER, Code, Version, names_in
from byheart.repo.syntax import Statement
from byheart.search import terms

_SHORT_BLOCK = 8
"""A definition of so few statements is about its name, in each of them."""
_LIST = 3
_TINY = 4
"""In code of so few statements, no word is too common to count."""
_ENOUGH = 0.75
"""A word counts by the share of its statements that changed, so one that is gone counts 1."""
_SETTING = 24
"""Tokens of a statement that is about one value."""
_SHOWN = 2
_WIDTH = 120
_TOKEN = re.compile(r"\d+(?:\.\d+)+|\w+|[-+*/%<>=!&|]+")
_VALUE = re.compile(r'"[^"]{0,500}"|\b(?:\d\w*|[Tt]rue|[Ff]alse)\b|[<>!=]=?|&&|\|\|')


def words(text: str) -> frozenset[str]:
    return _words(text) if len(text) < 200 else _words.__wrapped__(text)


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(terms.terms(text))


def _parents(code: Sequence[Statement]) -> list[int]:
    """For each statement, the one that it stands under, or -1."""
    parents: list[int] = []
    for number, statement in enumerate(code):
        parent = number - 1
        while parent >= 0 and code[parent].depth >= statement.depth:
            parent = parents[parent]
        parents.append(parent)
    return parents


def _concerned(code: Sequence[Statement], said: frozenset[str]) -> dict[int, frozenset[str]]:
    """By its place, each statement that the memory may speak of, with the words that say so.

    That is one which holds a word of it, or lies in a short block that it only names.
    """
    parents, held = _parents(code), [said & words(statement.text) for statement in code]
    if not any(held):
        return dict.fromkeys(range(len(code)), frozenset())
    sizes, found = Counter(parents), {}
    detailed, lists = {p for p, own in zip(parents, held, strict=True) if own}, _lists(code, said)
    for number, parent in enumerate(parents):
        above = held[parent] if parent >= 0 and sizes[parent] <= _SHORT_BLOCK else frozenset()
        if held[number] or (above and parent not in detailed) or number in lists:
            found[number] = held[number] | above
    return found


def _lists(code: Sequence[Statement], said: frozenset[str]) -> set[int]:
    """The entries of the lists, such as an enum, of which the memory names most."""
    parents = _parents(code)
    sizes, named = Counter(parents), Counter[int]()
    for statement, parent in zip(code, parents, strict=True):
        first = _TOKEN.search(statement.text.lstrip("- "))
        is_entry = first and parent >= 0 and "(" not in statement.text
        named[parent] += bool(is_entry and first and said & words(first[0]))
    return {n for n, p in enumerate(parents) if named[p] >= max(_LIST, 0.7 * sizes[p])}


def _digest(code: Sequence[Statement], said: frozenset[str]) -> str:
    keys = "\n".join(f"{code[n].depth} {code[n].key}" for n in _concerned(code, said))
    return hashlib.blake2b(keys.encode(errors="replace"), digest_size=4).hexdigest()


def _only_in(code: Sequence[Statement], other: Sequence[Statement]) -> list[int]:
    left, places = Counter(statement.key for statement in other), []
    for number, statement in enumerate(code):
        left[statement.key] -= 1
        if left[statement.key] < 0:
            places.append(number)
    return places


class _Edit(Struct):
    """A statement that one side alone has."""

    statement: Statement
    weight: float
    start: int = 0
    """Where in its text the difference begins."""
    word: str = ""
    """The longest word that the other side's statements lack."""


def _runs(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    padded = ["", *(token.lstrip("_") for token in tokens), ""]
    return [tuple(padded[n : n + 3]) for n in range(len(tokens))]


def _shape(statement: Statement) -> str:
    return _VALUE.sub("0", statement.key)


def _edits(
    code: Sequence[Statement], other: Sequence[Statement], said: frozenset[str], *, is_old: bool
) -> tuple[list[_Edit], dict[str, float], bool]:
    """This side's edits, the weightiest first; for each word of the memory, the share of its
    statements that they touch; and whether the code is such that any of them is enough."""
    theirs = [other[n] for n in _only_in(other, code)]
    runs = {run for statement in theirs for run in _runs(_TOKEN.findall(statement.text))}
    known, shapes = {run[1] for run in runs}, set(map(_shape, theirs))
    spread = Counter(word for statement in code for word in said & words(statement.text))
    concerned, edits, touched = _concerned(code, said), [], Counter[str]()
    for number in _only_in(code, other):
        if number not in concerned:
            continue
        tokens = list(_TOKEN.finditer((statement := code[number]).text))
        differing = [n for n, run in enumerate(_runs([t[0] for t in tokens])) if run not in runs]
        near = {token[0] for n in differing for token in tokens[max(n - 1, 0) : n + 2]}
        hit = said.intersection(word for token in near for word in words(token))
        revalued = _shape(statement) in shapes and len(tokens) <= _SETTING
        hit = concerned[number] if revalued else hit
        if is_old or not revalued:  # a new value does not make up for the old one
            touched.update(hit)
        own = (tokens[n][0] for n in differing if tokens[n][0] not in known)
        start = tokens[differing[0]].start() if differing else 0
        weight = sum(1 / max(spread[word], 1) for word in hit)
        edits.append(_Edit(statement, weight, start, max(own, key=len, default="")))
    edits.sort(key=lambda edit: -edit.weight)
    shares = {word: count / max(spread[word], count) for word, count in touched.items()}
    return edits, shares, not spread


def _moved(old: Sequence[Statement], new: Sequence[Statement], said: frozenset[str]) -> list[str]:
    """Two calls of one block that have changed places, each the only one with a word of it."""

    def steps(code: Sequence[Statement]) -> list[tuple[str, str]]:
        blocks = set(parents := _parents(code))
        spread = Counter(word for statement in code for word in said & words(statement.text))
        return [
            (code[parent].key, statement.text)
            for number, (statement, parent) in enumerate(zip(code, parents, strict=True))
            if parent >= 0
            and "(" in statement.text
            and number not in blocks
            and any(spread[word] == 1 for word in words(statement.text))
        ]

    places, last = {step: n for n, step in enumerate(steps(old))}, dict[str, tuple[str, str]]()
    for step in filter(places.__contains__, steps(new)):
        before = last.get(step[0], step)
        if places[before] > places[step]:
            return [f"  {_show(before[1])}", f"  has moved before {_show(step[1])}"]
        last[step[0]] = step
    return []


def _new_entries(
    old: Sequence[Statement], new: Sequence[Statement], said: frozenset[str]
) -> list[_Edit]:
    known = {token for statement in old for token in _TOKEN.findall(statement.text)}
    firsts = ((new[n], _TOKEN.search(new[n].text.lstrip("- "))) for n in sorted(_lists(new, said)))
    return [_Edit(s, 0, 0, first[0]) for s, first in firsts if first and first[0] not in known]


def between(old: Sequence[Statement], new: Sequence[Statement], text: str) -> tuple[list[str], str]:
    """A few lines on the changes that touch the text, if any do, and a word that came or went."""
    said = words(text)
    removed, lost, unknown = _edits(old, new, said, is_old=True)
    added, gained, _ = _edits(new, old, said, is_old=False)
    # What is added leaves most memories true, so it counts half, and it makes up for half a loss.
    shares = [(lost.get(word, 0), gained.get(word, 0)) for word in lost | gained]
    weight = sum(max(went - came / 2, (came - went) / 2) for went, came in shares)
    certain = (unknown and (removed or _only_in(new, old))) or (removed and len(old) <= _TINY)
    if weight < _ENOUGH and not certain and not (added := _new_entries(old, new, said)):
        return _moved(old, new, said), ""
    if unknown:
        added = added or [_Edit(new[n], 0) for n in _only_in(new, old)]
    edits = [(sign, e) for sign, side in (("-", removed), ("+", added)) for e in side[:_SHOWN]]
    lines = [f"{sign} {_show(edit.statement.text, edit.start)}" for sign, edit in edits]
    return lines, next((edit.word[:100] for _, edit in edits if edit.word), "")


def _statements(version: Version, symbol: str) -> tuple[list[Statement], bool]:
    """Those of the symbol and True, or else those of its whole file and False."""
    path, text = version.path, version.text or ""
    found = syntax.statements(path, text, symbol[1:]) if symbol else None
    return (found, True) if found else (syntax.statements(path, text, "") or [], False)


def fingerprint(code: Code, anchor: str, text: str) -> str | None:
    """Three hashes: of the anchor's bytes, of its file as git names it, and of the statements
    that the text may speak of. Older stores have only the first."""
    path, symbol = code.split(anchor)
    hash, now = code.fingerprint(anchor), code.read(path)
    if not now or now.text is None:
        return hash
    return f"{hash}.{now.blob}.{_digest(_statements(now, symbol)[0], words(text))}"


def evidence(code: Code, anchor: str, confirmed: str, memory: Stored, brief: bool) -> str | None:
    """For an anchor whose file is not, byte for byte, as it was confirmed."""
    (path, symbol), name = code.split(anchor), label(anchor)
    hash, blob, digest, *_ = *confirmed.split("."), "", ""
    if not (now := code.read(path)):
        return f"{name} is gone{'' if brief else _origin(code, path, None, '')}."
    if now.text is None or hash == FOLDER:
        return f"{name} has changed."
    new, defined = _statements(now, symbol)
    if digest == _digest(new, words(memory.text)):
        return None
    then = code.earlier(anchor, hash, blob, memory.updated_at / times.SECOND)
    if not then or then.text is None:
        if code.fingerprint(anchor) == hash:
            return None
        if symbol and not defined:
            return f"{name} has changed or gone: its file does not define that name."
        lines = _closest(new, memory.text)
        head = f"{name} has changed, and git does not have the version that was confirmed."
        return "\n".join([head + " It holds:" * bool(lines), *lines])
    old, was_defined = _statements(then, symbol)
    if was_defined and not defined:
        gone = names_in(symbol[1:])[-1]
        return f"{name} is gone{'' if brief else _origin(code, path, now, gone)}."
    lines, word = between(old, new, memory.text)
    if not lines or brief:
        return "\n".join([f"{name} changed:", *lines]) if lines else None
    committed = code.stored(path, f"HEAD:{path}")
    if committed and committed.blob != now.blob:
        is_old = committed.blob == then.blob
        if is_old or not between(old, _statements(committed, symbol)[0], memory.text)[0]:
            return "\n".join([f"{name} changed, not yet committed:", *lines])
    return "\n".join([f"{name} changed{_origin(code, path, now, word)}:", *lines])


def _origin(code: Code, path: str, now: Version | None, word: str) -> str:
    """The last commit that added or removed the word, if the file is as it was committed."""
    committed = code.stored(path, f"HEAD:{path}")
    if committed and (not now or (word in (committed.text or "") and word not in (now.text or ""))):
        return ", not yet committed"
    hash, subject = code.last_commit(path, word)
    return f" in {label(hash)} {quoted(secrets.redact(subject), 72)}" if hash else ""


def _closest(code: Sequence[Statement], text: str) -> list[str]:
    concerned = _concerned(code, words(text))
    best = sorted(concerned, key=lambda number: -len(concerned[number]))[:_SHOWN]
    return [f"  {_show(code[number].text)}" for number in sorted(best)]


def _show(line: str, start: int = 0) -> str:
    """A long line from just before `start`. One with a secret is masked whole, and then cut."""
    masked = secrets.redact(line)
    if masked == line and len(line) > _WIDTH and start > _WIDTH // 2:
        masked = "…" + line[start - _WIDTH // 4 :]
    return quoted(masked, _WIDTH)
