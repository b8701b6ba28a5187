"""The instruction files of agents: CLAUDE.md, AGENTS.md and the rules of Claude Code and Cursor."""

import os
import re
from pathlib import Path

from byheart.formats import items, notes, statements
from byheart.formats.items import Item, Items, Skipped
from byheart.formats.notes import Note
from byheart.model import agent_rules
from byheart.repo import checkout, markup

SOURCE = "instructions"

_NAMES = ("claude.md", "claude.local.md", "agents.md", "gemini.md", ".cursorrules")
_FOLDERS = (".claude", ".cursor")
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]*[\w-])")
_OUR_RULES = re.compile(rf"{agent_rules.BEGIN}.*?({agent_rules.END}|\Z)", re.S)
_MOST_HOPS = 4


def is_one(path: Path) -> bool:
    name, folders = path.name.lower(), path.parent.as_posix() + "/"
    rule = name.endswith(".md") and any(f"/{folder}/rules/" in folders for folder in _FOLDERS)
    return name in _NAMES or name.endswith(".mdc") or rule


def claude_folder(home: Path) -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude").expanduser()


def files(path: Path) -> list[Path]:
    """Without the rule files that `byheart setup` writes."""
    if not path.is_dir():
        return [path]
    if path == claude_folder(Path.home()) or path.name == ".claude":
        found = [*filter(Path.is_file, [path / "CLAUDE.md"]), *_rules(path / "rules")]
    elif path == claude_folder(Path.home()) / "rules":
        found = _rules(path)
    else:
        below = filter(is_one, notes.walk(path, _FOLDERS))
        found = [file for file in below if "worktrees" not in file.relative_to(path).parts]
    return [file for file in found if file.stem != "byheart"]


def _rules(folder: Path) -> list[Path]:
    return notes.files(folder) if folder.is_dir() else []


def read(path: Path) -> Items:
    folder = path if path.is_dir() else path.parent
    personal = folder.is_relative_to(claude_folder(Path.home()))
    repository = checkout.find(folder)
    # A repository's files come from others, and must not pull in the rest of the disk.
    bounds = None if personal else repository.root if repository else folder.resolve()
    queue = [(file, 0, False) for file in files(path)]
    seen = set()
    for file, hops, private in queue:
        name, real = notes.name_of(file, folder), file.resolve()
        if real in seen:
            continue
        seen.add(real)
        if bounds and file != path and not real.is_relative_to(bounds):
            yield Skipped(name, f"{real} is outside {bounds}. Import it by itself.", harmless=True)
        elif bounds and file != path and (refused := notes.refused_link(file, name)):
            yield refused
        elif isinstance(note := notes.read(file, name), Skipped):
            yield note
        else:
            private = private or file.name.lower() == "claude.local.md"
            below = Path(name).parent.as_posix() if hops == 0 else "."
            yield from _statements(note, below, "user" if personal else None, private)
            if hops < _MOST_HOPS:
                queue += [(target, hops + 1, private) for target in _imports(note)]


def any_in(folder: Path) -> bool:
    return os.path.isdir(folder) and any(isinstance(item, Item) for item in read(folder))


def _imports(note: Note) -> list[Path]:
    prose = "\n".join(line for line, in_code in notes.lines(note.body) if not in_code)
    names = _IMPORT.findall(re.sub(r"`[^`\n]*`", "", markup.uncommented(prose)))
    paths = (Path(os.path.normpath(note.path.parent / os.path.expanduser(n))) for n in names)
    return [p for p in paths if p.suffix.lower() in (*notes.SUFFIXES, ".txt") and os.path.isfile(p)]


def _statements(note: Note, folder: str, scope: str | None, private: bool) -> Items:
    paths = note.take_list("globs") + note.take_list("paths")
    if not paths and folder != "." and not re.search(r"(^|/)(\.claude|\.cursor|rules)\b", folder):
        paths = [f"{folder}/"]
    description = note.take("description")
    body = _OUR_RULES.sub(lambda m: "\n" * m[0].count("\n") if m[1] else m[0], note.body)
    for part in statements.split(body):
        if not _IMPORT.sub("", part.text).strip():
            continue
        # A rule for some files is not true of the others, so the title says which.
        title = f"{part.title or description} (for {', '.join(paths)})" if paths else part.title
        item = items.memory(
            note.place(part.line),
            part.text,
            title=title.strip()[:1000] or description[:1000],
            scope=scope,
            source=SOURCE,
            metadata=items.filled(note.fields | {"file": note.name, "paths": paths}),
        )
        item.private = private
        yield item
