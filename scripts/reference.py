"""Prints docs/reference.md, from the help of every command."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from byheart.cli import help
from byheart.cli.main import cli

HEAD = """\
# Reference

Every command, in the order of `byheart --help`. An operation's flags are also its arguments as an
MCP tool and as a REST route: `--if-version` is `if_version`, and `--tag` is `tags`. The options
in a command's first line are explained once, [at the end](#shared-options).
"""
WIDTH = 100
Option = tuple[str, str]
"""Its flags, and its help."""


def commands(parent: click.Context, names: Iterable[str]) -> Iterator[click.Context]:
    assert isinstance(parent.command, click.Group)
    for name in names:
        command = parent.command.commands[name]
        context = click.Context(command, parent, name, help_option_names=[])
        if isinstance(command, click.Group):
            yield from commands(context, sorted(command.commands))
        elif not command.hidden:
            yield context


def options(context: click.Context) -> list[Option]:
    flags = (param for param in context.command.params if isinstance(param, click.Option))
    return [record for flag in flags if (record := flag.get_help_record(context))]


def shared_options(contexts: list[click.Context]) -> dict[str, Option]:
    """By its first flag, the commonest meaning of each option that three commands or more have."""
    shared: dict[str, Option] = {}
    for option, uses in Counter(o for c in contexts for o in options(c)).most_common():
        if uses >= 3:
            shared.setdefault(option[0].split()[0].rstrip(","), option)
    return shared


def section(context: click.Context, shared: dict[str, Option]) -> str:
    text, taken = click.HelpFormatter(width=WIDTH), options(context)
    _, *arguments = context.command.collect_usage_pieces(context)  # the first is [OPTIONS]
    flags = [f"[{flag}]" for flag, option in shared.items() if option in taken]
    usage = " ".join([context.command_path, *arguments, *flags])
    text.write(textwrap.fill(usage, WIDTH, subsequent_indent="    ", break_on_hyphens=False) + "\n")
    context.command.format_help_text(context, text)
    if own := [option for option in taken if option not in shared.values()]:
        text.write_paragraph()
        with text.indentation():
            text.write_dl(own)
    return block(context.command_path.removeprefix("byheart "), text)


def block(title: str, text: click.HelpFormatter) -> str:
    return f"## {title}\n\n```text\n{text.getvalue()}```\n"


def page() -> str:
    placed = [name for job in help.SECTIONS.values() for name in job]
    names = dict.fromkeys([*placed, *sorted(cli.commands)])
    contexts = list(commands(click.Context(cli, info_name="byheart"), names))
    shared, text = shared_options(contexts), click.HelpFormatter(width=WIDTH)
    text.write_dl(sorted(shared.values()))
    sections = (section(context, shared) for context in contexts)
    return "\n".join([HEAD, *sections, block("Shared options", text)])


if __name__ == "__main__":
    print(page(), end="")
