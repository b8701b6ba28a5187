"""Connecting this machine to a team server."""

import click

COMMANDS: tuple[click.Command, ...] = ()
