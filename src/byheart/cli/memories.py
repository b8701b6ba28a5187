"""The seven operations as commands."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click
import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from byheart.api import operations
from byheart.api.pipeline import A, Operation, R
from byheart.cli import context, display
from byheart.cli.context import json_option, printable, report
from byheart.errors import InvalidInput
from byheart.model import arguments, parameters
from byheart.quoting import label, visible

if TYPE_CHECKING:
    from byheart.features.entities import EntityGraph
    from byheart.features.outcomes import Recommendations
    from byheart.features.preferences import PreferenceList
    from byheart.features.tidy import Tidied
    from byheart.features.walk import Walked


def _run(operation: Operation[A, R], values: dict[str, Any], project: str | None = None) -> R:
    return context.api(project).run(operation, context.given(values))


def _require_all_found(missing: list[str], as_json: bool) -> None:
    """JSON lists them under `missing`, as every surface does. A person gets an error."""
    if missing and not as_json:
        ids = context.printable(", ".join(missing))
        raise click.ClickException(f"There is no memory {ids}. `byheart recall` shows the ids.")


project_option = click.option(
    "--project", help="A repository's path or name. Default: the current one."
)


@click.command(params=context.derive(arguments.Remember, ["text"]))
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


@click.command(params=context.derive(arguments.Recall, ["query"]))
@json_option
def recall(as_json: bool, **values: Any) -> None:
    """Search by meaning and keyword, or list the newest.

    \b
    byheart recall "which package manager?"
    byheart recall --kind decision --since 2026-01
    """
    report(_run(operations.RECALL, values), as_json, display.recalled)


@click.command(params=context.derive(arguments.Show, ["id"]))
@project_option
@json_option
def show(as_json: bool, project: str | None, **values: Any) -> None:
    """Print one memory, with its history and links."""
    report(_run(operations.SHOW, values, project), as_json, display.shown)


@click.command(params=context.derive(arguments.Revise, ["id"]))
@project_option
@json_option
def revise(as_json: bool, project: str | None, **values: Any) -> None:
    """Edit a memory. The old version stays in its history.

    With nothing to change, it confirms that a stale memory still holds.
    """
    report(_run(operations.REVISE, values, project), as_json, display.revised)


@click.command(
    params=[*context.derive(arguments.Forget, ["ids"])[1:], *context.derive(arguments.Filters)]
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
    chosen = context.given(filters)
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


@click.command(params=context.derive(arguments.Rate, ["ids"]))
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


def _outline(reply: Any) -> str:
    import yaml

    return yaml.safe_dump(msgspec.to_builtins(reply), allow_unicode=True, sort_keys=False).strip()


def _walked(reply: "Walked") -> str:
    lines = []
    for node in reply.nodes:
        link = (node.via.source, node.via.type, node.via.target) if node.via else ()
        via = f"[{' '.join(map(label, link))}] " if link else ""
        text = " ".join(node.memory.text.split())[:100]
        lines.append(
            f"{'  ' * node.depth}{label(node.memory.id)}  {via}{text}  ({node.links_in} in, "
            f"{node.links_out} out)"
        )
    return "\n".join(
        lines + ["There is more: raise --limit, or narrow the walk."] * reply.truncated
    )


def _entities(reply: "EntityGraph") -> str:
    entities = [
        f"{visible(e.name)}  ({label(e.type)}; in {display.listed(e.memories)})"
        for e in reply.entities
    ]
    relations = [visible(f"{r.source} --{r.relation}--> {r.target}") for r in reply.relations]
    return "\n".join([*entities, "", *relations]).strip() or "No entity matches."


def _preferences(reply: "PreferenceList") -> str:
    lines = (
        f"{label(p.key)} = {visible(p.value)}  ({'stated' if p.stated else 'learned'}; "
        f"{display.listed(p.sources)})"
        for p in reply.preferences
    )
    return "\n".join(lines) or "No preferences yet."


def _recommendations(reply: "Recommendations") -> str:
    lines = (
        f"{t.score:.2f}  {visible(t.tool)}  {t.success_rate:.0%} of {t.tries} "
        f"{'similar' if t.similar else 'other'} tasks"
        for t in reply.tools
    )
    return "\n".join(lines) or "No outcomes are recorded yet."


def _tidied(reply: "Tidied") -> str:
    lines = [f"{display.count(reply.memories)} in the scope {reply.scope}.", *reply.insights]
    for name, total in reply.found.items():
        if total:
            lines.append(f"\n{name.replace('_', ' ').capitalize()}: {total:,}")
        for finding in getattr(reply, name):
            for number, memory in enumerate(finding.memories):
                text = " ".join(memory.text.split())
                lines.append(f"{'    ' if number else '  - '}{label(memory.id)}  {text}")
            lines += [f"    Draft: {finding.draft}"] * bool(finding.draft)
    if reply.restored:
        lines.append(f"\nRestored {display.count(reply.restored)}.")
    if reply.run:
        lines.append(
            f"\nMerged {display.count(reply.merged)}. To undo: byheart tidy --undo {reply.run}"
        )
    return "\n".join(lines)


_DISPLAYS: dict[str, Callable[[Any], str]] = {
    "revert": display.revised,
    "walk": _walked,
    "entities": _entities,
    "alias": display.remembered,
    "prefer": display.remembered,
    "preferences": _preferences,
    "recommend_tools": _recommendations,
    "tidy": _tidied,
}


def _run_extra(operation: Operation[Any, Any], given: dict[str, Any]) -> Any:
    if given.get("items") == "-":
        try:
            given["items"] = msgspec.json.decode(
                sys.stdin.buffer.read().removeprefix(b"\xef\xbb\xbf")
            )
        except (ValueError, RecursionError) as error:
            raise InvalidInput("Standard input is not JSON.", "Send a list of objects.") from error
    with context.progress_bars() as progress:
        return context.api().run(operation, given, progress=progress)


def _command(operation: Operation[Any, Any]) -> click.Command:
    arguments: type[Struct] = operation.arguments
    described = parameters.describe(arguments).values()
    positional = [
        p.name for p in described if (p.required and p.type != "boolean") or p.name == "query"
    ]
    describe = _DISPLAYS.get(operation.name, _outline)

    @click.command(
        operation.name.replace("_", "-"),
        params=context.derive(operation.arguments, positional),
        help=operation.description,
    )
    @context.json_option
    def command(as_json: bool, **values: Any) -> None:
        reply = _run_extra(operation, context.given(values))
        context.report(reply, as_json, lambda reply: printable(describe(reply)))
        if getattr(reply, "failed", 0):
            raise SystemExit(1)

    return command


COMMANDS = (remember, recall, show, revise, forget, rate, status, *map(_command, operations.EXTRA))
