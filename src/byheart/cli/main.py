"""The command group, and the two commands that run until they are stopped."""

import sys
import threading
from typing import Any

import click

from byheart.cli import connect, context, help, learn, memories, rooms, store, sync, team, why
from byheart.cli.context import printable, wrapped
from byheart.errors import ByheartError
from byheart.model import secrets
from byheart.model.caller import local_caller
from byheart.version import VERSION

_FIND_THE_ID = "Use `recall` to find the right id."
_EPILOG = (
    "`byheart COMMAND --help` lists a command's options. The first four characters of an id are "
    "usually enough. For shell completion, see docs/setup.md."
)


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):  # Windows would pipe them in a legacy code page
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **options)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        help.list_by_job(self, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ByheartError as error:
            message = secrets.redact(str(error)).replace(_FIND_THE_ID, memories.FIND_THE_ID)
            raise click.ClickException(wrapped(printable(message), len("Error: "))) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EPILOG
)
@click.version_option(VERSION, message="byheart %(version)s")
def cli() -> None:
    """Lasting memory for AI agents. To begin, run `byheart setup`."""


@cli.command()
@click.option("--project", help="A repository's path or name. Default: the working directory.")
@click.option(
    "--tools",
    type=click.Choice(["core", "all"]),
    default="core",
    help="`all` adds links, tidying, preferences and tool outcomes to the seven tools.",
)
@click.option("--dialect", metavar="NAME", help="Offer another memory server's tools instead.")
def serve(project: str | None, tools: str, dialect: str | None) -> None:
    """Serve MCP over standard input and output."""
    from byheart import dialects
    from byheart.clients import hook_server
    from byheart.mcp import stdio

    stdio.serve(dialects.catalogue(dialect, tools), project, hook_server.listen)


@cli.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(port: int, no_browser: bool) -> None:
    """Open the dashboard, to see what your agents remember and put it right.

    It listens on this machine only. The first line of output is the address that signs you in.
    """
    import webbrowser

    from byheart.web.dashboard import Dashboard

    dashboard = Dashboard(context.open_core("background"), local_caller("dashboard"), port)
    click.echo(dashboard.url)
    click.secho("Press Ctrl+C to stop.", dim=True, err=True)
    if not no_browser:  # opening can last as long as the browser does
        threading.Thread(target=webbrowser.open, args=[dashboard.url], daemon=True).start()
    dashboard.work_in_background()
    dashboard.serve()


for module in (memories, learn, rooms, store, sync, connect, team, why):
    for command in module.COMMANDS:
        cli.add_command(command)
        if isinstance(command, click.Group):
            help.keep_summaries_whole(command)
