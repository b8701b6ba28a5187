"""Commands for a team server's operator, and the vault."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from byheart import team, times
from byheart.access import audit, quota
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.cli import context
from byheart.cli.context import json_option, open_core, printable, report
from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.quoting import visible

if TYPE_CHECKING:  # each is imported at its first use
    import byheart.team.keys  # noqa: F401
    import byheart.team.members  # noqa: F401
    import byheart.team.vault  # noqa: F401

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}

_PORT = 8765
_member_argument = click.argument("name", metavar="ORG/MEMBER")
_public_url_option = click.option(
    "--public-url",
    envvar="BYHEART_PUBLIC_URL",
    show_envvar=True,
    help="The URL by which clients reach the server, such as https://memory.example.com.",
)


@click.group("team")
def team_group() -> None:
    """Run a team server, and manage its members."""


@team_group.command()
@_member_argument
@click.option("--admin", is_flag=True, help="They decide on any proposal of the organisation.")
@click.option("--read-only", is_flag=True, help="The key cannot write, nor can a new member.")
@click.option("--returning", is_flag=True, help="A removed member gets their private memory back.")
@json_option
def add(name: str, admin: bool, read_only: bool, returning: bool) -> None:
    """Create a member, and print a key once. A present member gets a further key."""
    core, (org, member) = open_core(), team.members.split(name)
    team.members.add(core, org, member, admin=admin, read_only=read_only, returning=returning)
    key = team.keys.create(core, org, member, read_only=read_only)
    text = f"The key of {org}/{member}, shown only this once:\n{key}"
    report({"member": f"{org}/{member}", "key": key}, text)


@team_group.command("list")
@click.argument("org", required=False)
@click.option("--removed", is_flag=True, help="Also those who have left.")
@json_option
def list_members(org: str | None, removed: bool) -> None:
    """List the members of every organisation, or of one."""
    core = open_core()
    found = team.members.list_all(
        core, org and team.members.operator(core, org).org, removed=removed
    )
    report({"members": found}, "\n".join(map(_member, found)) or "No members.")


def _member(member: "team.members.Member") -> str:
    marks = {"admin": member.admin, "read-only": member.read_only, "removed": member.removed_at}
    return "  ".join([f"{member.org}/{member.member}", *(mark for mark in marks if marks[mark])])


@team_group.command()
@_member_argument
@click.argument("switch", type=click.Choice(["on", "off"]))
def admin(name: str, switch: str) -> None:
    """Make a member an admin, or end that."""
    team.members.set_admin(open_core(), *team.members.split(name), switch == "on")
    click.echo(f"{name} is {'an' if switch == 'on' else 'not an'} admin.")


@team_group.command()
@_member_argument
@click.option("--erase-private", is_flag=True, help="Erase their private memories, unread.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before erasing.")
@json_option
def remove(name: str, erase_private: bool, yes: bool) -> None:
    """End a member's keys, grants, invites and room memberships. What they shared stays."""
    org, member = team.members.split(name)
    if erase_private and not yes:
        click.confirm(
            f"Erase the private memories of {org}/{member} for good?", abort=True, err=True
        )
    removed = team.members.remove(open_core(), org, member, erase_private=erase_private)
    report(removed, _removed(removed))


def _removed(reply: "team.members.Removed") -> str:
    rooms = f"pass to {reply.heir}" if reply.heir else "are archived until there is an admin"
    private = "were erased" if reply.erased else "stay, unread; --erase-private erases them"
    lines = [f"Removed {reply.member}.", f"Their private memories {private}."]
    return "\n".join(lines + [f"Their rooms {rooms}."] * bool(reply.rooms))


def _operator(org: str) -> tuple[Core, Caller]:
    core = open_core()
    return core, team.members.operator(core, org)


@team_group.command()
@click.argument("org")
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@json_option
def memory(org: str, switch: str | None) -> None:
    """Turn an organisation's memory off or on, or say which it is. The data stays."""
    core, operator = _operator(org)
    if switch:
        team.members.turn_memory(core, operator, switch == "on")
    state = "on" if team.members.memory_is_on(core, operator.org) else "off"
    report({"org": operator.org, "memory": state}, f"Memory is {state} for {operator.org}.")


@team_group.command("quota")
@click.argument("org")
@click.argument("size", required=False)
@json_option
def show_quota(org: str, size: str | None) -> None:
    """Show an organisation's storage, or set its quota to a SIZE such as 500MB, or none."""
    core, operator = _operator(org)
    if size is not None:
        quota.set_limit(core.store, operator, _bytes(size))
    usage = quota.usage(core.store, operator)
    limit = "no limit" if usage.quota is None else f"a quota of {usage.quota:,}"
    report(usage, f"{usage.used:,} bytes used, with {limit}.")


def _bytes(size: str) -> int | None:
    if size.lower() == "none":
        return None
    if not (found := re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]?)b?", size.strip().lower())):
        raise InvalidInput("That is not a size.", "Give one such as 500MB or 2GB, or none.")
    return round(float(found[1]) * _UNITS[found[2]])


@team_group.command("audit")
@click.argument("org")
@click.option("--limit", type=click.IntRange(1, 10**6), default=100, help="Default 100.")
@click.option("--before", type=click.IntRange(1, 2**62), help="Only events before this number.")
@json_option
def show_audit(org: str, limit: int, before: int | None) -> None:
    """List who did what, newest first. It holds no memory's text."""
    core, operator = _operator(org)
    events = audit.list_all(core.store, operator, limit=limit, before=before)
    lines = (
        f"{e.seq}  {times.minute(e.at)}  {e.actor or '(server)'}  {e.action}  {e.about}"
        for e in events
    )
    report({"events": events}, "\n".join(map(visible, lines)))


@team_group.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=_PORT, help=f"Default {_PORT}; 0 picks one."
)
@click.option("--workers", type=click.IntRange(1), default=1, help="Processes. Default 1.")
@_public_url_option
@click.option(
    "--rate-limit",
    type=click.IntRange(0),
    default=1200,
    help="Requests a minute, for each member and process. Default 1200; 0 is no limit.",
)
def serve(**options: Any) -> None:
    """Serve MCP, REST and the dashboard over HTTP, to members only."""
    with _team_extra():
        from byheart.web import app

    app.serve(**options)
    os._exit(0)  # every answered save is stored, and a model may still be loading


@team_group.command("key")
@_member_argument
@click.option("--read-only", is_flag=True, help="The key can recall, and not write.")
@click.option("--name", "purpose", help="What it is for, such as laptop or CI.")
@json_option
def add_key(name: str, read_only: bool, purpose: str | None) -> None:
    """Make another key for a member, and print it once."""
    core, org, member = _existing(name)
    key = team.keys.create(core, org, member, read_only=read_only, name=purpose)
    report({"member": f"{org}/{member}", "key": key}, key)


@team_group.command("keys")
@_member_argument
@json_option
def list_keys(name: str) -> None:
    """List a member's keys, and the clients that they connected."""

    def line(key: "team.keys.Key") -> str:
        rights = "read-only" if key.read_only else "read-write"
        made = times.day(key.created_at)
        used = f"last used {times.minute(key.used_at)}" if key.used_at else "no use recorded"
        return printable(
            f"{key.id}  {made}  {rights:10}  {key.client or key.name or 'key'}  {used}"
        )

    found = team.keys.list_all(*_existing(name))
    report({"keys": found}, "\n".join(map(line, found)) or "No keys.")


@team_group.command()
@_member_argument
@click.argument("id")
@json_option
def revoke(name: str, id: str) -> None:
    """End a key or a connected client at once. ID comes from `team keys`, or is the key."""
    revoked = team.keys.revoke(*_existing(name), id)
    report({"revoked": revoked}, f"Revoked {revoked}.")


@team_group.command()
@_member_argument
@_public_url_option
@json_option
def link(name: str, public_url: str | None) -> None:
    """Print a one-time link at which a member sets their password."""
    with _team_extra():
        from byheart.team import passwords
        from byheart.web import site

    url = site.normalise_url(public_url or f"http://127.0.0.1:{_PORT}")
    core, org, member = _existing(name)
    link = f"{url}/password?token={passwords.create_link(core, org, member)}"
    report({"member": f"{org}/{member}", "link": link}, link)


def _existing(name: str) -> tuple[Core, str, str]:
    core = open_core()
    org, member = team.members.split(name)
    team.members.require(core, org, member)
    return core, org, member


@contextmanager
def _team_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InvalidInput(
            f"The team server needs {error.name}, which is missing.", "Install `byheart[team]`."
        ) from error


@click.group("vault")
def vault_group() -> None:
    """Note where secrets are kept, so that an agent can find them. Never give a value."""


_member_option = click.option(
    "--member", metavar="ORG/MEMBER", help="On a team server's machine: that member's vault."
)


def _vault_of(member: str | None) -> Api:
    core = open_core()
    return Api(
        core,
        team.members.require(core, *team.members.split(member)) if member else context.caller(),
    )


@vault_group.command("add")
@click.argument("alias")
@click.argument("location")
@click.option("--context", help="What it is for.")
@click.option("--concept", "concepts", multiple=True, help="A word to find it by. Repeatable.")
@_member_option
@json_option
def add_secret(member: str | None, **given: Any) -> None:
    """Note a secret's LOCATION under an ALIAS.

    \b
    byheart vault add stripe-live env:STRIPE_KEY --context "Payments in production"
    """
    secret = _vault_of(member).run(operations.VAULT_ADD, given)
    report(secret, printable(f"Added {secret.alias}."))


@vault_group.command("list")
@_member_option
@json_option
def list_secrets(member: str | None) -> None:
    """List the aliases, and where each secret is kept."""
    found = _vault_of(member).read(team.vault.list_all)
    lines = "\n".join(f"{s.alias}  {s.location}  {s.context}".strip() for s in found)
    report(team.vault.Vault(found), printable(lines) or "The vault is empty.")


@vault_group.command("remove")
@click.argument("alias")
@_member_option
@json_option
def remove_secret(alias: str, member: str | None) -> None:
    """Remove an alias. The secret itself stays where it is."""
    _vault_of(member).run(operations.VAULT_REMOVE, {"alias": alias})
    report({"removed": alias}, printable(f"Removed {alias}."))


COMMANDS = (team_group, vault_group)
