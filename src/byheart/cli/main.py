"""The command group."""

import sys
from typing import Any

import click

from byheart.cli import (
    clients,
    login,
    memories,
    models,
    repo,
    team,
    team_server,
    tending,
    transfer,
    ui,
)
from byheart.cli.context import printable
from byheart.errors import ByheartError
from byheart.model import secrets
from byheart.version import VERSION


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):  # Windows would pipe them in a legacy code page
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ByheartError as error:
            raise click.ClickException(printable(secrets.redact(str(error)))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="byheart %(version)s")
def cli() -> None:
    """Lasting memory for AI agents."""


@cli.command()
@click.option("--project", help="A repository's path or name. Default: the working directory.")
@click.option(
    "--tools",
    type=click.Choice(["core", "all"]),
    default="core",
    help="`all` adds links, tidying, preferences and tool outcomes to the seven tools.",
)
@click.option("--dialect", metavar="NAME", help="Offer another memory server's tools instead.")
def serve(project: str | None, tools: str | None, dialect: str | None) -> None:
    """Serve MCP over standard input and output."""
    from byheart import dialects
    from byheart.mcp import stdio

    stdio.serve(lambda: dialects.catalogue(dialect, tools or "core"), project)


for module in (memories, transfer, repo, clients, tending, models, ui, team, team_server, login):
    for command in module.COMMANDS:
        cli.add_command(command)
