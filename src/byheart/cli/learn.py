"""`byheart learn`, and its part in `byheart setup`."""

import gc
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from byheart.api import operations
from byheart.cli import context, display, idle
from byheart.errors import ByheartError
from byheart.history_index.lines import AGENT, USER
from byheart.model.arguments import Learn
from byheart.model.client_names import TITLES
from byheart.plural import count
from byheart.quoting import label
from byheart.records import Episode
from byheart.repo import checkout as checkouts

if TYPE_CHECKING:
    from byheart.features.history.learning import Offer, Report

_PARAGRAPH = 240
_WHAT_NOW = "Agents now get such episodes when they matter, and `byheart search` finds them."


@click.command()
@click.option(
    "--off", is_flag=True, help="Stop learning this project, and delete what was derived."
)
@context.project_option
@context.json_option
def learn(off: bool, project: str | None) -> None:
    """Read this project's commits and past conversations, and keep up with them from now on.

    Recall and hooks then bring the decisions in them. Nothing leaves this machine.
    """
    reply = run(Learn(off=off, project=project))
    stopped = f"{label(reply.project)} is not learned any more, and its episodes are deleted."
    context.report(reply, stopped if off else described(reply))


def run(args: Learn) -> "Report":
    gc.set_threshold(100_000)  # or the collector walks each batch many times, and frees nothing
    return context.run(operations.LEARN, args)


def described(reply: "Report") -> str:
    if not reply.new:
        return idle.learned(reply)
    learned = f"Learned from {label(reply.project)}: {idle.sources(reply)}."
    parts = [context.wrapped(f"{learned} For example:" if reply.found else learned)]
    for episode in reply.found:
        parts.append(display.episode(replace(episode, text=_shortened(episode))))
    parts.append(context.wrapped(_WHAT_NOW))
    return "\n\n".join(parts)


def _shortened(episode: Episode) -> str:
    """A commit's first paragraphs, or how a conversation began and ended."""
    parts = episode.text.split("\n\n")[:3]
    if episode.source == "conversation":
        spoken = [line for line in episode.text.split("\n") if line.startswith((USER, AGENT))]
        parts = spoken[:1] + spoken[1:][-2:]
    return "\n".join(textwrap.shorten(part, _PARAGRAPH, placeholder=" …") for part in parts)


class InSetup:
    """Says what would be read, asks, and then reads it. An earlier answer stands."""

    def __init__(self, wanted: bool | None) -> None:
        from byheart.features.history import learning

        self._wanted, self._is_open, self._is_learned = wanted, False, False
        api = context.api()
        if not (checkout := checkouts.find(api.caller.folder or Path())):
            return
        try:
            earlier = api.read(learning.answer) if api.core.has_history() else None
            self._is_learned = bool(earlier)
            self._is_open = earlier is None or (bool(wanted) and not earlier)
            if self._is_open and wanted is not False:
                _show(learning.offer(checkout))
        except ByheartError as error:  # the rest of setup can do without
            self._is_open = False
            context.say(f"History is left out. {error}", err=True)

    def ask(self, *, assume_yes: bool) -> None:
        if self._is_open and self._wanted is None:
            with suppress(click.Abort):
                self._wanted = assume_yes or click.confirm("Learn from it?", default=True)

    def finish(self) -> None:
        if self._is_open and self._wanted:
            click.echo(f"\n{described(run(Learn()))}")
            return
        if self._is_open and self._wanted is False:
            run(Learn(off=True))  # so that the next setup does not ask again
        if not self._is_learned:
            click.echo("`byheart learn`, in a repository, reads its commits and conversations.")
        elif self._wanted is False:
            click.echo("This project is learned already. `byheart learn --off` stops that.")


def _show(offer: "Offer") -> None:
    click.secho(f"History to learn from, in {label(offer.project)}", bold=True)
    click.echo(f"  read   the messages of {count(offer.commits, 'commit', 'commits')}")
    for client, number in offer.conversations.items():
        counted = count(number, "conversation", "conversations")
        click.echo(f"  read   {counted} with {TITLES[client]}")
    context.say(
        "Later commits and conversations in it are read too. Secrets are masked, and it all stays "
        "on this machine. --no-learn declines, and `byheart learn --off` deletes it."
    )


COMMANDS = (learn,)
