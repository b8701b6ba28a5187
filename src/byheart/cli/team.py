"""Members of the team server."""

import click


@click.group()
def team() -> None:
    """Run a team server, and manage its members."""


COMMANDS = (team,)
