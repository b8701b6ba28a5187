"""The operations beyond the seven, as commands."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
import msgspec
from msgspec import Struct

from byheart.api import operations
from byheart.api.pipeline import Operation
from byheart.cli import context, display, flags
from byheart.cli.context import printable
from byheart.errors import InvalidInput
from byheart.model import parameters
from byheart.quoting import label, visible

if TYPE_CHECKING:
    from byheart.features.entities import EntityGraph
    from byheart.features.outcomes import Recommendations
    from byheart.features.preferences import PreferenceList
    from byheart.features.tidy import Tidied
    from byheart.features.walk import Walked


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


def _run(operation: Operation[Any, Any], given: dict[str, Any]) -> Any:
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
        params=flags.derive(operation.arguments, positional),
        help=operation.description,
    )
    @context.json_option
    def command(as_json: bool, **values: Any) -> None:
        reply = _run(operation, flags.given(values))
        context.report(reply, as_json, lambda reply: printable(describe(reply)))
        if getattr(reply, "failed", 0):
            raise SystemExit(1)

    return command


COMMANDS = tuple(map(_command, operations.EXTRA))
