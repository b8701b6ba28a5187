"""The code that anchors point at: what a file or a symbol holds now, and where it has moved."""

import os
import posixpath
import re
import textwrap
from collections import Counter
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from byheart.lazy import cached_property
from byheart.repo import files, git

FOLDER = "folder"
_LARGEST = 16 * 2**20
_LARGEST_TEXT = 2**20
_MOST_KEPT = 16
_MOST_VERSIONS = 40
_MOST_PARSED = 6
_HISTORY = 2**22
"""Bytes of a file's past that are searched for the version that was confirmed."""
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


class Version:
    """A file's content at one time."""

    def __init__(self, path: str, data: bytes, rest: int = 0) -> None:
        self.path, self.data, self._rest = path, data.replace(b"\r\n", b"\n"), rest
        self._hashes: dict[str, str] = {}

    @cached_property
    def blob(self) -> str:
        """The start of git's id for it, whether or not it has been committed."""
        import hashlib  # not at every start

        head = b"blob %d\0" % (len(self.data) + self._rest)
        return hashlib.sha1(head + self.data, usedforsecurity=False).hexdigest()[:12]

    @cached_property
    def _plain(self) -> bytes:
        return self.data.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")

    @cached_property
    def text(self) -> str | None:
        """None if it is binary, or too large to compare by its lines."""
        readable = len(self.data) <= _LARGEST_TEXT and b"\0" not in self.data
        return self._plain.decode(errors="replace") if readable else None

    def hash(self, symbol: str) -> str:
        """Stores hold these, so the way to find a definition for it must stay as it is."""
        import hashlib

        if symbol not in self._hashes:
            data, rest = self._plain, self._rest
            # A symbol that cannot be found stands for its whole file.
            if symbol and (found := definition(self.path, data.decode(errors="replace"), symbol)):
                data, rest = found.encode(), 0
            whole = b"%d:%b" % (rest, data.rstrip(b"\n"))
            self._hashes[symbol] = hashlib.blake2b(whole, digest_size=6).hexdigest()
        return self._hashes[symbol]


class Code:
    """One look at a working tree. It remembers what it reads, so make one for each call."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._fingerprints: dict[str, str | None] = {}
        self._versions: dict[str, Version | None] = {}
        self.stored = lru_cache(_MOST_KEPT)(self._read_stored)
        self._history = lru_cache(_MOST_KEPT)(self._read_history)
        self.last_commit = cache(partial(git.last_commit, root))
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

    def read(self, path: str) -> Version | None:
        """The file as it is now. None if it is no file in the tree."""
        if path not in self._versions:
            self._versions[path] = None
            with suppress(OSError):
                if (real := files.inside(self.root, self.root / path)) and real.is_file():
                    with real.open("rb") as file:
                        data = file.read(_LARGEST)
                        rest = os.fstat(file.fileno()).st_size - len(data)
                    self._versions[path] = Version(path, data, rest)
        found = self._versions[path]
        while len(self._versions) > _MOST_KEPT:
            del self._versions[next(iter(self._versions))]
        return found

    def fingerprint(self, anchor: str) -> str | None:
        """A short hash of what the anchor points at. None if that is not in the tree."""
        if anchor not in self._fingerprints:
            path, symbol = self.split(anchor)
            if version := self.read(path):
                self._fingerprints[anchor] = version.hash(symbol[1:])
            else:
                real = os.path.isdir(self.root / path) and files.inside(self.root, self.root / path)
                self._fingerprints[anchor] = FOLDER if real else None
        return self._fingerprints[anchor]

    def earlier(self, anchor: str, hash: str, blob: str, seconds: float) -> Version | None:
        """The file when the anchor had this hash, at about that time, if git has it."""
        path, symbol = self.split(anchor)
        if blob and (found := self.stored(path, blob)):
            return found
        past = sorted(self._history(path), key=lambda pair: abs(pair[0] - seconds))
        tried = past[:_MOST_PARSED] if symbol and path.endswith(".py") else past
        return next((old for _, old in tried if old.hash(symbol[1:]) == hash), None)

    def _read_stored(self, path: str, name: str) -> Version | None:
        data = git.blob(self.root, name)
        return Version(path, data) if data else None

    def _read_history(self, path: str) -> list[tuple[int, Version]]:
        size = len(now.data) if (now := self.read(path)) else 0
        commits = git.commits(self.root, path, min(_MOST_VERSIONS, _HISTORY // (size + 1) + 1))
        contents = zip(commits, git.contents(self.root, commits), strict=True)
        return [(commit.seconds, Version(path, data)) for commit, data in contents]

    def follow(self, anchor: str, fingerprint: str | None) -> str:
        """The anchor under its file's present name."""
        path, symbol = self.split(anchor)
        if not fingerprint or fingerprint == FOLDER or self.exists(path):
            return anchor
        with suppress(git.Refused):  # which the evidence tells of
            return self._renamed(path, symbol, fingerprint) or anchor
        return anchor

    def _renamed(self, path: str, symbol: str, fingerprint: str) -> str | None:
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
        return next((other for other in moved if self.fingerprint(other) == fingerprint), None)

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
    names = names_in(symbol)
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


def names_in(symbol: str) -> list[str]:
    return re.split(r"\.|::|#", symbol.removesuffix("()"))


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
