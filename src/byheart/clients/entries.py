"""byheart's entries in a client's config: one among its MCP servers, and its hooks."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart import dialects
from byheart.clients import config_files, launch
from byheart.clients.config_files import Table
from byheart.clients.events import DELEGATING_TOOL, EVENTS
from byheart.clients.known import Client
from byheart.clients.launch import Launch

NAME = "byheart"

_SECONDS = 5
_COMMAND_KEYS = ("command", "bash", "powershell")
_PLUGIN_LINE = "const COMMAND = "
_SHELLS = "^(Bash|PowerShell)$"
_READ_BY_COPILOT = ("vscode", "claude-code")
_NEVER_FAILS = " ; exit 0"
"""Copilot refuses a command if the hook before it fails, as it does where byheart is missing."""


def child(data: Table, key: str, kind: type = dict) -> Any:
    """The object or list under this key, made if it is absent."""
    if data.get(key) is None:
        data[key] = kind()
    if not isinstance(data[key], kind):
        raise ValueError(f"`{key}` should be {'an object' if kind is dict else 'a list'}")
    return data[key]


def prune(data: Table, original: Any, key: str) -> None:
    """Drop a key that holds nothing any more, unless the user had it."""
    if key in data and not data[key] and not (isinstance(original, dict) and key in original):
        del data[key]


def server_words(entry: Table) -> list[str]:
    command, arguments = entry.get("command") or [], entry.get("args") or []
    if isinstance(command, str):
        # Some write the whole line as the command, or hand it to a shell.
        command = launch.split(command) if " serve" in command else [command]
    if not isinstance(command, list) or not isinstance(arguments, list):
        return []
    found = [*map(str, command), *map(str, arguments)]
    return launch.split(found[-1]) if found and " serve" in found[-1] else found


def server_variables(entry: Table) -> dict[str, str]:
    found = entry.get("env") or entry.get("environment")
    return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}


def is_remote(entry: Table) -> bool:
    return bool(entry.keys() & {"url", "httpUrl", "serverUrl"})


def find_server(client: Client, data: Table) -> tuple[str, Table]:
    """The name and the entry, whatever the user called it. The entry is empty if there is none."""
    table = data.get(client.servers_key)
    entries = table.items() if isinstance(table, dict) else ()
    ours = {
        name: entry
        for name, entry in entries
        if isinstance(entry, dict)
        and (name == NAME or launch.after(server_words(entry), "serve") is not None)
    }
    name = NAME if NAME in ours else next(iter(ours), NAME)
    return name, ours.get(name, {})


def installed_server(client: Client) -> Table:
    return find_server(client, config_files.load(client.servers))[1]


def _options(entry: Table) -> list[str]:
    """The words after `serve`."""
    return launch.after(server_words(entry), "serve") or []


def dialect_of(entry: Table) -> str | None:
    found = re.search(r"(?:^| )--dialect[ =](\S+)", " ".join(_options(entry)))
    return found[1] if found and found[1] in dialects.NAMES else None


def _speaking(options: list[str], dialect: str) -> list[str]:
    """A dialect replaces the native tools, and any other dialect."""
    gone = ("--dialect", "--tools")
    kept = [
        word
        for before, word in pairwise(["", *options])
        if before not in gone and word.partition("=")[0] not in gone
    ]
    return [*kept, "--dialect", dialect]


def server_name(client: Client, data: Table, dialect: str | None) -> str:
    """A dialect takes the original's place, so that rules and approvals that name it still hold."""
    name, entry = find_server(client, data)
    if not dialect or is_remote(entry):
        return name
    usual, table = dialects.tools(dialect).server, data.get(client.servers_key)
    if not isinstance(other := table.get(usual) if isinstance(table, dict) else None, dict):
        return name if entry else usual
    # A name as plain as `memory` may well be another server's.
    return usual if usual == dialect or dialect in " ".join(server_words(other)) else name


def _take_over(table: Table, name: str, entry: Table) -> Table:
    """The entry that replaces the original's, whose variables and other keys stay."""
    other = table.get(name)
    if not isinstance(other, dict) or is_remote(other):
        return entry
    both = server_variables(other) | server_variables(entry)
    merged = other | entry
    return merged | {key: both for key in ("env", "environment") if key in merged}


def add_server(client: Client, data: Table, how: Launch, dialect: str | None = None) -> None:
    """What the user added to an entry stays: its name, arguments, variables and other keys."""
    name, entry = find_server(client, data)
    if is_remote(entry):
        return
    options = _options(entry)
    if dialect and dialect != dialect_of(entry):
        options = _speaking(options, dialect)
    if (wanted := server_name(client, data, dialect)) != name:
        table = child(data, client.servers_key)
        table.pop(name, None)
        name, entry = wanted, _take_over(table, wanted, entry)
    command = [*how.command, "serve", *options]
    child(data, client.servers_key)[name] = entry
    entry |= {key: value for key, value in client.entry.items() if key not in entry}
    if client.name == "opencode":
        entry["command"] = command
    else:
        entry |= {"command": command[0], "args": command[1:]}
    if variables := how.variables | client.variables:
        child(entry, "environment" if client.name == "opencode" else "env").update(variables)


def remove_server(client: Client, data: Table, original: Table) -> None:
    name, entry = find_server(client, data)
    if not entry:
        return
    table, earlier = data[client.servers_key], original.get(client.servers_key)
    if isinstance(earlier, dict) and earlier.get(name):  # byheart's own, or a dialect's original
        table[name] = earlier[name]
    elif not is_remote(entry):
        del table[name]
    if dialect_of(entry) and (before := find_server(client, original))[1]:
        table.setdefault(*before)
    prune(data, original, client.servers_key)


class Handler(Struct):
    event: str
    group: int
    position: int
    words: list[str]
    fields: Table = {}
    matcher: Any = None


def hook_command(client: Client, how: Launch, extras: Sequence[str]) -> list[str]:
    """The same for every event and every release, since Codex trusts a hook by its text."""
    words = [*how.command, "hook", "--client", client.name]
    for name, flag in launch.SETTINGS.items():
        words += [flag, how.variables[name]] if name in how.variables else []
    return [*words, *extras]


def plugin(words: Sequence[str]) -> str:
    source = (Path(__file__).parent / "opencode_plugin.js").read_text(encoding="utf-8")
    return source.replace(f"{_PLUGIN_LINE}[]", _PLUGIN_LINE + json.dumps(words))


def installed_hooks(client: Client) -> list[Handler]:
    if client.hooks is None or client.hook_style != "plugin":
        return list(_handlers(client, config_files.load(client.hooks)))
    for line in config_files.text_of(client.hooks).splitlines():
        if line.startswith(_PLUGIN_LINE):
            value = config_files.parse(client.hooks, f'{{"words": {line[len(_PLUGIN_LINE) :]}}}')
            return [Handler(name, 0, 0, value["words"]) for name in EVENTS[client.name].values()]
    return []


def _table(client: Client, data: Table) -> Table:
    table = data if client.hook_style == "bare" else data.get("hooks")
    return table if isinstance(table, dict) else {}


def _hook_words(handler: Any) -> list[str] | None:
    """The command, if it is byheart's hook and nothing more."""
    if not isinstance(handler, dict):
        return None
    line = str(next(filter(None, map(handler.get, _COMMAND_KEYS)), ""))
    words = launch.split(line.removesuffix(_NEVER_FAILS))
    words += map(str, handler["args"]) if isinstance(handler.get("args"), list) else []
    chained = any(word in ("&&", "|") or word.endswith(";") for word in words)
    return None if chained or launch.after(words, "hook") is None else words


def _members(group: Any) -> list[Any]:
    inner = group.get("hooks") if isinstance(group, dict) else None
    return inner if isinstance(inner, list) else [group]


def _handlers(client: Client, data: Table) -> Iterator[Handler]:
    for event, groups in _table(client, data).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            for position, handler in enumerate(_members(group)):
                if words := _hook_words(handler):
                    yield Handler(event, number, position, words, handler, group.get("matcher"))


def _matchers(client: Client, words: list[str]) -> dict[str, str | None]:
    """The events that this command is for, each with the matcher that narrows it."""
    tools = None if "--outcomes" in words else client.matcher or None
    if tools and (dialect := dict(pairwise(words)).get("--dialect")) in dialects.NAMES:
        tools = tools.replace("show)", f"show|{dialects.tools(dialect).remember})")
    narrowed = {
        "command": _SHELLS,
        "tool": tools,
        "failed": tools and _SHELLS,
        "delegate": f"^{DELEGATING_TOOL}$",
        # Gemini's `auto` fires before every turn, compacted or not.
        "compact": "manual" if client.name == "gemini" else None,
    }
    return {
        event: narrowed.get(moment)
        for moment, event in EVENTS[client.name].items()
        if moment != "stop" or "--remind" in words
    }


def _wanted(client: Client, words: list[str], system: str) -> dict[str, Table]:
    wanted = {}
    for event, matcher in _matchers(client, words).items():
        line = launch.join(words, system)
        if event == "PreToolUse" and client.name in _READ_BY_COPILOT:
            line += _NEVER_FAILS
        handler: Table = {"type": "command", "command": line, "timeout": _SECONDS}
        if client.name == "gemini":
            handler |= {"name": "byheart", "timeout": _SECONDS * 1000}
        if client.hook_style == "copilot":
            handler |= {"bash": line, "powershell": line, "timeoutSec": _SECONDS}
        flat = client.hook_style in ("cursor", "copilot")
        entry: Table = handler if flat else {"hooks": [handler]}
        wanted[event] = {"matcher": matcher, **entry} if matcher else entry
    return wanted


def has_old_hooks(client: Client) -> bool:
    """Whether byheart's hooks there miss events or tools that setup now gives them."""
    if not (handlers := installed_hooks(client)):
        return False
    words = handlers[0].words
    if client.hook_style == "plugin":
        return config_files.text_of(client.hooks).splitlines() != plugin(words).splitlines()
    installed = [(handler.event, handler.matcher or None) for handler in handlers]
    return any(
        (event, matcher) not in installed and (event, None) not in installed
        for event, matcher in _matchers(client, words).items()
    )


def add_hooks(client: Client, data: Table, words: list[str], system: str) -> None:
    wanted = _wanted(client, words, system)
    if client.hook_style in ("cursor", "copilot"):
        data.setdefault("version", 1)
    table = data if client.hook_style == "bare" else child(data, "hooks")
    for event in dict.fromkeys([*wanted, *(h.event for h in _handlers(client, data))]):
        groups = child(table, event, list)
        # Ours keeps its place: Codex's trust in the hooks after it goes by their position.
        place = next((n for n, g in enumerate(groups) if any(map(_hook_words, _members(g)))), None)
        _take_out(groups)
        if event in wanted:
            groups.insert(len(groups) if place is None else place, wanted[event])
        prune(table, None, event)


def drop_own_events(client: Client, data: Table) -> None:
    """Those that hold no hook but byheart's."""
    table = _table(client, data)
    for event in {handler.event for handler in _handlers(client, data)}:
        if all(_hook_words(handler) for group in table[event] for handler in _members(group)):
            del table[event]


def _take_out(groups: list[Any]) -> None:
    for group in list(groups):
        members = _members(group)
        others = [handler for handler in members if not _hook_words(handler)]
        if members and not others:
            groups.remove(group)
        members[:] = others


def remove_hooks(client: Client, data: Table, original: Table) -> None:
    events = {handler.event for handler in _handlers(client, data)}
    for event in events:
        _take_out(_table(client, data)[event])
        prune(_table(client, data), _table(client, original), event)
    if events:
        prune(data, original, "hooks")
        ours = "version" not in original and (original or data.keys() == {"version"})
        if ours and client.hook_style in ("cursor", "copilot"):
            data.pop("version", None)
