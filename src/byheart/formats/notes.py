"""Other tools' markdown: its files, front matter and statements, read as leniently as they do."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.files import read_text
from byheart.formats.items import Skipped, listed
from byheart.repo import checkout, markup
from byheart.repo.files import BadFile, resolve

SUFFIXES = (".md", ".markdown", ".mdc")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^[ \t]*([\w-]+)[ \t]*:(?:[ \t]+(.*))?$", re.M)
# A comma in braces belongs to a glob, such as `*.{ts,tsx}`.
_ITEM = re.compile(r"(?:\{[^{}]*+\}|[^,])++")
_NOT_THE_USERS = ("node_modules", "venv", "site-packages", "__pycache__")


class Note(Struct):
    path: Path
    name: str
    """The path below the folder that is imported."""
    fields: dict[str, Any]
    body: str
    first_line: int

    def place(self, index: int) -> str:
        return f"{self.name}:{self.first_line + index}"

    def take(self, *names: str) -> str:
        """Remove these fields, and return the first that holds text."""
        values = [self.fields.pop(name) for name in names if isinstance(self.fields.get(name), str)]
        return next(filter(None, map(str.strip, values)), "")

    def take_list(self, name: str) -> list[str]:
        value = self.fields.pop(name, None)
        parts = _ITEM.findall(value.strip("[]")) if isinstance(value, str) else value
        return [text for part in listed(parts) if (text := str(part).strip(" \"'#"))]


def walk(folder: Path, hidden: tuple[str, ...] = ()) -> Iterator[Path]:
    """The files below a folder, in order. Of hidden folders, only those named are entered."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name in hidden or not (name.startswith(".") or name in _NOT_THE_USERS)
        )
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("._"))


def files(path: Path) -> list[Path]:
    """The markdown files of a folder, or the one file that was named."""
    if not path.is_dir():
        return [path]
    return [file for file in walk(path) if file.suffix.lower() in SUFFIXES]


def located(root: Path) -> Iterator[tuple[Path, str] | Skipped]:
    """Each markdown file, with its name below the root."""
    for path in files(root):
        name = name_of(path, root)
        if path != root and not path.resolve().is_relative_to(root.resolve()):
            yield Skipped(name, "It links to a file outside the folder. Import that file itself.")
        else:
            yield (path != root and refused_link(path, name)) or (path, name)


def refused_link(path: Path, name: str) -> Skipped | None:
    """A link in a checkout is followed only as far as one in a memory folder is."""
    if path.is_symlink() and (repository := checkout.find(path.parent)):
        try:
            resolve(repository.root, str(path))
        except BadFile as error:
            return Skipped(name, error.problem.message)
    return None


def read_all(root: Path) -> Iterator[Note | Skipped]:
    return (file if isinstance(file, Skipped) else read(*file) for file in located(root))


def name_of(path: Path, root: Path) -> str:
    inside = path != root and path.is_relative_to(root)
    return path.relative_to(root).as_posix() if inside else path.name


def read(path: Path, name: str) -> Note | Skipped:
    try:
        text = read_text(path).replace("\xa0", " ")  # or a pasted heading would not be one
    except InvalidInput as error:
        return Skipped(name, str(error))
    if (conflict := re.search(r"^<{7} ", text, re.M)) and "\n>>>>>>> " in text[conflict.end() :]:
        line = text.count("\n", 0, conflict.start()) + 1
        return Skipped(f"{name}:{line}", "The file has conflict markers. Resolve the merge.")
    fields: dict[str, Any] = {}
    start = 0
    while (block := _FRONT_MATTER.match(text, start)) and (
        _FIELD.search(block[1]) or not block[1].strip()
    ):
        fields |= _fields(block[1])
        start = block.end()
    body = markup.without_pictures(text[start:])
    return Note(path, name, fields, body, text.count("\n", 0, start) + 1)


def _fields(block: str) -> dict[str, Any]:
    import yaml

    # BaseLoader keeps every value as text, so that the title `no` or `1.10` stays what it is.
    with suppress(yaml.YAMLError, RecursionError):
        if not any(isinstance(token, yaml.AliasToken) for token in yaml.scan(block)):
            fields = yaml.load(block, yaml.BaseLoader)
            if isinstance(fields, dict):
                return {name.lower(): value for name, value in fields.items()}
    # Not YAML, yet usual: `globs: *.ts`, or `title: Auth: tokens`.
    found: dict[str, Any] = {}
    words: list[str] = []
    bullets: list[str] = []
    for line in block.splitlines():
        if field := _FIELD.match(line):
            words = [re.sub(r"""^(["'])(.*)\1$""", r"\2", (field[2] or "").strip())]
            found[field[1].lower()] = words, (bullets := [])
        elif line.lstrip().startswith("- "):
            bullets.append(line.lstrip()[2:].strip(" \"'"))
        elif not bullets and not line.lstrip().startswith("#"):
            words.append(line.strip())
    for name, (words, bullets) in found.items():
        value = " ".join(filter(None, words))
        found[name] = [*listed(value), *bullets] if bullets else value
    return found


def lines(body: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is part of a fenced block of code."""
    fence = ""
    for line in body.split("\n"):
        mark = re.match(r"\s*(`{3,}(?!.*`)|~{3,})(.*)", line)
        yield line, bool(fence or mark)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
