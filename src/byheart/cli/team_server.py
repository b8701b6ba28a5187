"""Running the team server, and its credentials."""

import click

COMMANDS: tuple[click.Command, ...] = ()
