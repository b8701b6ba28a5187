"""The code that anchors point at: what a file or a symbol holds now, and where it has moved."""

import os
import posixpath
import re
import textwrap
from collections import Counter
from functools import cache, partial
from pathlib import Path

from byheart.lazy import cached_property
from byheart.repo import files, git

_FOLDER = "folder"
_LARGEST = 16 * 2**20
_MOST_RENAMES = 10
_MOST_COMPARED = 300

_KEYWORDS = (
    "def|defp|defmodule|class|function|func|fn|fun|sub|proc|struct|enum|union|trait|interface|type"
    "|module|mod|namespace|object|record|message|service|table|view|const|let|var|val|static|define"
)
_NOT_A_TYPE = r"(?!(?:return|await|new|throw|yield|else|if|while|case|import|from|export \{)\b)"
# Most certain first: a keyword; a function after its type; an assignment or a key; a table.
_DEFINITIONS = (
    rf"(?![ \t]*(?://|\*|/\*|--|# |import\b)).*?\b(?i:{_KEYWORDS})[ \t*]+"
    r"(?:\(.{0,500}?\) *+|self\.|(?i:if not exists) )?NAME(?![\w$])",
    rf"[ \t]*{_NOT_A_TYPE}(?:[\w<>\[\],.?:@*&]+[ \t]+)*[*&]*(?:\w+::)?NAME *[(<].*(?<![;\s])\s*$",
    rf"[ \t]*{_NOT_A_TYPE}(?:[\w<>\[\]]+[ \t]+)*[\"']?NAME[\"']?\??[ \t]*(?::|=(?!=))",
    r"\[+(?:[\w-]+\.)*NAME\]",
)
_LONGEST_LINE = 500
_MOST_REPEATS = 20
_SPARE_LINES = 200
"""Both limit how much that is part of one definition is taken again for another."""


class Code:
    """One look at a working tree. It remembers what it reads, so make one for each call."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._fingerprints: dict[str, str | None] = {}
        self._last_change = cache(partial(git.last_change, root))
        self._renames = cache(partial(git.renames, root))

    def exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self.root, path))

    def split(self, anchor: str) -> tuple[str, str]:
        """Its path, and its `#symbol` or nothing. A path may hold a `#` too, as in `C#/a.cs`."""
        mark = anchor.find("#", anchor.rfind("/") + 1)
        return (anchor, "") if mark <= 0 or self.exists(anchor) else (anchor[:mark], anchor[mark:])

    def normalise(self, anchor: str, start: Path | None = None) -> str:
        """As a path from the top of the tree. What lies outside it stays as it was given."""
        path, symbol = self.split(anchor.replace("\\", "/"))
        if "://" in path:
            return anchor
        if start and not self.exists(path) and os.path.exists(start / path):
            path = str(start / path)
        if os.path.isabs(path) or ".." in path.split("/"):
            whole = self.root / path
            if not (real := files.inside(self.root, whole)):
                return anchor
            path = real.relative_to(self.root).as_posix()
        return posixpath.normpath(path) + symbol

    def fingerprint(self, anchor: str) -> str | None:
        """A short hash of what the anchor points at. None if that is not in the tree."""
        if anchor not in self._fingerprints:
            try:
                self._fingerprints[anchor] = self._hash(*self.split(anchor))
            except OSError:
                self._fingerprints[anchor] = None
        return self._fingerprints[anchor]

    def _hash(self, path: str, symbol: str) -> str | None:
        import hashlib  # not at every start

        real = files.inside(self.root, self.root / path)
        if not real or not real.is_file():
            return _FOLDER if real and real.is_dir() else None
        with real.open("rb") as file:
            data = file.read(_LARGEST)
            rest = os.fstat(file.fileno()).st_size - len(data)
        data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # A symbol that cannot be found stands for its whole file.
        if symbol and (found := definition(path, data.decode(errors="replace"), symbol[1:])):
            data, rest = found.encode(), 0
        return hashlib.blake2b(b"%d:%b" % (rest, data.rstrip(b"\n")), digest_size=6).hexdigest()

    def follow(self, anchor: str, fingerprint: str | None) -> str:
        """The anchor under its file's present name."""
        path, symbol = self.split(anchor)
        if not fingerprint or fingerprint == _FOLDER or self.exists(path):
            return anchor
        for _ in range(_MOST_RENAMES):
            if not (renamed := self._staged.get(path) or self._removal(path).get(path)):
                break
            if self.exists(path := renamed):
                return path + symbol
        # Git knows nothing of a plain move, or of a name that was never committed.
        others = self._new_files if self._last_change(path) else self._new_files + self._tracked
        name, suffix = posixpath.basename(path), posixpath.splitext(path)[1]
        alike = [other for other in others if other.endswith(suffix)]
        alike.sort(key=lambda other: posixpath.basename(other) != name)
        moved = (other + symbol for other in alike[:_MOST_COMPARED])
        return next((other for other in moved if self.fingerprint(other) == fingerprint), anchor)

    def _removal(self, path: str) -> dict[str, str]:
        """The renames of the commit that removed the file."""
        commit = self._last_change(path)
        return self._renames(commit) if commit else {}

    @cached_property
    def _staged(self) -> dict[str, str]:
        return git.renames(self.root)

    @cached_property
    def _new_files(self) -> list[str]:
        return git.untracked(self.root) + git.added(self.root)

    @cached_property
    def _tracked(self) -> list[str]:
        return git.tracked(self.root)


def definition(path: str, text: str, symbol: str) -> str | None:
    """A symbol may be nested, as in `Cart.total`. In markdown it is a heading."""
    if path.lower().endswith(files.MARKDOWN):
        return _section(text.split("\n"), symbol)
    names = re.split(r"\.|::|#", symbol.removesuffix("()"))
    if names[-1] not in text:
        return None
    if path.endswith((".py", ".pyi")) and (found := _python(text, names)):
        return textwrap.dedent(found)
    lines = text.split("\n")
    for name in names[:-1]:  # a method may stand outside its type, as in Go
        outer = _block(lines, name)
        lines = outer if outer and _block(outer, names[-1]) else lines
    block = _block(lines, names[-1])
    return textwrap.dedent("\n".join(block)) if block else None


def _python(text: str, names: list[str]) -> str | None:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            nodes: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

    def defines(node: ast.AST, name: str) -> bool:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            return any(getattr(target, "id", None) == name for target in targets)
        return isinstance(node, ast.stmt) and getattr(node, "name", None) == name

    for name in names:
        own = [n for outer in nodes for n in ast.iter_child_nodes(outer) if defines(n, name)]
        nodes = own or [n for outer in nodes for n in ast.walk(outer) if defines(n, name)]
    lines, parts = text.split("\n"), []
    taken: Counter[int] = Counter()
    for node in nodes:  # several, where it is overloaded or has a setter
        assert isinstance(node, ast.stmt)
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        taken[first] += 1
        if taken[first] <= _MOST_REPEATS:
            parts += lines[first - 1 : node.end_lineno]
    return "\n".join(parts)


def _block(lines: list[str], name: str) -> list[str]:
    """The line that defines the name, what is indented under it, and the line that closes it."""
    naming = [n for n, line in enumerate(lines) if name and name in line[:_LONGEST_LINE]]
    for form in _DEFINITIONS:
        pattern = re.compile(form.replace("NAME", re.escape(name)))
        if starts := [n for n in naming if pattern.match(lines[n][:_LONGEST_LINE])]:
            return _blocks(lines, starts)
    return []


def _blocks(lines: list[str], starts: list[int]) -> list[str]:
    found: list[str] = []
    reached = 0
    for start in starts:
        if start >= reached or len(found) < len(lines) + _SPARE_LINES:
            end = _end(lines, start)
            found += lines[start:end]
            reached = max(reached, end)
    return found


def _end(lines: list[str], start: int) -> int:
    depth, end = _indent(lines[start]), start + 1
    table = lines[start].startswith("[")
    for number in range(start + 1, len(lines)):
        if not (line := lines[number]).strip():
            continue
        if table:
            belongs = not line.startswith("[")
        else:
            closing = _indent(line) == depth and re.match(
                r"\s*(?:[{}\])>]|- |end\b|where\b|rescue\b|ensure\b|(?:public|private|protected):"
                r"|#(?:if|el|endif))",
                line,
            )
            belongs = _indent(line) > depth or bool(closing)
        if not belongs:
            break
        end = number + 1
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _section(lines: list[str], heading: str) -> str | None:
    from byheart.repo.entries import slug  # not at every start

    start, level, fenced = None, 0, False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (found := re.match(r"(#{1,6}) +(.*)", line)):
            if start is not None and len(found[1]) <= level:
                return "\n".join(lines[start:number]).rstrip()
            if start is None and slug(found[2], 400) == slug(heading, 400):
                start, level = number, len(found[1])
    return None if start is None else "\n".join(lines[start:]).rstrip()
