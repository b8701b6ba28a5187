"""`byheart why`."""

import string
import sys
from typing import TYPE_CHECKING

import click

from byheart import times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.cli import context, display
from byheart.model.arguments import Rate
from byheart.plural import count
from byheart.quoting import label, visible

if TYPE_CHECKING:
    from byheart.clients.why import Delivery, Sent

_KEYS = "123456789" + string.ascii_lowercase.replace("q", "")
_NOTHING = "Hooks have sent nothing here in the last two weeks. `byheart doctor` checks them."


@click.command()
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, help="Events. Default: 10.")
@context.project_option
@context.json_option
def why(limit: int, project: str | None) -> None:
    """Show what hooks sent lately in this project, when and why.

    In a terminal, one key then says that a memory did not help.
    """
    from byheart.clients.why import recent

    api = Api(context.open_core(), context.caller(project), counts_as_use=False)
    reply = recent(api, limit)
    if context.wants_json() or not reply.sent:
        return context.report(reply, context.wrapped(_NOTHING))
    ids = dict.fromkeys(m.id for d in reply.sent for m in d.memories if m.is_memory)
    asks = sys.stdin.isatty() and sys.stdout.isatty()
    keys = dict(zip(ids, _KEYS if asks else "", strict=False))
    if reply.more:
        click.secho(f"For earlier ones, add --limit {limit * 3}\n", dim=True)
    earlier: list[Delivery] = []
    for delivery in reversed(reply.sent):
        click.echo(_described(delivery, earlier, keys))
        earlier.append(delivery)
    if any(m.kind == "episode" for d in reply.sent for m in d.memories):
        click.secho("If an episode (ep-...) is wrong: byheart forget ID", dim=True)
    if keys:
        _ask(api, {key: id for id, key in keys.items()})
    elif ids:
        click.secho("If one did not help: byheart rate ID --no-helpful", dim=True)
    return None


def _described(delivery: "Delivery", earlier: list["Delivery"], keys: dict[str, str]) -> str:
    reader = f"a subagent of {delivery.client}" if delivery.subagent else delivery.client
    head = f"{times.minute(delivery.at)}  {visible(reader)}  {visible(delivery.event)}"
    lines = [_line(sent, keys.get(sent.id)) for sent in delivery.memories]
    # Most briefings repeat the one before.
    same = [other for other in earlier if other.memories == delivery.memories]
    if same and len(lines) > 2:
        lines = [f"    The same {count(len(lines))} as at {times.minute(same[0].at)}."]
    note = "    A note with no memory, such as the suggestion to save something."
    return "\n".join([click.style(head, bold=True), *(lines or [note]), ""])


def _line(sent: "Sent", key: str | None) -> str:
    rated = f", rated unhelpful {count(sent.unhelpful, 'time', 'times')}"
    reason = click.style(visible(sent.reason) + (rated if sent.unhelpful else ""), dim=True)
    text = visible(" ".join((sent.text or "(It can no longer be read.)").split()))
    text = display.cut(text, context.columns() - 6)
    start = f"[{key}] " if key else "    "
    return f"{start}{click.style(label(sent.id), fg='cyan')}  {reason}\n      {text}"


def _ask(api: Api, ids: dict[str, str]) -> None:
    click.echo("Press the key of one that did not help, or Enter to leave. ", nl=False)
    id = ids.get(click.getchar())
    click.echo()
    if id:
        click.echo(display.rated(api.run(operations.RATE, Rate(ids=[id], helpful=False))))


COMMANDS = (why,)
