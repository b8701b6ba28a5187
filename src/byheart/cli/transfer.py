"""Import and export."""

import sys
from typing import TYPE_CHECKING, Any

import click

from byheart import settings
from byheart.cli import context, display, flags
from byheart.memory import arguments, parameters

if TYPE_CHECKING:
    from byheart.memory.transfer.importing import Imported


@click.command("import")
@click.argument("path")
@click.option("--format", "format_name", type=click.Choice(["jsonl"]), help="Default: detected.")
@click.option("--scope", help="Put everything in this scope. Default: as the file says.")
@click.option("--project", help="Put project memories in this project.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@context.json_option
def import_(path: str, format_name: str | None, as_json: bool, **options: Any) -> None:
    """Add the memories of a file. Repeating it adds nothing.

    It exits with 1 if it had to skip anything, after importing the rest.
    """
    from byheart.memory.transfer.importing import import_file

    with context.progress_bars() as progress:
        reply = import_file(
            context.open_core(),
            context.caller(),
            settings.expand(path),
            progress=progress,
            **options,
        )
    if not as_json:
        for item in reply.skipped:
            click.echo(context.printable(f"{item.place}: {item.reason}"), err=True)
    context.report(reply, as_json, _summary)
    sys.exit(1 if reply.skipped else 0)


def _summary(reply: "Imported") -> str:
    counts = {
        "links": reply.links,
        "updated": reply.updated,
        "already known": reply.known,
        "skipped": len(reply.skipped),
    }
    parts = [f"{'Would import' if reply.dry_run else 'Imported'} {display.count(reply.imported)}"]
    return (
        ", ".join(parts + [f"{number:,} {name}" for name, number in counts.items() if number]) + "."
    )


@click.command(params=flags.derive(arguments.Selection))
@click.option("--all", is_flag=True, expose_value=False, help="Everything. This is the default.")
def export(**filters: Any) -> None:
    """Print memories as JSON Lines: all of them, in every state, unless filtered.

    \b
    byheart export > memory.jsonl
    """
    from byheart.interchange import jsonl
    from byheart.memory.transfer import exporting

    selection = parameters.parse(arguments.Selection, flags.given(filters))
    with context.progress_bars(shown=not sys.stdout.isatty()) as progress:
        lines = exporting.export(context.open_core(), context.caller(), selection, progress)
        sys.stdout.buffer.writelines(jsonl.write(lines))
        sys.stdout.buffer.flush()


COMMANDS = (import_, export)
