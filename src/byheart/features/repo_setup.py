"""`byheart init`: sets a repository up for memory files, and undoes that."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.files import write_atomic
from byheart.model import agent_rules
from byheart.model.agent_rules import BEGIN, END
from byheart.repo import checkout, files, folders
from byheart.repo.checkout import Checkout
from byheart.repo.files import BadFile, FileTransaction, Problem

Outcome = Literal["created", "updated", "deleted", "unchanged"]

_RECEIPT = "byheart-init.json"
"""In the git folder: what `init` appended to each file, so that an undo takes out no more."""


class _Addition(Struct):
    text: str
    created: bool = True


def root_of(start: Path | None) -> Path:
    return _checkout(start).root


def _checkout(start: Path | None) -> Checkout:
    if found := start and checkout.find(start):
        return found
    raise InvalidInput("This is not a git repository.", "Go to one, or run `git init` first.")


def _instruction_files(root: Path) -> tuple[str, str]:
    """The one for the rules, and Claude Code's. They are the same if one links to the other."""
    # A new CLAUDE.md would only repeat one that Claude Code already reads.
    nested = os.path.exists(root / ".claude/CLAUDE.md") and not os.path.exists(root / "CLAUDE.md")
    claude = ".claude/CLAUDE.md" if nested else "CLAUDE.md"
    if os.path.realpath(root / claude) != os.path.realpath(root / "AGENTS.md"):
        return "AGENTS.md", claude
    real = "AGENTS.md" if (root / claude).is_symlink() else claude  # git need not know the link
    return real, real


def _pointer(claude: str) -> str:
    return "@../AGENTS.md\n" if "/" in claude else "@AGENTS.md\n"


def _config(folder: str) -> str:
    return f"memory_dir = {msgspec.json.encode(folder).decode()}\n"


def init(start: Path | None) -> dict[str, Outcome]:
    """What happened to each file. All are read before any is written."""
    root = (repository := _checkout(start)).root
    folder = folders.find(root, root)[0]
    if isinstance(folder, Problem):
        raise InvalidInput(str(folder))
    agents, claude = _instruction_files(root)
    old = {name: files.read(root, name) for name in (folders.CONFIG, agents, claude)}
    new = {
        folders.CONFIG: old[folders.CONFIG].text or _config(folder.name),
        agents: _with_rules(old[agents], folder.name),
    }
    if claude != agents and not re.search(r"(?<!\S)@(\.\.?/)?AGENTS\.md\b", old[claude].text):
        new[claude] = old[claude].appended(_pointer(claude))
    outcomes = apply(root, old, new)
    receipt = _receipt(repository) or {}
    for name, text in new.items():
        if text != old[name].text and text.startswith(old[name].text):
            receipt[name] = _Addition(text[len(old[name].text) :], outcomes[name] == "created")
    with suppress(OSError):  # a sandbox may keep the git folder read-only
        if receipt:
            write_atomic(repository.git / _RECEIPT, msgspec.json.encode(receipt))
    return outcomes


def undo(start: Path | None) -> dict[str, Outcome]:
    """Takes out the rules, the pointer and the config. Memory files and others' text stay."""
    root = (repository := _checkout(start)).root
    agents, claude = _instruction_files(root)
    old = {name: files.read(root, name) for name in (folders.CONFIG, agents, claude)}
    receipt, new = _receipt(repository), {}
    if rules := _rules_in(old[agents]):
        added = receipt.get(agents) if receipt else None
        new[agents] = old[agents].without(rules, _gap(added.text) if added else None)
    if receipt is None:  # a teammate ran `init`, so only what is surely its own goes
        receipt = {}
        if rules and old[folders.CONFIG].text.strip() == _config(folders.DEFAULT).strip():
            receipt[folders.CONFIG] = _Addition(old[folders.CONFIG].text)
        if rules and not new[agents]:  # the pointer would lead nowhere
            receipt[claude] = _Addition(old[claude].newline + _pointer(claude))
    if (added := receipt.get(folders.CONFIG)) and old[folders.CONFIG].text == added.text:
        new[folders.CONFIG] = ""
    if claude != agents and (added := receipt.get(claude)):
        new[claude] = old[claude].without(_pointer(claude).strip(), _gap(added.text))
    kept = [name for name, added in receipt.items() if not added.created]
    outcomes = apply(root, old, new, keep_empty=kept)
    with suppress(OSError):
        (repository.git / _RECEIPT).unlink()
    return outcomes


def _gap(added: str) -> str:
    """The line ends that were put before an addition."""
    return added[: len(added) - len(added.lstrip("\r\n"))]


def _receipt(repository: Checkout) -> dict[str, _Addition] | None:
    with suppress(OSError, msgspec.DecodeError):
        data = (repository.git / _RECEIPT).read_bytes()
        return msgspec.json.decode(data, type=dict[str, _Addition])
    return None


def apply(
    root: Path, old: dict[str, files.Text], new: dict[str, str], keep_empty: Collection[str] = ()
) -> dict[str, Outcome]:
    """Give these files their new texts, all or none. One that is left empty is deleted."""
    outcomes: dict[str, Outcome] = dict.fromkeys(old, "unchanged")
    with FileTransaction() as transaction:
        transaction.lock(root)
        for name, text in new.items():
            if text == old[name].text:
                continue
            if text or name in keep_empty or (root / name).is_symlink():
                outcomes[name] = "updated" if os.path.exists(root / name) else "created"
                transaction.write(root, name, replace(old[name], text=text))
            else:
                outcomes[name] = "deleted"
                transaction.delete(root, name)
    return outcomes


def _with_rules(file: files.Text, folder: str) -> str:
    block = (
        f"{BEGIN}\n{agent_rules.long()}\nMemories of scope `repo` are the markdown files in "
        f"`{folder}`. Commit them with the code.\n{END}"
    )
    if not (present := _rules_in(file)):
        return file.appended(block + "\n")
    return file.text.replace(present, block.replace("\n", file.newline), 1)


def _rules_in(file: files.Text) -> str:
    """The marked block, or nothing."""
    before, begin, rest = file.text.partition(BEGIN)
    inside, end, _ = rest.partition(END)
    if begin and not end:
        line = before.count("\n") + 1
        raise BadFile("AGENTS.md", line, f"This block has no {END}. Add it, or remove the block.")
    return begin + inside + end
