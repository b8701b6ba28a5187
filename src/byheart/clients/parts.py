"""What setup puts into each of a client's files, and how each part comes out again."""

import os
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from byheart import dialects
from byheart.api import operations
from byheart.clients import hook_config, rule_files, servers
from byheart.clients.config import files
from byheart.clients.known import Client
from byheart.clients.launch import Launch
from byheart.clients.servers import Json, child, prune
from byheart.model import agent_rules

_GEMINI_POLICY = "# Written by `byheart setup`: the tools that cannot erase run without a prompt.\n"


class Choices(Struct, frozen=True, kw_only=True):
    launch: Launch
    system: str
    here: bool = False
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


def of(client: Client, choices: Choices) -> Iterator[Part]:
    if client.servers is None:
        return
    config = files.load(client.servers)
    name, entry = servers.name_for(client, config, choices.dialect), servers.find(client, config)[1]
    dialect = choices.dialect or servers.dialect_of(entry)
    yield _in_config(
        client.servers,
        "server",
        lambda data: servers.add(client, data, choices.launch, choices.dialect),
        lambda data, original: servers.remove(client, data, original),
    )
    if client.rules:
        tools = replace(dialects.tools(dialect), server=name) if dialect else agent_rules.NATIVE
        yield from _rules(client, client.rules, tools)
    if client.hooks:
        # Hooks must open the store that a hand-written entry names.
        inherited = {} if choices.here else servers.variables(entry)
        how = Launch(choices.launch.command, inherited | choices.launch.variables)
        yield _hooks(client, client.hooks, how, choices, dialect)
    if client.approvals:
        part = _approvals(client, client.approvals, name, harmless(dialect))
        yield part if choices.approve else replace(part, add=lambda text: text)


def harmless(dialect: str | None) -> list[str]:
    """The tools that cannot erase."""
    if not dialect:
        return [operation.name for operation in operations.CORE if operation.effect != "deletes"]
    listed = (tool.listing for tool in dialects.catalogue(dialect).tools)
    return [tool["name"] for tool in listed if not tool["annotations"].get("destructiveHint")]


def set_up_by_hand(client: Client) -> bool:
    """Whether no command in the user's config has the absolute path that setup gives it."""
    entry = servers.find(client, files.load(client.servers))[1] if client.servers else {}
    commands = [servers.words(entry), *(h.words for h in hook_config.installed(client))]
    return not any(words and os.path.isabs(words[0]) for words in commands)


def _in_config(
    path: Path, what: str, add: Callable[[Json], None], remove: Callable[[Json, Json], None]
) -> Part:
    def edit(text: str, change: Callable[[Json], None]) -> str:
        data = deepcopy(before := files.parse(path, text))
        change(data)
        return text if data == before else files.rewrite(path, text, data)

    def undo(text: str, original: str) -> str:
        return edit(text, lambda data: remove(data, files.parse(path, original)))

    return Part(path, what, lambda text: edit(text, add), undo)


def _whole_file(path: Path, what: str, content: str) -> Part:
    def ours(text: str) -> bool:
        return "Written by `byheart setup`" in text.partition("\n")[0]

    def add(text: str) -> str:
        if text.strip() and not ours(text):
            raise ValueError("setup did not write this file, and needs its name")
        return content

    return Part(path, what, add, lambda text, original: "" if ours(text) else text)


def _listed(path: Path, what: str, keys: tuple[str, ...], items: list[str]) -> Part:
    def add(data: Json) -> None:
        for key in keys[:-1]:
            data = child(data, key)
        found = child(data, keys[-1], list)
        found += [item for item in items if item not in found]

    def remove(data: Json, original: Json, keys: tuple[str, ...] = keys) -> None:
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
        lambda text: rule_files.add(client, text, agent_rules.long(tools)),
        lambda text, original: rule_files.remove(client, text),
    )


def _rules(client: Client, path: Path, tools: agent_rules.Tools) -> Iterator[Part]:
    yield block(client, path, tools)
    if client.name == "opencode" and client.servers and path.name != "AGENTS.md":
        yield _listed(client.servers, "rules", ("instructions",), [str(path)])


def _hooks(client: Client, path: Path, how: Launch, choices: Choices, dialect: str | None) -> Part:
    present = {word for handler in hook_config.installed(client) for word in handler.words}
    extras = [f for f in ("--outcomes", "--remind") if choices.extras.get(f, f in present)]
    if dialect:
        extras += ["--dialect", dialect]
        own = f"show|{dialects.tools(dialect).remember})"
        client = replace(client, matcher=client.matcher and client.matcher.replace("show)", own))
    words = hook_config.command(client, how, extras)
    if client.hook_style == "plugin":
        return _whole_file(path, "hooks", hook_config.plugin(words))
    return _in_config(
        path,
        "hooks",
        lambda data: hook_config.add(client, data, words, choices.system),
        lambda data, original: hook_config.remove(client, data, original),
    )


def _approvals(client: Client, path: Path, server: str, approved: list[str]) -> Part:
    if client.name == "gemini":
        names = [f"mcp_{server}_{tool}" for tool in approved]
        rule = {"toolName": names, "decision": "allow", "priority": 100}
        policy = files.rewrite(path, "", {"rule": [rule]})
        return _whole_file(path, "approvals", _GEMINI_POLICY + policy)
    if client.name == "codex":

        def add(data: Json) -> None:
            tools = child(data[client.servers_key][server], "tools")
            for tool in approved:
                child(tools, tool).setdefault("approval_mode", "approve")

        return _in_config(
            path, "approvals", add, lambda data, original: None
        )  # goes with the entry
    names = [f"mcp__{server}__{tool}" for tool in approved]
    return _listed(path, "approvals", ("permissions", "allow"), names)
