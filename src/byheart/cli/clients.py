"""Commands that connect clients, and find out why one is not connected."""

import sys
from typing import Any

import click
import msgspec

from byheart import dialects
from byheart.api.pipeline import logged_in
from byheart.cli import context
from byheart.model.client_names import TITLES


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TITLES)), metavar="[CLIENT]...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--here", is_flag=True, help="Write this repository's config, for all to commit.")
@click.option("--dry-run", is_flag=True, help="Show each change in full, and make none.")
@click.option("--remove", is_flag=True, help="Take out what setup added. Memories stay.")
@click.option(
    "--approve/--no-approve", default=True, help="Pre-approve the tools that cannot erase."
)
@click.option("--import", "bring", is_flag=True, help="Import the memory that other tools left.")
@click.option(
    "--remind/--no-remind", default=None, help="Remind the agent once, at the end, to save."
)
@click.option(
    "--outcomes/--no-outcomes", default=None, help="Record whether each tool call worked."
)
@click.option(
    "--dialect", type=click.Choice(dialects.NAMES), help="Stand in for this other memory server."
)
@click.option("--print-rules", is_flag=True, help="Only print the rules, for a web client.")
def setup(print_rules: bool, **options: Any) -> None:
    """Connect clients: the server, the rules and the hooks. Default: all that are installed.

    \b
    Clients: claude-code, claude-desktop, codex, cursor, vscode, gemini, opencode, devin
    """
    from byheart.cli import setting_up

    if print_rules:
        setting_up.print_rules(options["dialect"])
    elif not setting_up.run(setting_up.Request(**options)):
        sys.exit(1)


@click.command()
@context.json_option
def doctor(as_json: bool) -> None:
    """Name whatever keeps memory from working, with its fix. Exits with 1 if there is any."""
    from byheart.clients.doctor import Doctor
    from byheart.clients.known import Machine
    from byheart.features import health
    from byheart.remote import joining
    from byheart.repo import checkout

    core, caller = context.open_core(), context.caller()
    repo = checkout.find(caller.folder) if caller.folder else None
    clients = Doctor(Machine.current(), repo.root if repo else None, core.store.location)
    findings, server = health.examine(core, caller), ["team server"] * logged_in(core, caller)
    findings += [*(joining.examine(core) if server else ()), *clients.findings()]
    if as_json:
        click.echo(msgspec.json.encode({"clients": clients.examined, "findings": findings}))
    else:
        for subject in dict.fromkeys(["store", "search", *server, *clients.examined]):
            unknown = subject == "search" and findings and findings[0].check == "damaged-store"
            if not unknown and all(finding.subject != subject for finding in findings):
                click.echo(f"{click.style('ok', fg='green')}       {subject}")
        for finding in findings:
            text = f"{finding.subject}: {finding.problem}\n         Fix: {finding.fix}"
            click.echo(f"{click.style('problem', fg='red')}  {context.printable(text)}")
    sys.exit(1 if findings else 0)


@click.command()
@click.option("--client", metavar="NAME", help="The client whose event this is.")
@click.option("--dialect", metavar="NAME", help="The dialect whose tool names the agent has.")
@click.option("--remind", is_flag=True, help="Answer the end of a turn with a reminder, once.")
@click.option("--outcomes", is_flag=True, help="Record whether the tool call worked.")
@click.option("--home", help="As BYHEART_HOME, which a client may not pass on.")
@click.option("--models", help="As BYHEART_MODELS.")
@click.option("--search", help="As BYHEART_SEARCH.")
def hook(**options: Any) -> None:
    """Answer one hook call. The event arrives on standard input. It always exits with 0."""
    from byheart.clients.hook import main

    main([f"--{name}={value}" for name, value in options.items() if value])


COMMANDS = (setup, doctor, hook)
