"""The operations as commands. Their flags come from their arguments."""

import re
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
from byheart.errors import ByheartError, InvalidInput
from byheart.model import arguments, parameters
from byheart.plural import count
from byheart.records import Remembered

_FOR_AGENTS = r" Use it [^.]{0,300}\."
_Given = dict[str, Any]
FIND_THE_ID = "`byheart list` shows the ids."


class OperationCommand(click.Command, Generic[A, R]):
    """An operation's command. `prepare` does to the given arguments what only a shell needs."""

    def __init__(
        self,
        operation: Operation[A, R],
        describe: Callable[[R], str] = display.outline,
        help: str = "",
        prepare: Callable[[_Given], None] = lambda given: None,
        *,
        hidden: bool = False,
    ) -> None:
        name = operation.name.replace("_", "-")
        help = help or re.sub(_FOR_AGENTS, "", operation.description)
        super().__init__(name, callback=self._run, help=help, hidden=hidden)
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
            context.project_option(flagged)
        return context.json_option(flagged).params

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True  # to say why there are any
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            words = " ".join(extra)
            ctx.fail(f"Too many arguments ({words}). Put a text of several words in quotes.")
        return extra

    def _run(self, **values: Any) -> None:
        project = None if self._takes_project else values.pop("project", None)
        self._prepare(given := context.given(values))
        try:
            reply = context.run(self.operation, given, project)
        except ByheartError as error:  # which names the operation as an agent calls it
            typed = click.get_current_context().command_path.partition(" ")[2]
            error.reword(lambda text: text.replace(f"`{self.operation.name}`", f"`{typed}`"))
            raise
        _finish(reply, self._describe(reply))


def _finish(reply: Any, text: str) -> None:
    if isinstance(reply, Remembered) and not context.wants_json():
        reply.note = display.advice(reply)
    context.report(reply, text)
    # JSON lists unknown ids under `missing`, as every surface does. A person gets an error.
    if (missing := getattr(reply, "missing", None)) and not context.wants_json():
        ids = context.printable(", ".join(missing))
        raise click.ClickException(f"There is no memory {ids}. {FIND_THE_ID}")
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
            matching.confirm = lambda number: click.confirm(
                f"Erase {count(number)} for good?", abort=True, err=True
            )
        reply = context.api().run(operations.FORGET_MATCHING, matching)
    _finish(reply, display.forgotten(reply, bool(erase)))


def _recall_flags(*without: str) -> list[click.Parameter]:
    return [flag for flag in context.flags(arguments.Recall) if flag.name not in without]


@click.command(params=_recall_flags("query"))
@click.argument("words", nargs=-1, required=True, metavar="QUERY...")
@context.json_option
def search(words: tuple[str, ...], **values: Any) -> None:
    """Find memories by meaning and keyword, the best first.

    \b
    byheart search which package manager
    byheart search "connection refused" --since 7d
    """
    reply = context.run(operations.RECALL, context.given(values) | {"query": " ".join(words)})
    context.report(reply, display.recalled(reply))


@click.command("list", params=_recall_flags("query", "explain", "limit"))
@click.option("--limit", "-n", default="20", metavar="N", help="Default 20, at most 100.")
@context.json_option
def list_memories(**values: Any) -> None:
    """List the newest memories, one a line.

    \b
    byheart list --kind decision --since 2026-01
    byheart list --stale
    """
    reply = context.run(operations.RECALL, given := context.given(values))
    context.report(reply, display.table(reply, filtered=given.keys() != {"limit"}))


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

_WORDED: tuple[OperationCommand[Any, Any], ...] = (
    OperationCommand(operations.REMEMBER, display.remembered, _REMEMBER, _read_text),
    OperationCommand(operations.RECALL, display.recalled, _RECALL),
    OperationCommand(
        operations.SHOW, display.shown, "Print one memory, with its history and links."
    ),
    OperationCommand(operations.REVISE, display.revised, _REVISE),
    OperationCommand(operations.RATE, display.rated, _RATE, _require_verdict),
    OperationCommand(operations.STATUS, display.status, _STATUS),
    OperationCommand(operations.REMEMBER_MANY, prepare=_read_items),
    OperationCommand(operations.REVERT, display.revised),
    OperationCommand(operations.WALK, display.walked),
    OperationCommand(operations.ENTITIES, display.entities),
    OperationCommand(operations.ALIAS, display.remembered),
    OperationCommand(operations.PREFER, display.remembered),
    OperationCommand(operations.PREFERENCES, display.preferences),
    OperationCommand(operations.RECOMMEND_TOOLS, display.recommendations),
    OperationCommand(operations.TIDY, display.tidied),
)
# `rooms`, `proposals` and `vault` list these now. Their former names still print what they did.
_UNLISTED = [*(op for op in operations.EXTRA if op.needs_team), operations.VAULT_LIST]
_PLAIN = [
    OperationCommand(operation, hidden=operation in _UNLISTED)
    for operation in set(operations.EXTRA) - {command.operation for command in _WORDED}
]
COMMANDS = (*_WORDED, *_PLAIN, forget, search, list_memories)
