"""What setup puts into each of a client's files, and how each part comes out again."""

import os
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from byheart import dialects
from byheart.clients import config_files, entries
from byheart.clients.config_files import Table
from byheart.clients.entries import child, prune
from byheart.clients.known import Client
from byheart.clients.launch import Launch
from byheart.model import agent_rules
from byheart.model.agent_rules import BEGIN, END

_GEMINI_POLICY = "# Written by `byheart setup`: the tools that cannot erase run without a prompt.\n"

# `byheart init` adds this to the same block, which is then the repository's and not setup's.
_OF_INIT = "Memories of scope `repo`"


class Options(Struct, frozen=True, kw_only=True):
    launch: Launch
    system: str
    repo: Path | None = None
    """The repository whose config is written. With none, the user's is."""
    approve: bool = True
    extras: dict[str, bool] = {}
    """The optional hooks to switch on or off, by flag. The others stay as they are."""
    dialect: str | None = None
    """With none, an entry keeps the one that it has."""


class Part(Struct, frozen=True):
    path: Path
    what: str
    add: Callable[[str], str]
    remove: Callable[[str, str], str]
    """Gets the text, and the text that the file had before setup."""


def of(client: Client, options: Options) -> Iterator[Part]:
    if client.servers is None:
        return
    config = config_files.load(client.servers)
    name, entry = (
        entries.server_name(client, config, options.dialect),
        entries.find_server(client, config)[1],
    )
    dialect = options.dialect or entries.dialect_of(entry)
    yield _in_config(
        client.servers,
        "server",
        lambda data: entries.add_server(client, data, options.launch, options.dialect),
        lambda data, original: entries.remove_server(client, data, original),
    )
    if client.rules:
        tools = replace(dialects.tools(dialect), server=name) if dialect else agent_rules.NATIVE
        yield block(client, client.rules, tools)
        if client.lists_rules:
            yield _listed(client.servers, "rules", ("instructions",), [str(client.rules)])
    if client.hooks:
        # Hooks must open the store that a hand-written entry names.
        inherited = {} if options.repo else entries.server_variables(entry)
        how = Launch(options.launch.command, inherited | options.launch.variables)
        yield _hooks(client, client.hooks, how, options, dialect)
    if client.approvals:
        part = _approvals(client, client.approvals, name, harmless(dialect))
        yield part if options.approve else replace(part, add=lambda text: text)


def harmless(dialect: str | None) -> list[str]:
    """The tools that cannot erase."""
    listed = (tool.listing for tool in dialects.catalogue(dialect).tools)
    return [tool["name"] for tool in listed if not tool["annotations"].get("destructiveHint")]


def set_up_by_hand(client: Client) -> bool:
    """Whether no command in the user's config has the absolute path that setup gives it."""
    entry = entries.installed_server(client)
    commands = [entries.server_words(entry), *(h.words for h in entries.installed_hooks(client))]
    return not any(words and os.path.isabs(words[0]) for words in commands)


def _edit(path: Path, text: str, change: Callable[[Table], None]) -> str:
    data = deepcopy(before := config_files.parse(path, text))
    change(data)
    return text if data == before else config_files.rewrite(path, text, data)


def _in_config(
    path: Path, what: str, add: Callable[[Table], None], remove: Callable[[Table, Table], None]
) -> Part:
    def undo(text: str, original: str) -> str:
        return _edit(path, text, lambda data: remove(data, config_files.parse(path, original)))

    return Part(path, what, lambda text: _edit(path, text, add), undo)


def _whole_file(path: Path, what: str, content: str) -> Part:
    def ours(text: str) -> bool:
        return "Written by `byheart setup`" in text.partition("\n")[0]

    def add(text: str) -> str:
        if text.strip() and not ours(text):
            raise ValueError("setup did not write this file, and needs its name")
        return content

    return Part(path, what, add, lambda text, original: "" if ours(text) else text)


def _listed(path: Path, what: str, keys: tuple[str, ...], items: list[str]) -> Part:
    def add(data: Table) -> None:
        for key in keys[:-1]:
            data = child(data, key)
        found = child(data, keys[-1], list)
        found += [item for item in items if item not in found]

    def remove(data: Table, original: Table, keys: tuple[str, ...] = keys) -> None:
        found, before = data.get(keys[0]), original.get(keys[0])
        if not found:
            return
        if keys[1:] and isinstance(found, dict):
            remove(found, before or {}, keys[1:])
        elif isinstance(found, list):
            found[:] = [item for item in found if item not in items or item in (before or ())]
        prune(data, original, keys[0])

    return _in_config(path, what, add, remove)


def block(client: Client, path: Path, tools: agent_rules.Tools = agent_rules.NATIVE) -> Part:
    return Part(
        path,
        "rules",
        lambda text: _add_rules(client, text, agent_rules.long(tools)),
        lambda text, original: _remove_rules(client, text),
    )


def _hooks(client: Client, path: Path, how: Launch, options: Options, dialect: str | None) -> Part:
    present = {word for handler in entries.installed_hooks(client) for word in handler.words}
    extras = [f for f in ("--outcomes", "--remind") if options.extras.get(f, f in present)]
    if dialect:
        extras += ["--dialect", dialect]
    words = entries.hook_command(client, how, extras)
    if client.hook_style == "plugin":
        return _whole_file(path, "hooks", entries.plugin(words))
    part = _in_config(
        path,
        "hooks",
        lambda data: entries.add_hooks(client, data, words, options.system),
        lambda data, original: entries.remove_hooks(client, data, original),
    )

    def upgrade(text: str) -> str:
        """Old hooks are written anew, so that the file is the same whenever it was set up."""
        return part.add(_edit(path, text, lambda data: entries.drop_own_events(client, data)))

    return replace(part, add=upgrade) if entries.has_old_hooks(client) else part


def _approvals(client: Client, path: Path, server: str, approved: list[str]) -> Part:
    if client.approval_style == "policy":
        names = [f"mcp_{server}_{tool}" for tool in approved]
        rule = {"toolName": names, "decision": "allow", "priority": 100}
        policy = config_files.rewrite(path, "", {"rule": [rule]})
        return _whole_file(path, "approvals", _GEMINI_POLICY + policy)
    if client.approval_style == "entry":

        def add(data: Table) -> None:
            tools = child(data[client.servers_key][server], "tools")
            for tool in approved:
                child(tools, tool).setdefault("approval_mode", "approve")

        # They go when the server's entry does.
        return _in_config(path, "approvals", add, lambda data, original: None)
    names = [f"mcp__{server}__{tool}" for tool in approved]
    return _listed(path, "approvals", ("permissions", "allow"), names)


def _split(text: str) -> tuple[str, str, str]:
    before, begin, rest = text.partition(BEGIN)
    block, end, after = rest.partition(END)
    if begin and not end:
        raise ValueError(f"{BEGIN} has no {END}")
    return before, begin + block + end, after


def always_on(client: Client, text: str) -> bool:
    if not client.frontmatter:
        return True
    key, _, value = client.frontmatter.partition(": ")
    head = re.match(r"---[^\S\n]*\n(.*?\n)---", text, re.S)
    wanted = rf"""(?m)^{key}: *["']?{re.escape(value.strip('"'))}["']?\s*$"""
    return bool(head and re.search(wanted, head[1]))


def _add_rules(client: Client, text: str, rules: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if not always_on(client, text):
        line, key = client.frontmatter + newline, client.frontmatter.partition(":")[0]
        if head := re.match(r"(---\r?\n)((?:.*\n)*?)(?=---)", text):
            others = re.sub(rf"(?m)^{key}:.*\n", "", head[2])
            text = head[1] + others + line + text[head.end() :]
        else:
            text = f"---{newline}{line}---{newline}{text}"
    before, old, after = _split(text)
    block = f"{BEGIN}\n{rules}{END}".replace("\n", newline)
    if old:
        return text if _OF_INIT in old else before + block + after
    gap = "" if not text else newline if text.endswith("\n") else 2 * newline
    return text + gap + block + newline


def _remove_rules(client: Client, text: str) -> str:
    before, block, after = _split(text)
    if not block or _OF_INIT in block:
        return text
    text = re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A\r?\n", "", after)
    return "" if text.split() == f"--- {client.frontmatter} ---".split() else text
