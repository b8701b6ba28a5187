"""byheart's entry among a client's MCP servers."""

from typing import Any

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


def add(client: Client, data: Json, how: Launch) -> None:
    """What the user added to an entry stays: its name, arguments, variables and other keys."""
    name, entry = find(client, data)
    if is_remote(entry):
        return
    command = [*how.command, "serve", *(launch.after(words(entry), "serve") or [])]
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
    if (before := find(client, original))[0] == name and before[1]:
        data[client.servers_key][name] = before[1]
    elif not is_remote(entry):
        del data[client.servers_key][name]
        prune(data, original, client.servers_key)
