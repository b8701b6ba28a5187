"""Prints docs/reference.md, from the help of every command."""

from collections.abc import Iterator

import click

from byheart.cli.main import cli

HEAD = """\
# Reference

Every command, from its `--help`. An operation's flags are also its arguments as an MCP tool and as
a REST route: `--if-version` is `if_version`, and `--tag` is `tags`. To write this page again, run
`uv run scripts/reference.py > docs/reference.md`.
"""


def sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name, command in sorted(group.commands.items()):
        context = click.Context(command, parent, name, terminal_width=100, help_option_names=[])
        if isinstance(command, click.Group):
            yield from sections(command, context)
        elif not command.hidden:
            title = context.command_path.removeprefix("byheart ")
            yield f"## {title}\n\n```text\n{command.get_help(context)}\n```\n"


def page() -> str:
    return "\n".join([HEAD, *sections(cli, click.Context(cli, info_name="byheart"))])


if __name__ == "__main__":
    print(page(), end="")
