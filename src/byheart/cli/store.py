"""Commands for the store as a whole: import, export, backups, the models and the index."""

import gc
import sys
from typing import TYPE_CHECKING, Any

import click

from byheart import features, settings
from byheart.api import operations
from byheart.cli import context, display
from byheart.model import arguments
from byheart.plural import count
from byheart.quoting import visible

if TYPE_CHECKING:  # imported at its first use
    import byheart.features.upkeep  # noqa: F401


@click.command("import")
@click.argument("path")
@click.option("--format", metavar="NAME", help="Such as csv, adr or mem0. Default: detected.")
@click.option("--scope", help="Put everything in this scope. Default: as the file says.")
@click.option("--project", help="Put project memories in this project.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--include-erased", is_flag=True, help="Bring back erased memories too.")
@context.json_option
def import_(path: str, **options: Any) -> None:
    """Add the memories of a file or a folder. Repeating it adds nothing.

    It reads byheart's exports, CSV, markdown, decision records, instruction files such as
    CLAUDE.md, and the stores of other memory servers. It names all that it skips, and exits with
    1 if any of that needs mending, after importing the rest.
    """
    gc.set_threshold(100_000)  # or the collector walks each batch many times, and frees nothing
    reply = context.run(operations.IMPORT, arguments.Import(path=settings.expand(path), **options))
    for item in () if context.wants_json() else [*reply.skipped, *reply.warnings]:
        click.echo(visible(f"{item.place}: {item.reason}"), err=True)
    context.report(reply, display.imported(reply))
    sys.exit(0 if all(item.harmless for item in reply.skipped) else 1)


@click.command(params=context.flags(arguments.Filters))
@click.option("--all", is_flag=True, expose_value=False, help="Everything. This is the default.")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "csv", "markdown"], case_sensitive=False),
    default="jsonl",
    help="Default: jsonl, the one that keeps everything.",
)
def export(format: str, **filters: Any) -> None:
    """Print memories: all of them, in every state, unless filtered.

    \b
    byheart export > memory.jsonl
    byheart export --format csv --kind decision > decisions.csv
    """
    from byheart.features.transfer import exporting

    with context.progress_bars(shown=not sys.stdout.isatty()) as progress:
        lines = context.api().run(operations.EXPORT, context.given(filters), progress=progress)
        sys.stdout.buffer.writelines(exporting.WRITERS[format](lines))
        sys.stdout.buffer.flush()


@click.command()
@click.argument("path", required=False)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@context.json_option
def backup(path: str | None, force: bool) -> None:
    """Copy the whole store to a file, even while agents write.

    PATH is a file, or a folder to put a dated file in. Default: `backups` in BYHEART_HOME.
    """
    reply = features.upkeep.backup(context.open_core(), path, force=force)
    context.report(reply, f"Backed up {count(reply.memories)} to {reply.path}")


@click.command()
@click.argument("path")
@context.json_option
def restore(path: str) -> None:
    """Replace the whole store with a backup. The present one is kept, so this can be undone."""
    reply = features.upkeep.restore(context.open_core(), settings.expand(path))
    context.report(reply, f"Restored {count(reply.memories)}.")


@click.group()
def models() -> None:
    """Fetch the search models, or choose another."""


@models.command()
def pull() -> None:
    """Download or repair the models now, and embed what is waiting."""
    core = context.open_core()
    for name in features.upkeep.pull_models(core):
        click.echo(f"{name} is ready.")
    with context.progress_bars() as progress:
        notes = features.upkeep.catch_up(core, progress)
    for note in notes:
        click.echo(note)


@models.command()
@click.argument("name")
@click.option("--url", help="An OpenAI-compatible endpoint. Your memories' text is sent to it.")
@click.option("--key-variable", help="The environment variable that holds the endpoint's key.")
@click.option("--query-prefix", help="Text to put before each query, if the model needs one.")
@click.option("--passage-prefix", help="Text to put before each memory, if the model needs one.")
def use(name: str, **options: str | None) -> None:
    """Choose the embedding model: a hub name, a folder, multilingual or default.

    \b
    byheart models use multilingual
    byheart models use nomic-embed-text --url http://localhost:11434/v1
    """
    click.echo(features.upkeep.use_model(context.open_core(), name, **options))


@click.command()
def reindex() -> None:
    """Rebuild the search index from the memories."""
    core = context.open_core()
    with context.progress_bars() as progress:
        features.upkeep.rebuild_index(core, progress)
        notes = features.upkeep.catch_up(core, progress)
    click.echo(" ".join(["The index is rebuilt.", *notes]))


COMMANDS = (import_, export, backup, restore, models, reindex)
