"""What commands share: the core, the caller, flags, output and progress bars."""

import re
import shutil
import sys
import textwrap
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

import click
import msgspec
from msgspec import Struct

from byheart import files, settings
from byheart.api.pipeline import A, Api, Operation, R
from byheart.errors import InvalidInput
from byheart.memory.core import Core, Progress, no_progress
from byheart.model import parameters
from byheart.model.caller import Caller, local_caller
from byheart.model.parameters import Parameter
from byheart.quoting import visible

if TYPE_CHECKING:
    import rich.progress

json_option = click.option(
    "--json",
    "as_json",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(json=value),
    help="Print the reply as JSON.",
)
project_option = click.option(
    "--project", help="A repository's path, or a name from status. Default: the current one."
)

_SINGULAR = {"tags": "tag", "files": "file", "ids": "id"}
_METAVARS = {"integer": "N", "number": "X", "object": "JSON"}


def open_core(downloads: Literal["progress", "background"] = "progress") -> Core:
    core = Core(settings.load(), downloads)
    click.get_current_context().call_on_close(core.close)
    return core


def caller(project: str | None = None) -> Caller:
    return local_caller("cli", project)


def api(project: str | None = None) -> Api:
    return Api(open_core(), caller(project))


def read_input(most: int = -1) -> str:
    """Standard input. Bytes that are not UTF-8 are kept, for the core to name the argument."""
    try:
        return files.decode(sys.stdin.buffer.read(most), "surrogateescape")
    except UnicodeDecodeError as error:
        raise InvalidInput("Standard input is not text.", "Send it as UTF-8.") from error


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def report(reply: Any, text: str) -> None:
    """Prints the text, or with --json the reply."""
    if wants_json():
        click.echo(visible(msgspec.json.encode(reply).decode()))
        return
    if text:
        click.echo(text)
    if note := getattr(reply, "note", None):
        say(note, dim=True, err=True)


def say(text: str, **style: Any) -> None:
    """Prints sentences, wrapped to fit a terminal."""
    click.secho(wrapped(printable(text)), **style)


def columns() -> int:
    """What is piped is neither wrapped nor cut."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def wrapped(text: str, margin: int = 0) -> str:
    """To be printed from the column `margin` on. Code, indented or in backticks, stays whole."""
    width = max(columns() - margin, 20)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)

    def fill(line: str) -> str:
        if len(line) <= width or line[0].isspace():
            return line
        glued = re.sub("`[^`]*`", lambda code: code[0].replace(" ", "\0"), line)
        return wrapper.fill(glued).replace("\0", " ")

    lines = "\n".join(map(fill, text.split("\n")))
    return re.sub(r"\n(?=.)", "\n" + " " * margin, lines)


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
    with ExitStack() as stack:

        @cache
        def bars() -> "rich.progress.Progress":
            from rich import console, progress

            screen = console.Console(stderr=True)
            return stack.enter_context(progress.Progress(console=screen, redirect_stdout=False))

        task = cache(lambda step: bars().add_task(step))
        yield lambda step, done, total: bars().update(task(step), completed=done, total=total)


def run(operation: Operation[A, R], given: A | Mapping[str, Any], project: str | None = None) -> R:
    with progress_bars() as progress:
        return api(project).run(operation, given, progress=progress)


def flags(arguments: type[Struct], positional: Collection[str] = ()) -> list[click.Parameter]:
    """Values stay text here. The core reads them, so every surface gives the same errors."""
    described = parameters.describe(arguments)
    return [
        *(_argument(described[name]) for name in positional),
        *(_option(parameter) for name, parameter in described.items() if name not in positional),
    ]


def _argument(parameter: Parameter) -> click.Argument:
    nargs = -1 if parameter.type == "array" else 1
    return click.Argument([parameter.name], required=parameter.required, nargs=nargs)


def _option(parameter: Parameter) -> click.Option:
    name, help = parameter.name, parameter.about.help
    flag = name.replace("_", "-")
    if parameter.type == "boolean":
        opposite = "" if parameter.default is False else f"/--no-{flag}"
        return click.Option([f"--{flag}{opposite}", name], is_flag=True, default=None, help=help)
    flags = [f"--{_SINGULAR[name]}", f"--{flag}"] if name in _SINGULAR else [f"--{flag}"]
    many = parameter.type == "array"
    return click.Option(
        [*flags, name],
        multiple=many,
        metavar="|".join(parameter.choices) or _METAVARS.get(parameter.type),
        help=f"{help} Repeatable." if many else help,
    )


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the user gave. A list given once may hold commas, as in `--tag a,b`."""
    return {
        name: value[0] if isinstance(value, tuple) and len(value) == 1 else value
        for name, value in values.items()
        if value is not None and value != ()
    }
