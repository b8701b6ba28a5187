"""The command that clients run, and a trial of it as a client would run it.

It needs no PATH, and outlives the cache that setup ran from.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
import venv
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart import files
from byheart.errors import InvalidInput
from byheart.settings import expand

# -P keeps a project's own modules from shadowing byheart's.
_MODULE = ("-P", "-m", "byheart")
SETTINGS = {"BYHEART_HOME": "--home", "BYHEART_MODELS": "--models", "BYHEART_SEARCH": "--search"}
"""What a client may not pass on, each with the flag that hands it to a hook."""

_TRIAL_SECONDS = 120
_PASSED = ("HOME", "USER", "LANG", "TMPDIR", "USERPROFILE", "SYSTEMROOT", "APPDATA", "TEMP")
_TEXT = "The setup check saved this: Đường → 完了 ✅"


class Launch(Struct, frozen=True):
    command: tuple[str, ...]
    variables: dict[str, str] = {}


SHARED = Launch(("byheart",))
"""For config that teammates commit."""


def personal(home: Path) -> Launch:
    variables = {
        name: value if name == "BYHEART_SEARCH" else str(expand(value))
        for name in SETTINGS
        if (value := os.environ.get(name))
    }
    return Launch((str(_python(home / "runtime")), *_MODULE) if cached() else running(), variables)


def running() -> tuple[str, ...]:
    """The command of this very install."""
    script = shutil.which("byheart", path=sysconfig.get_path("scripts"))
    return (_stable(os.path.abspath(script)),) if script else (sys.executable, *_MODULE)


def _stable(script: str) -> str:
    """A link to the script, if there is one.

    Homebrew, Nix and their like put each version in a folder that an upgrade removes.
    """
    folders = filter(os.path.isabs, os.get_exec_path())
    found = [os.path.join(folder, os.path.basename(script)) for folder in folders]
    found += [os.path.abspath(sys.argv[0]), re.sub(r"/Cellar/([^/]+)/[^/]+/", r"/opt/\1/", script)]
    real = os.path.realpath(script)
    links = [path for path in found if path != real and os.path.realpath(path) == real]
    return min([*links, script], key=lambda path: len(re.findall(r"\d\.\d", path)))


def cached() -> bool:
    """Whether this install is in a cache, as under `uvx` and `pipx run`."""
    return _in_cache(Path(sys.prefix))


def _in_cache(path: Path) -> bool:
    # uv tags every environment too, so a tag counts only on a folder that is not one.
    return any(
        (folder / "CACHEDIR.TAG").exists() and not (folder / "pyvenv.cfg").exists()
        for folder in path.parents
    )


def _python(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def keep(home: Path) -> None:
    """Copy this install out of the cache. It needs no network, and shares the files if it can."""
    target, draft, old = (home / f"runtime{suffix}" for suffix in ("", ".new", ".old"))
    source = target / "copied-from"
    if _python(target).exists() and source.exists() and source.read_bytes() == _identity():
        return
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        venv.create(draft, clear=True, symlinks=os.name != "nt")
        packages = sysconfig.get_path("purelib", "venv", {"base": str(draft)})
        for folder in map(Path, reversed(sys.path)):
            if folder.name == "site-packages" and folder.is_dir():
                shutil.copytree(folder, packages, copy_function=_share, dirs_exist_ok=True)
        (draft / source.name).write_bytes(_identity())
        shutil.rmtree(old, ignore_errors=True)
        if target.exists():
            files.move(target, old)
        files.move(draft, target)
    except OSError as error:
        raise InvalidInput(
            f"Cannot copy byheart to {target}: {error}.",
            "Close your clients, check the disk's free space, and run setup again.",
        ) from error
    shutil.rmtree(old, ignore_errors=True)


def _identity() -> bytes:
    return os.fsencode(f"{sys.prefix} {os.stat(__file__).st_mtime_ns}")


def _share(source: str, target: str) -> None:
    Path(target).unlink(missing_ok=True)
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy2(source, target)


def join(words: Sequence[str], system: str) -> str:
    """A line for the client's shell."""
    if system != "Windows":
        return shlex.join(words)
    # Git Bash, cmd and PowerShell all take this form. PowerShell would take a path that
    # starts with a quote for a string.
    return " ".join(
        "/".join(
            part if re.fullmatch(r"[\w.:-]*", part) else f'"{part}"'
            for part in re.split(r"[\\/]", word)
        )
        for word in words
    )


def split(line: str) -> list[str]:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if re.search(r"\\[\w.]", line):  # a Windows path: no shell needs a letter escaped
        words.escape = ""
    try:
        return list(words)
    except ValueError:
        return line.split()


def after(words: Sequence[str], command: str) -> list[str] | None:
    """The arguments of `byheart COMMAND`, however these words start it. None if they do not."""
    ours = r"(?is)(.*[\\/])?byheart(\.exe|\.cmd|(\[[^\[\]]*\])?([@=].*)?)"
    for position in range(1, len(words)):
        if words[position] == command and re.fullmatch(ours, words[position - 1]):
            return list(words[position + 1 :])
    return None


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    """A client passes on no PATH to speak of, and few variables."""
    passed = {name: os.environ[name] for name in _PASSED if name in os.environ}
    return {**passed, "PATH": os.defpath, **variables}


def _last_line(output: bytes) -> str:
    return (output.decode(errors="replace").strip().splitlines() or ["it gave no reason"])[-1]


def try_status(command: Sequence[str], variables: Mapping[str, str]) -> tuple[str | None, str]:
    """The store that the command opens. Else None, and what went wrong."""
    try:
        done = subprocess.run(
            [*command, "status", "--json"],
            env=_environment(variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return None, getattr(error, "strerror", None) or str(error)
    try:
        return str(json.loads(done.stdout)["store"]), ""
    except (ValueError, LookupError, TypeError):
        return None, _last_line(done.stderr)


def save_and_recall(command: Sequence[str], models: Path, search: str) -> None:
    """Over MCP, in a scratch store. Raises, with the cause, unless the memory comes back."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
        variables = {
            "BYHEART_HOME": scratch,
            "BYHEART_MODELS": str(models),
            "BYHEART_SEARCH": search,
        }
        try:
            with subprocess.Popen(
                [*command, "serve"],
                env=_environment(variables),
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as server:
                timer = threading.Timer(_TRIAL_SECONDS, server.kill)
                timer.start()
                try:
                    _converse(server)
                finally:
                    timer.cancel()
                    with suppress(OSError, subprocess.TimeoutExpired):
                        server.communicate(timeout=5)
                    server.kill()
        except (OSError, ValueError, LookupError) as error:
            errors.seek(0)
            cause = _last_line(output) if (output := errors.read()) else str(error)
            raise InvalidInput(
                f"`{' '.join(command)} serve` could not save and recall: {cause.rstrip('.')}.",
                "Install byheart again, then repeat `byheart setup`.",
            ) from error


def _converse(server: "subprocess.Popen[bytes]") -> None:
    def send(message: dict[str, Any]) -> None:
        assert server.stdin
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()

    def ask(id: int, method: str, **params: Any) -> Any:
        assert server.stdout
        send({"id": id, "method": method, "params": params})
        if not (line := server.stdout.readline()):
            raise ValueError("it ended without an answer")
        result = json.loads(line)["result"]
        if result.get("isError"):
            raise ValueError(result["content"][0]["text"])
        return result

    client = {"name": "setup", "version": "1"}
    ask(1, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    send({"method": "notifications/initialized"})
    ask(2, "tools/call", name="remember", arguments={"text": _TEXT})
    found = ask(3, "tools/call", name="recall", arguments={"query": "setup check"})
    if [memory["text"] for memory in found["structuredContent"]["memories"]] != [_TEXT]:
        raise ValueError("recall did not return what was saved")
