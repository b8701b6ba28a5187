"""The operations as commands. Their flags come from their arguments."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic

import click
import msgspec
from msgspec.structs import asdict

from byheart.api import operations
from byheart.api.pipeline import A, Operation, R
from byheart.cli import context, display
from byheart.errors import InvalidInput
from byheart.model import arguments, parameters

_Given = dict[str, Any]

_project_option = click.option(
    "--project", help="A repository's path or name. Default: the current one."
)


class _Command(click.Command, Generic[A, R]):
    """An operation's command. `prepare` does to the given arguments what only a shell needs."""

    def __init__(
        self,
        operation: Operation[A, R],
        describe: Callable[[R], str] = display.outline,
        help: str = "",
        prepare: Callable[[_Given], None] = lambda given: None,
    ) -> None:
        name = operation.name.replace("_", "-")
        super().__init__(name, callback=self._run, help=help or operation.description)
        self.operation, self._describe, self._prepare = operation, describe, prepare
        self._takes_project = "project" in operation.arguments.__struct_fields__
        del self.params  # or every start would read the arguments of every command

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        positional = [
            p.name
            for p in parameters.describe(self.operation.arguments).values()
            if (p.required and p.type != "boolean") or p.name == "query"
        ]
        flagged = click.Command(None, params=context.flags(self.operation.arguments, positional))
        if self.operation in operations.CORE and not self._takes_project:
            _project_option(flagged)
        return context.json_option(flagged).params

    def _run(self, **values: Any) -> None:
        project = None if self._takes_project else values.pop("project", None)
        self._prepare(given := context.given(values))
        reply = context.run(self.operation, given, project)
        _finish(reply, self._describe(reply))


def _finish(reply: Any, text: str) -> None:
    context.report(reply, text)
    # JSON lists unknown ids under `missing`, as every surface does. A person gets an error.
    if (missing := getattr(reply, "missing", None)) and not context.wants_json():
        ids = context.printable(", ".join(missing))
        raise click.ClickException(f"There is no memory {ids}. `byheart recall` shows the ids.")
    if getattr(reply, "failed", 0):
        sys.exit(1)


def _read_text(given: _Given) -> None:
    if given["text"] == "-":
        given["text"] = context.read_input().rstrip("\r\n")


def _read_items(given: _Given) -> None:
    if given.get("items") == "-":
        try:
            given["items"] = msgspec.json.decode(context.read_input())
        except (ValueError, RecursionError) as error:
            raise InvalidInput("Standard input is not JSON.", "Send a list of objects.") from error


def _require_verdict(given: _Given) -> None:
    if "helpful" not in given:
        raise click.UsageError("Add --helpful or --no-helpful.")


@click.command(
    params=[*context.flags(arguments.Forget, ["ids"])[1:], *context.flags(arguments.Filters)]
)
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every private memory, in every project.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before a bulk erase.")
@context.json_option
def forget(
    ids: tuple[str, ...], erase: bool, reason: str | None, everything: bool, yes: bool, **rest: Any
) -> None:
    """Archive memories, or erase them. Give ids, filters or --all.

    Filters and --all change a repository's memory files only with --scope repo.

    \b
    byheart forget k3v9x2m7qa
    byheart forget --kind log --until 2025 --erase
    """
    filters = context.given(rest)
    project = filters.pop("project", None) if ids else None
    if bool(ids) == bool(everything or filters):
        raise click.UsageError("Give either ids, or filters or --all.")
    if ids:
        given = context.given({"ids": ids, "erase": erase, "reason": reason})
        reply = context.api(project).run(operations.FORGET, given)
    else:
        matching = arguments.ForgetMatching(**asdict(parameters.parse(arguments.Filters, filters)))
        matching.erase, matching.reason, matching.everything = bool(erase), reason, everything
        if erase and not yes:
            matching.confirm = lambda count: click.confirm(
                f"Erase {display.count(count)} for good?", abort=True, err=True
            )
        reply = context.api().run(operations.FORGET_MATCHING, matching)
    _finish(reply, display.forgotten(reply, bool(erase)))


_REMEMBER = """Save one statement. A TEXT of - is read from standard input.

\b
byheart remember "This project uses pnpm, never npm" --tag tooling
"""
_RECALL = """Search by meaning and keyword, or list the newest.

\b
byheart recall "which package manager?"
byheart recall --kind decision --since 2026-01
"""
_REVISE = """Edit a memory. The old version stays in its history.

With nothing to change, or with a new text, it confirms that a stale memory holds.
"""
_RATE = "Say whether memories helped: --helpful or --no-helpful."
_STATUS = "Count the memories here, and name the project, store and search mode."

_WORDED: tuple[_Command[Any, Any], ...] = (
    _Command(operations.REMEMBER, display.remembered, _REMEMBER, _read_text),
    _Command(operations.RECALL, display.recalled, _RECALL),
    _Command(operations.SHOW, display.shown, "Print one memory, with its history and links."),
    _Command(operations.REVISE, display.revised, _REVISE),
    _Command(operations.RATE, display.rated, _RATE, _require_verdict),
    _Command(operations.STATUS, display.status, _STATUS),
    _Command(operations.REMEMBER_MANY, prepare=_read_items),
    _Command(operations.REVERT, display.revised),
    _Command(operations.WALK, display.walked),
    _Command(operations.ENTITIES, display.entities),
    _Command(operations.ALIAS, display.remembered),
    _Command(operations.PREFER, display.remembered),
    _Command(operations.PREFERENCES, display.preferences),
    _Command(operations.RECOMMEND_TOOLS, display.recommendations),
    _Command(operations.TIDY, display.tidied),
)
_PLAIN = set(operations.EXTRA) - {command.operation for command in _WORDED}
COMMANDS = (*_WORDED, *map(_Command, _PLAIN), forget)
