"""byheart's entries among a client's hooks."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart.clients import launch
from byheart.clients.config import files
from byheart.clients.events import EVENTS
from byheart.clients.known import Client
from byheart.clients.launch import Launch
from byheart.clients.servers import Json, child, prune

_SECONDS = 5
_COMMAND_KEYS = ("command", "bash", "powershell")
_PLUGIN_LINE = "const COMMAND = "


class Handler(Struct):
    event: str
    group: int
    position: int
    words: list[str]
    fields: Json = {}
    matcher: Any = None


def command(client: Client, how: Launch, extras: Sequence[str]) -> list[str]:
    """The same for every event and every release, since Codex trusts a hook by its text."""
    words = [*how.command, "hook", "--client", client.name]
    for name, flag in launch.SETTINGS.items():
        words += [flag, how.variables[name]] if name in how.variables else []
    return [*words, *extras]


def plugin(words: Sequence[str]) -> str:
    source = (Path(__file__).parent / "opencode_plugin.js").read_text(encoding="utf-8")
    return source.replace(f"{_PLUGIN_LINE}[]", _PLUGIN_LINE + json.dumps(words))


def installed(client: Client) -> list[Handler]:
    if client.hooks is None:
        return []
    if client.hook_style != "plugin":
        return list(_handlers(client, files.load(client.hooks)))
    for line in files.decode(client.hooks, files.read(client.hooks)).splitlines():
        if line.startswith(_PLUGIN_LINE):
            value = files.parse(client.hooks, f'{{"words": {line[len(_PLUGIN_LINE) :]}}}')
            return [Handler(name, 0, 0, value["words"]) for name in EVENTS[client.name].values()]
    return []


def _table(client: Client, data: Json) -> Json:
    table = data if client.hook_style == "bare" else data.get("hooks")
    return table if isinstance(table, dict) else {}


def _words(handler: Any) -> list[str] | None:
    """The command, if it is byheart's hook and nothing more."""
    if not isinstance(handler, dict):
        return None
    words = launch.split(str(next(filter(None, map(handler.get, _COMMAND_KEYS)), "")))
    words += map(str, handler["args"]) if isinstance(handler.get("args"), list) else []
    chained = any(word in ("&&", "|") or word.endswith(";") for word in words)
    return None if chained or launch.after(words, "hook") is None else words


def _members(group: Any) -> list[Any]:
    inner = group.get("hooks") if isinstance(group, dict) else None
    return inner if isinstance(inner, list) else [group]


def _handlers(client: Client, data: Json) -> Iterator[Handler]:
    for event, groups in _table(client, data).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            for position, handler in enumerate(_members(group)):
                if words := _words(handler):
                    yield Handler(event, number, position, words, handler, group.get("matcher"))


def _wanted(client: Client, words: list[str], system: str) -> dict[str, Json]:
    line = launch.join(words, system)
    handler: Json = {"type": "command", "command": line, "timeout": _SECONDS}
    if client.name == "gemini":
        handler |= {"name": "byheart", "timeout": _SECONDS * 1000}
    if client.hook_style == "copilot":
        handler |= {"bash": line, "powershell": line, "timeoutSec": _SECONDS}
    optional = {"stop": "--remind", "failed": "--outcomes"}
    wanted = {}
    for moment, event in EVENTS[client.name].items():
        if moment in optional and optional[moment] not in words:
            continue
        if client.hook_style in ("cursor", "copilot"):
            wanted[event] = dict(handler)
        elif moment == "tool" and client.matcher and "--outcomes" not in words:
            wanted[event] = {"matcher": client.matcher, "hooks": [dict(handler)]}
        elif event == "PreCompress":  # `auto` fires before every turn, compacted or not
            wanted[event] = {"matcher": "manual", "hooks": [dict(handler)]}
        else:
            wanted[event] = {"hooks": [dict(handler)]}
    return wanted


def add(client: Client, data: Json, words: list[str], system: str) -> None:
    wanted = _wanted(client, words, system)
    if client.hook_style in ("cursor", "copilot"):
        data.setdefault("version", 1)
    table = data if client.hook_style == "bare" else child(data, "hooks")
    for event in dict.fromkeys([*wanted, *(h.event for h in _handlers(client, data))]):
        groups = child(table, event, list)
        # Ours keeps its place: Codex's trust in the hooks after it goes by their position.
        place = next((n for n, g in enumerate(groups) if any(map(_words, _members(g)))), None)
        _take_out(groups)
        if event in wanted:
            groups.insert(len(groups) if place is None else place, wanted[event])
        prune(table, None, event)


def _take_out(groups: list[Any]) -> None:
    for group in list(groups):
        members = _members(group)
        others = [handler for handler in members if not _words(handler)]
        if members and not others:
            groups.remove(group)
        members[:] = others


def remove(client: Client, data: Json, original: Json) -> None:
    events = {handler.event for handler in _handlers(client, data)}
    for event in events:
        _take_out(_table(client, data)[event])
        prune(_table(client, data), _table(client, original), event)
    if events:
        prune(data, original, "hooks")
        ours = "version" not in original and (original or data.keys() == {"version"})
        if ours and client.hook_style in ("cursor", "copilot"):
            data.pop("version", None)
