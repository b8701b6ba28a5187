"""byheart's entry among a client's MCP servers."""

import re
from itertools import pairwise
from typing import Any

from byheart import dialects
from byheart.clients import launch
from byheart.clients.known import Client
from byheart.clients.launch import Launch

Json = dict[str, Any]
NAME = "byheart"


def child(data: Json, key: str, kind: type = dict) -> Any:
    """The object or list under this key, made if it is absent."""
    if data.get(key) is None:
        data[key] = kind()
    if not isinstance(data[key], kind):
        raise ValueError(f"`{key}` should be {'an object' if kind is dict else 'a list'}")
    return data[key]


def prune(data: Json, original: Any, key: str) -> None:
    """Drop a key that holds nothing any more, unless the user had it."""
    if key in data and not data[key] and not (isinstance(original, dict) and key in original):
        del data[key]


def words(entry: Json) -> list[str]:
    command, arguments = entry.get("command") or [], entry.get("args") or []
    if isinstance(command, str):
        # Some write the whole line as the command, or hand it to a shell.
        command = launch.split(command) if " serve" in command else [command]
    if not isinstance(command, list) or not isinstance(arguments, list):
        return []
    found = [*map(str, command), *map(str, arguments)]
    return launch.split(found[-1]) if found and " serve" in found[-1] else found


def variables(entry: Json) -> dict[str, str]:
    found = entry.get("env") or entry.get("environment")
    return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}


def is_remote(entry: Json) -> bool:
    return bool(entry.keys() & {"url", "httpUrl", "serverUrl"})


def find(client: Client, data: Json) -> tuple[str, Json]:
    """The name and the entry, whatever the user called it. The entry is empty if there is none."""
    table = data.get(client.servers_key)
    entries = table.items() if isinstance(table, dict) else ()
    ours = {
        name: entry
        for name, entry in entries
        if isinstance(entry, dict)
        and (name == NAME or launch.after(words(entry), "serve") is not None)
    }
    name = NAME if NAME in ours else next(iter(ours), NAME)
    return name, ours.get(name, {})


def _options(entry: Json) -> list[str]:
    """The words after `serve`."""
    return launch.after(words(entry), "serve") or []


def dialect_of(entry: Json) -> str | None:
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


def name_for(client: Client, data: Json, dialect: str | None) -> str:
    """A dialect takes the original's place, so that rules and approvals that name it still hold."""
    name, entry = find(client, data)
    if not dialect or is_remote(entry):
        return name
    usual, table = dialects.tools(dialect).server, data.get(client.servers_key)
    if not isinstance(other := table.get(usual) if isinstance(table, dict) else None, dict):
        return name if entry else usual
    # A name as plain as `memory` may well be another server's.
    return usual if usual == dialect or dialect in " ".join(words(other)) else name


def _take_over(table: Json, name: str, entry: Json) -> Json:
    """The entry that replaces the original's, whose variables and other keys stay."""
    other = table.get(name)
    if not isinstance(other, dict) or is_remote(other):
        return entry
    both = variables(other) | variables(entry)
    merged = other | entry
    return merged | {key: both for key in ("env", "environment") if key in merged}


def add(client: Client, data: Json, how: Launch, dialect: str | None = None) -> None:
    """What the user added to an entry stays: its name, arguments, variables and other keys."""
    name, entry = find(client, data)
    if is_remote(entry):
        return
    options = _options(entry)
    if dialect and dialect != dialect_of(entry):
        options = _speaking(options, dialect)
    if (wanted := name_for(client, data, dialect)) != name:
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
    if how.variables:
        child(entry, "environment" if client.name == "opencode" else "env").update(how.variables)


def remove(client: Client, data: Json, original: Json) -> None:
    name, entry = find(client, data)
    if not entry:
        return
    table, earlier = data[client.servers_key], original.get(client.servers_key)
    if isinstance(earlier, dict) and earlier.get(name):  # byheart's own, or a dialect's original
        table[name] = earlier[name]
    elif not is_remote(entry):
        del table[name]
    if dialect_of(entry) and (before := find(client, original))[1]:
        table.setdefault(*before)
    prune(data, original, client.servers_key)
