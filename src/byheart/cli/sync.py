"""The command that shares memory between a user's machines."""

import sys
from contextlib import suppress
from typing import Any

import click
import msgspec

from byheart.api import operations
from byheart.cli import context, display
from byheart.errors import ModelError
from byheart.memory.core import Core
from byheart.model.arguments import Sync


@click.command()
@click.argument("folder", required=False, metavar="[DIR]")
@click.option("--key", help="The folder's key, or - to read it from standard input.")
@click.option("--show-key", is_flag=True, help="Only print the key.")
@click.option("--pair", metavar="PROJECT", help="Make this repository and that project one.")
@click.option("--drop", metavar="MACHINE", help="Remove a machine that is gone, with its files.")
@click.option("--off", is_flag=True, help="Stop syncing on this machine. Memories stay.")
@context.json_option
def sync(show_key: bool, **options: Any) -> None:
    """Keep your private memories the same on all your machines, through a shared folder.

    The first call names the folder, and prints a new key unless one is given. From then on a
    running server syncs by itself, and `byheart sync` does it now.

    \b
    byheart sync ~/Dropbox/byheart            on the first machine
    byheart sync ~/Dropbox/byheart --key -    on each other one
    """
    from byheart.features.sync import config

    api, args = context.api(), Sync(**options)
    if show_key:
        key = config.require(api.core.settings).key
        context.report({"key": key}, key)
        return
    if args.key == "-":
        hidden = sys.stdin.isatty() and click.prompt("Key", hide_input=True, err=True)
        args.key = hidden or context.read_input(2000)
    with context.progress_bars() as progress:
        reply = api.run(operations.SYNC, args, progress=progress)
    for line in reply.skipped:
        click.echo(context.printable(f"Skipped: {line}"), err=True)
    if context.wants_json():  # as bytes, or a key that was an argument would be masked
        click.echo(msgspec.json.encode(reply))
    else:
        context.report(reply, display.synced(reply, with_key=bool(args.folder and not args.key)))
    if reply.received:
        _embed(api.core)


def _embed(core: Core) -> None:
    from byheart.features import upkeep

    # Without a model, keywords find them meanwhile, and `doctor` names the backlog.
    if core.search.mode != "keyword":
        with suppress(ModelError), context.progress_bars() as progress:
            upkeep.embed_backlog(core, progress)


COMMANDS = (sync,)
