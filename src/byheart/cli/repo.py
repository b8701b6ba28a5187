"""Commands for a repository's memory folder."""

import click

from byheart.cli import context, display
from byheart.quoting import label


@click.command()
@click.option(
    "--dialect", type=click.Choice(["memento"]), help="Do what that server's own init does."
)
def init(dialect: str | None) -> None:
    """Set this repository up for shared memory. It is safe to repeat.

    Writes .byheart.toml, the memory rules into AGENTS.md, and a pointer to them into CLAUDE.md.
    """
    from byheart.dialects.memento import setting_up as memento
    from byheart.features import repo_setup

    folder = context.caller().folder
    outcomes = memento.init(folder) if dialect and folder else repo_setup.init(folder)
    for name, outcome in outcomes.items():
        click.echo(f"{outcome.capitalize():<10}{label(name)}")
    if dialect:
        click.echo(f"Commit these. To connect your clients: byheart setup --dialect {dialect}")
    else:
        click.echo('Commit these. To share a memory: byheart remember "..." --scope repo')


@click.command()
@context.json_option
def check(as_json: bool) -> None:
    """Lint this repository's memory files, for CI and pre-commit.

    Prints broken entries, duplicate ids, dangling links, secrets and stale anchors as file:line,
    and exits with 1 if there are any.
    """
    from byheart.features import repo_setup

    checked = repo_setup.check(context.caller().folder)
    context.report(checked, as_json, lambda _: "\n".join(map(str, checked.problems)))
    if not as_json:
        problems = display.count(len(checked.problems), "problem", "problems")
        summary = f"Checked {display.count(checked.memories)}: {problems}."
        click.echo(summary, err=bool(checked.problems))
    if checked.problems:
        click.get_current_context().exit(1)


COMMANDS = (init, check)
