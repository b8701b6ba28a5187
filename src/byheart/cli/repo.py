"""Commands for a repository's memory folder."""

import click

from byheart.cli import context


@click.command()
def init() -> None:
    """Set this repository up for shared memory. It is safe to repeat.

    Writes .byheart.toml, the memory rules into AGENTS.md, and a pointer to them into CLAUDE.md.
    """
    from byheart.memory.repo_scope import setting_up

    for name, outcome in setting_up.init(context.caller().folder).items():
        click.echo(f"{outcome.capitalize():<10}{name}")
    click.echo('Commit these. To share a memory: byheart remember "..." --scope repo')


COMMANDS = (init,)
