"""Import, export, backup and restore."""

import gc
import sys
from typing import TYPE_CHECKING, Any

import click

from byheart import settings
from byheart.api import operations
from byheart.cli import context, display, flags
from byheart.model import arguments
from byheart.quoting import visible

if TYPE_CHECKING:
    from byheart.features.transfer.references import Imported


@click.command("import")
@click.argument("path")
@click.option("--format", metavar="NAME", help="Such as csv, adr or mem0. Default: detected.")
@click.option("--scope", help="Put everything in this scope. Default: as the file says.")
@click.option("--project", help="Put project memories in this project.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@context.json_option
def import_(path: str, as_json: bool, **options: Any) -> None:
    """Add the memories of a file or a folder. Repeating it adds nothing.

    It reads byheart's exports, CSV, markdown, decision records, instruction files such as
    CLAUDE.md, and the stores of other memory servers. It names all that it skips, and exits with
    1 if any of that needs mending, after importing the rest.
    """

    gc.set_threshold(100_000)  # or the collector walks each batch many times, and frees nothing
    with context.progress_bars() as progress:
        given = arguments.Import(path=settings.expand(path), **options)
        reply = context.api().run(operations.IMPORT, given, progress=progress)
    if not as_json:
        for item in reply.skipped:
            click.echo(visible(f"{item.place}: {item.reason}"), err=True)
    context.report(reply, as_json, _summary)
    sys.exit(0 if all(item.harmless for item in reply.skipped) else 1)


def _summary(reply: "Imported") -> str:
    counts = {
        "link" if reply.links == 1 else "links": reply.links,
        "updated": reply.updated,
        "already known": reply.known,
        "skipped": len(reply.skipped),
    }
    parts = [f"{'Would import' if reply.dry_run else 'Imported'} {display.count(reply.imported)}"]
    parts[0] += f" from {reply.format}"
    return (
        ", ".join(parts + [f"{number:,} {name}" for name, number in counts.items() if number]) + "."
    )


@click.command(params=flags.derive(arguments.Filters))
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
    from byheart.features.transfer import markdown
    from byheart.formats import jsonl, spreadsheet

    write = {"jsonl": jsonl.write, "csv": spreadsheet.write, "markdown": markdown.write}[format]
    with context.progress_bars(shown=not sys.stdout.isatty()) as progress:
        lines = context.api().run(operations.EXPORT, flags.given(filters), progress=progress)
        sys.stdout.buffer.writelines(write(lines))
        sys.stdout.buffer.flush()


@click.command()
@click.argument("path", required=False)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@context.json_option
def backup(path: str | None, force: bool, as_json: bool) -> None:
    """Copy the whole store to a file, even while agents write.

    PATH is a file, or a folder to put a dated file in. Default: `backups` in BYHEART_HOME.
    """
    from byheart.features import upkeep

    reply = upkeep.backup(context.open_core(), path, force=force)
    context.report(reply, as_json, lambda r: f"Backed up {display.count(r.memories)} to {r.path}")


@click.command()
@click.argument("path")
@context.json_option
def restore(path: str, as_json: bool) -> None:
    """Replace the whole store with a backup. The present one is kept, so this can be undone."""
    from byheart.features import upkeep

    reply = upkeep.restore(context.open_core(), settings.expand(path))
    context.report(reply, as_json, lambda r: f"Restored {display.count(r.memories)}.")


COMMANDS = (import_, export, backup, restore)
