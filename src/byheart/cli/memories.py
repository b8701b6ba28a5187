"""The seven operations as commands."""

import sys
from functools import partial
from typing import Any

import click
from msgspec.structs import asdict

from byheart.api import operations
from byheart.api.pipeline import A, Operation, R
from byheart.cli import context, display, flags
from byheart.cli.context import json_option, report
from byheart.model import arguments, parameters


def _run(operation: Operation[A, R], values: dict[str, Any], project: str | None = None) -> R:
    return context.api(project).run(operation, flags.given(values))


def _require_all_found(missing: list[str], as_json: bool) -> None:
    """JSON lists them under `missing`, as every surface does. A person gets an error."""
    if missing and not as_json:
        ids = context.printable(", ".join(missing))
        raise click.ClickException(f"There is no memory {ids}. `byheart recall` shows the ids.")


project_option = click.option(
    "--project", help="A repository's path or name. Default: the current one."
)


@click.command(params=flags.derive(arguments.Remember, ["text"]))
@json_option
def remember(as_json: bool, **values: Any) -> None:
    """Save one statement. A TEXT of - is read from standard input.

    \b
    byheart remember "This project uses pnpm, never npm" --tag tooling
    """
    if values["text"] == "-":
        values["text"] = (
            sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
        )
    report(_run(operations.REMEMBER, values), as_json, display.remembered)


@click.command(params=flags.derive(arguments.Recall, ["query"]))
@json_option
def recall(as_json: bool, **values: Any) -> None:
    """Search by meaning and keyword, or list the newest.

    \b
    byheart recall "which package manager?"
    byheart recall --kind decision --since 2026-01
    """
    report(_run(operations.RECALL, values), as_json, display.recalled)


@click.command(params=flags.derive(arguments.Show, ["id"]))
@project_option
@json_option
def show(as_json: bool, project: str | None, **values: Any) -> None:
    """Print one memory, with its history and links."""
    report(_run(operations.SHOW, values, project), as_json, display.shown)


@click.command(params=flags.derive(arguments.Revise, ["id"]))
@project_option
@json_option
def revise(as_json: bool, project: str | None, **values: Any) -> None:
    """Edit a memory. The old version stays in its history.

    With nothing to change, it confirms that a stale memory still holds.
    """
    report(_run(operations.REVISE, values, project), as_json, display.revised)


@click.command(
    params=[*flags.derive(arguments.Forget, ["ids"])[1:], *flags.derive(arguments.Filters)]
)
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every private memory, in every project.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before a bulk erase.")
@json_option
def forget(
    ids: tuple[str, ...],
    erase: bool | None,
    reason: str | None,
    everything: bool,
    yes: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Archive memories, or erase them. Give ids, filters or --all.

    Filters and --all change a repository's memory files only with --scope repo.

    \b
    byheart forget k3v9x2m7qa
    byheart forget --kind log --until 2025 --erase
    """
    chosen = flags.given(filters)
    project = chosen.pop("project", None) if ids else None
    if bool(ids) == bool(everything or chosen):
        raise click.UsageError("Give either ids, or filters or --all.")
    if ids:
        reply = _run(operations.FORGET, {"ids": ids, "erase": erase, "reason": reason}, project)
    else:
        matching = arguments.ForgetMatching(**asdict(parameters.parse(arguments.Filters, chosen)))
        matching.erase, matching.reason, matching.everything = bool(erase), reason, everything
        if erase and not yes:
            matching.confirm = lambda count: click.confirm(
                f"Erase {display.count(count)} for good?", abort=True, err=True
            )
        reply = context.api().run(operations.FORGET_MATCHING, matching)
    report(reply, as_json, partial(display.forgotten, erased=bool(erase)))
    _require_all_found(reply.missing, as_json)


@click.command(params=flags.derive(arguments.Rate, ["ids"]))
@project_option
@json_option
def rate(as_json: bool, project: str | None, **values: Any) -> None:
    """Say whether memories helped: --helpful or --no-helpful."""
    if values["helpful"] is None:
        raise click.UsageError("Add --helpful or --no-helpful.")
    reply = _run(operations.RATE, values, project)
    report(reply, as_json, display.rated)
    _require_all_found(reply.missing, as_json)


@click.command()
@project_option
@json_option
def status(as_json: bool, project: str | None) -> None:
    """Count the memories here, and name the project, store and search mode."""
    report(_run(operations.STATUS, {}, project), as_json, display.status)


COMMANDS = (remember, recall, show, revise, forget, rate, status)
