"""`byheart check`: finds what is wrong with a repository's memory files."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from byheart.features.repo_setup import root_of
from byheart.memory import anchors
from byheart.model import secrets
from byheart.quoting import label
from byheart.repo import files, folders, git
from byheart.repo.code import Code
from byheart.repo.files import BadFile, Problem
from byheart.repo.folders import Folder, scan
from byheart.repo_index import mapping


class Checked(Struct):
    memories: int
    problems: list[Problem]


def check(start: Path | None) -> Checked:
    root = root_of(start)
    code, checked = Code(root), Checked(0, [])
    for folder in _folders(root, Path(os.path.realpath(start or root))):
        if isinstance(folder, Problem):
            checked.problems.append(folder)
        else:
            _check_folder(folder, code, checked)
    problems = {replace(p, message=secrets.redact(p.message)) for p in checked.problems}
    return Checked(checked.memories, sorted(problems))


def _folders(root: Path, start: Path) -> list[Folder | Problem]:
    """In a monorepo, those of every package too."""
    sign = rf"(.*?/)(?:\.byheart\.toml$|\.memento\.toml$|{folders.DEFAULT}/)"
    names = git.tracked(root) + git.untracked(root)
    packages = sorted({found[1] for name in names if (found := re.match(sign, name))})
    starts = [start, *(root / package for package in packages)]
    return list(dict.fromkeys(folder for place in starts for folder in folders.find(root, place)))


def _check_folder(folder: Folder, code: Code, checked: Checked) -> None:
    homes: dict[str, tuple[str, mapping.Read]] = {}
    for name in sorted(scan(folder)):
        read, problems = mapping.read(folder, name)
        checked.problems += problems
        path, text = folder.file(name), ""
        with suppress(BadFile):  # it is among the problems already
            text = files.read(folder.root, path).text
        faults = [*mapping.secrets_in(text), *_dead_links(code, path, text)]
        for entry, memory in read:
            if first := homes.get(memory.id):
                checked.problems.append(mapping.repeated(folder, name, entry, first[0]))
            homes.setdefault(memory.id, (name, (entry, memory)))
            faults += _stale(code, (entry, memory))
        checked.problems += (Problem(path, line, message) for line, message in faults)
    successors = {id: memory.superseded_by for id, (_, (_, memory)) in homes.items()}
    for id, (name, (entry, _)) in homes.items():
        if fault := _broken_chain(id, successors):
            field = entry.fields.get("superseded-by") or entry
            checked.problems.append(Problem(folder.file(name), field.line, fault))
    checked.memories += len(homes)


def _broken_chain(id: str, successors: dict[str, str | None]) -> str | None:
    step, seen = successors[id], set()
    if step and step not in successors:
        advice = "Correct it, or remove the line."
        return f"Dangling link: this folder has no entry {label(step)}. {advice}"
    while step and step not in seen:
        seen.add(step)
        step = successors.get(step)
    return "Its replacements lead back to it. Restore one of them." if id in seen else None


def _stale(code: Code, read: mapping.Read) -> Iterator[tuple[int, str]]:
    entry, memory = read
    line = (entry.fields.get("files") or entry).line
    if memory.state != "active":
        return
    for anchor, name in zip(memory.files, anchors.present_names(code, memory), strict=True):
        if code.fingerprint(name) is None and "://" not in anchor:
            advice = "Correct `Files`, or forget it."
            yield line, f"Stale anchor: {label(anchor)} does not exist. {advice}"
        elif evidence := anchors.evidence(code, memory, anchor):
            advice = f"If the memory still holds, run `byheart revise {label(memory.id)}`."
            said = " ".join(evidence.split("\n"))
            yield line, f"Stale anchor: {label(anchor)} has changed. {advice} Evidence: {said}"


def _dead_links(code: Code, path: str, text: str) -> Iterator[tuple[int, str]]:
    if "](" not in text and "]:" not in text:
        return
    from markdown_it import MarkdownIt

    for block in MarkdownIt().parse(text):
        line = block.map[0] + 1 if block.map else 1
        for token in block.children or ():
            line += token.type in ("softbreak", "hardbreak")
            link = str(token.attrs.get("href") or token.attrs.get("src") or "")
            target = unquote(re.sub(r"[?#].*", "", link))
            if target and not re.match(r"[A-Za-z][\w+.-]*:|//", target):
                whole = posixpath.join(posixpath.dirname(path), target).lstrip("/")
                if not code.exists(posixpath.normpath(whole)):
                    advice = "Correct or remove it."
                    yield line, f"Dangling link: {label(target)} does not exist. {advice}"
