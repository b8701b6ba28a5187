"""`byheart init` and `byheart check`: gives a repository its memory files, and checks them."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.memory import anchors
from byheart.model import agent_rules, secrets
from byheart.model.agent_rules import BEGIN, END
from byheart.quoting import label
from byheart.repo import checkout, files, folders, git
from byheart.repo.code import Code
from byheart.repo.files import BadFile, FileTransaction, Problem
from byheart.repo.folders import Folder, scan
from byheart.repo_index import mapping

Outcome = Literal["created", "updated", "unchanged"]


def root_of(start: Path | None) -> Path:
    if found := start and checkout.find(start):
        return found.root
    raise InvalidInput("This is not a git repository.", "Go to one, or run `git init` first.")


def init(start: Path | None) -> dict[str, Outcome]:
    """What happened to each file. All are read before any is written."""
    root = root_of(start)
    folder = folders.find(root, root)[0]
    if isinstance(folder, Problem):
        raise InvalidInput(str(folder))
    # A new CLAUDE.md would only repeat one that Claude Code already reads.
    nested = os.path.exists(root / ".claude/CLAUDE.md") and not os.path.exists(root / "CLAUDE.md")
    claude = ".claude/CLAUDE.md" if nested else "CLAUDE.md"
    # One of the two is often a link to the other, which git need not know yet.
    linked = os.path.realpath(root / claude) == os.path.realpath(root / "AGENTS.md")
    agents = claude if linked and not (root / claude).is_symlink() else "AGENTS.md"
    old = {
        name: files.read(root, name) for name in (folders.CONFIG, agents, *[claude] * (not linked))
    }
    new = {
        folders.CONFIG: old[folders.CONFIG].text
        or f"memory_dir = {msgspec.json.encode(folder.name).decode()}\n",
        agents: _with_rules(old[agents], folder.name),
    }
    if not linked and not re.search(r"(?<!\S)@(\.\.?/)?AGENTS\.md\b", old[claude].text):
        new[claude] = old[claude].appended("@../AGENTS.md\n" if nested else "@AGENTS.md\n")
    outcomes: dict[str, Outcome] = dict.fromkeys((folders.CONFIG, "AGENTS.md", claude), "unchanged")
    with FileTransaction() as transaction:
        transaction.lock(root)
        for name, text in new.items():
            if text != old[name].text:
                outcomes[name] = "updated" if os.path.exists(root / name) else "created"
                transaction.write(root, name, replace(old[name], text=text))
    return outcomes


def _with_rules(file: files.Text, folder: str) -> str:
    block = (
        f"{BEGIN}\n{agent_rules.long()}\nMemories of scope `repo` are the markdown files in "
        f"`{folder}`. Commit them with the code.\n{END}"
    )
    before, begin, rest = file.text.partition(BEGIN)
    if not begin:
        return file.appended(block + "\n")
    _, end, after = rest.partition(END)
    if not end:
        line = before.count("\n") + 1
        raise BadFile("AGENTS.md", line, f"This block has no {END}. Add it, or remove the block.")
    return before + block.replace("\n", file.newline) + after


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
