"""The folders that a client has open. They place a server that was started somewhere else."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from byheart.mcp.catalogue import Json
from byheart.mcp.wire import Wire
from byheart.model import ids
from byheart.model.caller import Caller, announced_folder
from byheart.repo import checkout

_SECONDS = 3.0


class Roots:
    def __init__(self, wire: Wire, caller: Caller) -> None:
        self._wire, self._caller = wire, caller
        self._offered, self._request = False, ""
        self._answered = threading.Event()
        self._answered.set()
        self._folders: list[Path] = []

    def watch(self, messages: Iterator[Json]) -> Iterator[Json]:
        """Asks whenever the roots may have changed, and keeps the answers from the rest."""
        for message in messages:
            match message:
                case {"method": "initialize", "params": {"capabilities": {"roots": dict()}}}:
                    self._offered = not self._is_placed()
                case {"method": "notifications/initialized" | "notifications/roots/list_changed"}:
                    self._ask()
                case {"id": str(id)} if "method" not in message and id.startswith("roots-"):
                    if id == self._request:
                        self._take(message.get("result"))
                    continue
            yield message

    def caller(self) -> Caller:
        """In the first root that is in a repository, unless it was started within a root."""
        self._answered.wait(_SECONDS)
        self._answered.set()  # a client that never answers is waited for once
        start, folders = self._caller.folder, self._folders
        if start and any(start.resolve().is_relative_to(folder) for folder in folders):
            folders = [start, *folders]
        return replace(self._caller, folder=next(filter(checkout.find, folders), start))

    def _is_placed(self) -> bool:
        announced = announced_folder()
        return bool(self._caller.project or (announced and checkout.find(Path(announced))))

    def _ask(self) -> None:
        if self._offered:
            self._request = f"roots-{ids.new()}"
            self._answered.clear()
            self._wire.request(self._request, "roots/list")

    def _take(self, result: Any) -> None:
        roots = result.get("roots") if isinstance(result, dict) else None
        if isinstance(roots, list):
            uris = [root.get("uri") for root in roots if isinstance(root, dict)]
            paths = [_path(uri) for uri in uris if isinstance(uri, str)]
            self._folders = [
                Path(path).resolve()
                for path in paths
                if os.path.isabs(path) and os.path.isdir(path)
            ]
        self._answered.set()


def _path(uri: str) -> str:
    if not uri.startswith("file://"):
        return uri  # some clients send a plain path
    host, slash, path = unquote(uri.removeprefix("file://")).partition("/")
    if host not in ("", "localhost"):
        return f"//{host}/{path}" if os.name == "nt" else ""
    return path if os.name == "nt" else slash + path
