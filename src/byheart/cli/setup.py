"""The conversation of `byheart setup`: show the plan, ask once, act, and check."""

import difflib
import json
import shutil
from pathlib import Path

import click
from msgspec import Struct

from byheart import dialects, settings
from byheart.api import operations
from byheart.cli import context, learn
from byheart.clients import config_files, known, launch, parts
from byheart.clients.config_files import Table
from byheart.clients.known import Client, Machine
from byheart.clients.plan import Change, Plan
from byheart.errors import ByheartError, ModelError
from byheart.features import upkeep
from byheart.features.repo_setup import root_of
from byheart.formats import discovery
from byheart.model import agent_rules, secrets
from byheart.model.arguments import Import
from byheart.model.client_names import TITLES
from byheart.plural import count
from byheart.quoting import visible
from byheart.repo import checkout


class Request(Struct, kw_only=True):
    """One run, with the command's arguments."""

    names: tuple[str, ...]
    yes: bool
    here: bool
    dry_run: bool
    remove: bool
    approve: bool
    bring: bool
    learning: bool | None
    remind: bool | None
    outcomes: bool | None
    dialect: str | None


def run(request: Request) -> bool:
    """False if anything was left undone."""
    machine, home = Machine.current(), settings.load().home
    repo = root_of(context.caller().folder) if request.here else None
    clients = [
        client
        for client in known.clients(machine, repo)
        if (client.name in request.names if request.names else request.remove or client.installed())
    ]
    extras = {"--remind": request.remind, "--outcomes": request.outcomes}
    options = parts.Options(
        launch=launch.SHARED if repo else launch.personal(home),
        system=machine.system,
        repo=repo,
        approve=request.approve,
        dialect=request.dialect,
        extras={flag: wanted for flag, wanted in extras.items() if wanted is not None},
    )

    def planned() -> Plan:
        return Plan(home, options, clients, removing=request.remove)

    plan = planned()
    _show(plan, clients, request, machine.home)
    sources = [] if request.remove else _list_imports(machine.home, request.bring)
    learning = None if request.remove else learn.InSetup(request.learning)
    changes = any(plan.by_client.values())
    # What Memento's own `init` writes belongs to the team, so removal leaves it.
    protocol = repo if request.dialect == "memento" and not request.remove else None
    if protocol:
        from byheart.dialects.memento import setting_up as memento

        if missing := memento.missing(protocol):
            click.echo(f"{click.style('Memento', bold=True)}\n  write  {', '.join(missing)}")
            changes = True
    if request.dry_run:
        click.echo("Nothing was changed.")
        return not plan.problems
    if changes and not request.yes:
        request.bring = _ask(bool(sources) and not request.bring) or request.bring
        plan = planned()  # a running client may have written its config meanwhile
    if learning:
        learning.ask(assume_yes=request.yes)
    if not request.remove and not repo and launch.cached():
        launch.keep(home)
        click.echo(f"This byheart runs from a cache, so clients use a copy in {home / 'runtime'}.")
    plan.apply()
    if protocol:
        memento.init(protocol)
    if changes:
        click.echo(f"Done. Backups are in {plan.receipts.folder}.")
    if request.remove:
        click.echo(f"Your memories stay in {home}." if changes else "There is nothing to remove.")
        return not plan.problems
    complete = _finish(options.launch, sources if request.bring else [])
    _advise([c for c in clients if c.name not in plan.problems], options, not clients)
    if learning:
        learning.finish()
    return complete and not plan.problems


def _show(plan: Plan, clients: list[Client], request: Request, home: Path) -> None:
    for client in clients:
        title, changes = TITLES[client.name], plan.by_client.get(client.name)
        if problem := plan.problems.get(client.name):
            click.secho(context.printable(f"{title} is left alone: {problem}"), fg="red", err=True)
        elif changes:
            click.secho(title, bold=True)
        elif not request.remove:
            state = "is up to date" if client.servers else "reads no config from a repository"
            click.echo(f"{title} {state}.")
        for change in changes or ():
            verb = "create" if change.before is None else "edit" if change.after else "delete"
            path = change.path
            short = "~" / path.relative_to(home) if path.is_relative_to(home) else path
            click.echo(f"  {verb:<7}{short}: {', '.join(dict.fromkeys(change.what))}")
            if request.dry_run:
                click.echo(context.printable(_difference(change)))
    approvals = (c for changes in plan.by_client.values() for c in changes if "approvals" in c.what)
    if not request.remove and any(approvals):
        context.say(
            f"Approvals let {', '.join(parts.harmless(request.dialect))} run without a prompt; "
            "none of them can erase. --no-approve leaves them out."
        )


def _difference(change: Change) -> str:
    old, new = (
        config_files.decode(change.path, d).splitlines() for d in (change.before, change.after)
    )
    lines = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
    return secrets.redact("\n".join(f"    {line[:400]}" for line in lines if line[0] != "@"))


def _list_imports(home: Path, wanted: bool) -> list[tuple[Path, str]]:
    repo = checkout.find(Path.cwd())
    # Agents read their instruction files anyway, and those hold byheart's own rules.
    sources = [
        s for s in discovery.find(home, repo.root if repo else None) if s[1] != "instructions"
    ]
    if sources:
        click.secho("Memory to import" + ("" if wanted else ", with --import"), bold=True)
    for path, name in sources:
        click.echo(visible(f"  {path} ({name})"))
    return sources


def _ask(may_import: bool) -> bool:
    """Returns whether to import too. A refusal ends the command."""
    answers = "[Y]es, yes and [i]mport, [n]o" if may_import else "[Y/n]"
    try:
        answer = click.prompt(f"Go ahead? {answers}", "y", show_default=False).strip().lower()
    except click.Abort:
        raise click.ClickException("Nothing was changed. --yes goes ahead unasked.") from None
    if answer not in ("y", "yes", "i", "import"):
        raise click.ClickException("Nothing was changed.")
    return answer.startswith("i")


def _finish(how: launch.Launch, sources: list[tuple[Path, str]]) -> bool:
    core = context.open_core()
    if core.settings.search != "keyword":
        try:
            upkeep.pull_models(core)
            click.echo("The search models are ready.")
        except ModelError as error:
            click.secho(f"Search goes by keywords until the models are there. {error}", err=True)
    imported = [_import(path, name) for path, name in sources]
    command = how.command
    if how == launch.SHARED:
        command = (found,) if (found := shutil.which("byheart")) else launch.running()
        if not found:
            click.secho(
                "This config needs `byheart` on the PATH, and it is not on yours.", err=True
            )
    launch.save_and_recall(command, core.settings.models, core.search.in_effect()[0])
    line = launch.join([*command, "serve"], Machine.current().system)
    context.say(f"Saved and recalled a memory, in a scratch store, through: {line}")
    return all(imported)


def _import(path: Path, name: str) -> bool:
    try:
        reply = context.run(operations.IMPORT, Import(path=path, format=name))
    except ByheartError as error:
        click.echo(context.printable(str(error)), err=True)
        return False
    for item in reply.skipped:
        click.echo(visible(f"Skipped {item.place}: {item.reason}"), err=True)
    for warning in reply.warnings:
        click.echo(visible(f"{warning.place}: {warning.reason}"), err=True)
    click.echo(context.printable(f"Imported {count(reply.imported)} from {path}."))
    return not reply.skipped


def _advise(clients: list[Client], options: parts.Options, none_found: bool) -> None:
    how, option = options.launch, ["--dialect", options.dialect] if options.dialect else []
    if none_found:
        entry: Table = {"command": how.command[0], "args": [*how.command[1:], "serve", *option]}
        entry |= {"env": how.variables} if how.variables else {}
        servers = {dialects.tools(options.dialect).server: entry}
        click.echo("No client was found. Paste this into the MCP settings of yours:")
        click.echo(json.dumps({"mcpServers": servers}, indent=2, ensure_ascii=False))
    for client in clients:
        if client.advice:
            context.say(client.advice)
    fileless = [TITLES[c.name] for c in clients if c.servers and not c.rules]
    context.say(
        f"For {', '.join([*fileless, 'Claude on the web'])} and ChatGPT, `byheart setup "
        f"{' '.join([*option, '--print-rules'])}` gives the rules to paste, and says where."
    )
    if clients:
        click.echo("Restart your clients. `byheart doctor` checks them at any time.")
    if how != launch.SHARED and not shutil.which("byheart"):
        command = launch.join(how.command, options.system)
        context.say(f"`byheart` is not on your PATH, so type `{command}` in its place.")


def show_rules(dialect: str | None) -> None:
    click.echo(agent_rules.long(dialects.tools(dialect)))
    places = [*agent_rules.WEB_PLACES.values(), "Cursor: Settings > Rules > User Rules"]
    click.echo("Paste the text above into:" + "".join(f"\n  {place}" for place in places), err=True)
