"""What commands share: the core, the caller, output and progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import msgspec

from byheart import settings
from byheart.api.pipeline import Api
from byheart.memory.core import Core, Progress, no_progress
from byheart.model.caller import Caller, local_caller
from byheart.quoting import visible

json_option = click.option("--json", "as_json", is_flag=True, help="Print the reply as JSON.")


def open_core() -> Core:
    core = Core(settings.load(), "progress")
    click.get_current_context().call_on_close(core.close)
    return core


def caller(project: str | None = None) -> Caller:
    return local_caller("cli", project)


def api(project: str | None = None) -> Api:
    return Api(open_core(), caller(project))


def report(reply: Any, as_json: bool, describe: Callable[[Any], str]) -> None:
    if as_json:
        click.echo(visible(msgspec.json.encode(reply).decode()))
        return
    if text := describe(reply):
        click.echo(text)
    if note := getattr(reply, "note", None):
        click.secho(printable(note), dim=True, err=True)


def printable(text: str) -> str:
    """Control characters in a memory must not drive the terminal."""
    return text.replace("\r\n", "\n").translate(_CONTROLS)


_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}
# These break a line, or turn the text around them about.
_CONTROLS |= {code: f"\\u{code:04x}" for code in (*range(0x2028, 0x202F), *range(0x2066, 0x206A))}


@contextmanager
def progress_bars(*, shown: bool = True) -> Iterator[Progress]:
    """A bar for each step, on standard error, when someone is there to watch."""
    if not shown or not sys.stderr.isatty():
        yield no_progress
        return
    from rich import console, progress

    bars = progress.Progress(console=console.Console(stderr=True), redirect_stdout=False)
    tasks: dict[str, progress.TaskID] = {}

    def update(step: str, done: int, total: int) -> None:
        if step not in tasks:
            bars.start()
            tasks[step] = bars.add_task(step)
        bars.update(tasks[step], completed=done, total=total)

    try:
        yield update
    finally:
        if tasks:
            bars.stop()
