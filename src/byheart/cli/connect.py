"""Commands that connect clients, a repository and a team server, and that check them."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click
import msgspec

from byheart import dialects, features, remote
from byheart.api.pipeline import Api, logged_in
from byheart.cli import context, display, idle
from byheart.errors import ByheartError
from byheart.memory import machines
from byheart.model.client_names import TITLES
from byheart.plural import count
from byheart.quoting import label
from byheart.records import Machine

if TYPE_CHECKING:  # each is imported at its first use
    import byheart.features.health  # noqa: F401
    import byheart.features.repo_check  # noqa: F401
    import byheart.features.repo_setup  # noqa: F401
    import byheart.remote.joining  # noqa: F401
    import byheart.remote.login  # noqa: F401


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
    "--learn/--no-learn",
    "learning",
    default=None,
    help="Read this project's commits and past conversations. Default: ask.",
)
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
    from byheart.cli.setup import Request, run, show_rules

    if print_rules:
        show_rules(options["dialect"])
    elif not run(Request(**options)):
        sys.exit(1)


@click.command()
@context.json_option
def doctor() -> None:
    """Name whatever keeps memory from working, with its fix. Exits with 1 if there is any."""
    from byheart.clients.doctor import Doctor
    from byheart.features.history import learning

    core, caller = context.open_core(), context.caller()
    clients = Doctor(core, caller)
    findings, server = (
        features.health.examine(core, caller),
        ["team server"] * logged_in(core, caller),
    )
    findings += [*(remote.joining.examine(core) if server else ()), *clients.findings()]
    synced: list[Machine] = []
    learned = None
    if all(finding.check != "locked" for finding in findings):  # reads may wait for it too
        with suppress(ByheartError):  # it is among the findings
            synced = Api(core, caller).read(machines.listed)
            learned = Api(core, caller).read(learning.learned)
    if context.wants_json():
        reply = {"clients": clients.examined, "findings": findings}
        more = {name: part for name, part in (("machines", synced), ("history", learned)) if part}
        click.echo(msgspec.json.encode(reply | more))
    else:
        for subject in dict.fromkeys(["store", "search", *server, *clients.examined]):
            unknown = subject == "search" and findings and findings[0].check == "damaged-store"
            if not unknown and all(finding.subject != subject for finding in findings):
                click.echo(f"{click.style('ok', fg='green')}       {subject}")
        if learned:
            click.echo(f"history  {idle.sources(learned)}")
        for machine in synced:
            click.echo(f"sync     {display.machine(machine)}")
        for finding in findings:
            text = context.printable(f"{finding.subject}: {finding.problem}\nFix: {finding.fix}")
            click.echo(f"{click.style('problem', fg='red')}  {context.wrapped(text, 9)}")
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
    from byheart.clients.hook_process import main

    main([f"--{name}={value}" for name, value in options.items() if value])


@click.command()
@click.option(
    "--dialect", type=click.Choice(["memento"]), help="Do what that server's own init does."
)
@click.option("--undo", "--remove", is_flag=True, help="Take out what init added. Memories stay.")
def init(dialect: str | None, undo: bool) -> None:
    """Set this repository up for shared memory. It is safe to repeat.

    Writes .byheart.toml, the memory rules into AGENTS.md, and a pointer to them into CLAUDE.md.
    """
    folder = context.caller().folder
    if dialect and folder:
        from byheart.dialects.memento import setting_up as memento

        outcomes = memento.undo(folder) if undo else memento.init(folder)
    else:
        outcomes = features.repo_setup.undo(folder) if undo else features.repo_setup.init(folder)
    for name, outcome in outcomes.items():
        click.echo(f"{outcome.capitalize():<10}{label(name)}")
    if undo:
        changed = set(outcomes.values()) != {"unchanged"}
        click.echo("Commit these. Memory files stay." if changed else "There is nothing to undo.")
    elif dialect:
        click.echo(f"Commit these. To connect your clients: byheart setup --dialect {dialect}")
    else:
        click.echo('Commit these. To share a memory: byheart remember "..." --scope repo')


@click.command()
@context.json_option
def check() -> None:
    """Lint this repository's memory files, for CI and pre-commit.

    Prints broken entries, duplicate ids, dangling links, secrets and stale anchors as file:line,
    and exits with 1 if there are any.
    """
    checked = features.repo_check.check(context.caller().folder)
    context.report(checked, "\n".join(map(str, checked.problems)))
    if not context.wants_json():
        problems = count(len(checked.problems), "problem", "problems")
        summary = f"Checked {count(checked.memories)}: {problems}."
        click.echo(summary, err=bool(checked.problems))
    if checked.problems:
        sys.exit(1)


@click.command()
@click.argument("url")
@click.option(
    "--project",
    "projects",
    multiple=True,
    help="A repository's path or name, or * for all. Repeatable. Default: the current one.",
)
@click.option(
    "--private/--no-private", default=None, help="Keep new private memories on the server too."
)
def login(url: str, projects: tuple[str, ...], private: bool | None) -> None:
    """Use a team server for the scope team and for rooms, in this project.

    It asks for your key, or reads it from standard input. Other projects send the server nothing:
    run it again in each one that should use it.
    """
    core, url = context.open_core(), remote.login.check_url(url)
    before = remote.joining.present(core)
    key = _read_key(has_one=bool(before and before.url == url))
    made, read_only = remote.joining.log_in(core, context.caller(), url, key, projects, private)
    if before and before.url != url:
        click.echo(f"Logged out of {before.url}.")
    who = made.member + ", who may only read" * read_only
    click.echo(context.printable(f"Logged in to {url} as {who}.\n{_use(made)}"))


def _read_key(has_one: bool) -> str:
    """Never an argument, which other users and the shell's history would see."""
    if not sys.stdin.isatty():
        return context.read_input(2000).strip()
    prompt = "Key (Enter keeps the present one)" if has_one else "Key"
    default = "" if has_one else None
    return str(click.prompt(prompt, default, hide_input=True, show_default=False, err=True))


def _use(login: "remote.login.Login") -> str:
    private = "New ones go to the server, from those places" if login.private else "On this machine"
    places = ", ".join(remote.joining.places(login)) or "no project"
    return f"Used in: {places}\nPrivate memories: {private}"


@click.command()
@click.option("--project", "projects", multiple=True, help="Stop using it only there. Repeatable.")
def logout(projects: tuple[str, ...]) -> None:
    """Stop using the team server, and delete its key from this machine."""
    core = context.open_core()
    before, had_file = remote.joining.present(core), core.settings.login_path.exists()
    if left := remote.joining.log_out(core, context.caller(), projects):
        click.echo(context.printable(_use(left)))
    elif before:
        click.echo(
            f"Logged out of {before.url}. What you saved there stays, and the key works until "
            "it is revoked."
        )
    else:
        click.echo("Logged out." if had_file else "You are not logged in.")


COMMANDS = (setup, doctor, hook, init, check, login, logout)
