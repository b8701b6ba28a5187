"""Members of the team server, and the vault."""

import re
from typing import TYPE_CHECKING, Any

import click

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.cli import context
from byheart.cli.context import json_option, printable, report
from byheart.errors import InvalidInput
from byheart.quoting import visible

if TYPE_CHECKING:
    from byheart.memory.core import Core
    from byheart.model.caller import Caller
    from byheart.team.members import Member, Removed

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


@click.group()
def team() -> None:
    """Run a team server, and manage its members."""


@team.command()
@click.argument("name", metavar="ORG/MEMBER")
@click.option("--admin", is_flag=True, help="They decide on any proposal of the organisation.")
@click.option("--read-only", is_flag=True, help="The key cannot write, nor can a new member.")
@click.option("--returning", is_flag=True, help="A removed member gets their private memory back.")
@json_option
def add(name: str, admin: bool, read_only: bool, returning: bool, as_json: bool) -> None:
    """Create a member, and print a key once. A present member gets a further key."""
    from byheart.team import keys, members

    core, (org, member) = context.open_core(), members.split(name)
    members.add(core, org, member, admin=admin, read_only=read_only, returning=returning)
    reply = {
        "member": f"{org}/{member}",
        "key": keys.create(core, org, member, read_only=read_only),
    }
    report(reply, as_json, "The key of {member}, shown only this once:\n{key}".format_map)


@team.command("list")
@click.argument("org", required=False)
@click.option("--removed", is_flag=True, help="Also those who have left.")
@json_option
def list_members(org: str | None, removed: bool, as_json: bool) -> None:
    """List the members of every organisation, or of one."""
    from byheart.team import members

    core = context.open_core()
    found = members.list_all(core, org and _operator(core, org).org, removed=removed)
    report({"members": found}, as_json, lambda _: "\n".join(map(_member, found)) or "No members.")


def _member(member: "Member") -> str:
    marks = {"admin": member.admin, "read-only": member.read_only, "removed": member.removed_at}
    return "  ".join([f"{member.org}/{member.member}", *(mark for mark in marks if marks[mark])])


@team.command()
@click.argument("name", metavar="ORG/MEMBER")
@click.argument("switch", type=click.Choice(["on", "off"]))
def admin(name: str, switch: str) -> None:
    """Make a member an admin, or end that."""
    from byheart.team import members

    members.set_admin(context.open_core(), *members.split(name), switch == "on")
    click.echo(f"{name} is {'an' if switch == 'on' else 'not an'} admin.")


@team.command()
@click.argument("name", metavar="ORG/MEMBER")
@click.option("--erase-private", is_flag=True, help="Erase their private memories, unread.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before erasing.")
@json_option
def remove(name: str, erase_private: bool, yes: bool, as_json: bool) -> None:
    """End a member's keys, grants, invites and seats. What they shared stays."""
    from byheart.team import members

    org, member = members.split(name)
    if erase_private and not yes:
        click.confirm(
            f"Erase the private memories of {org}/{member} for good?", abort=True, err=True
        )
    removed = members.remove(context.open_core(), org, member, erase_private=erase_private)
    report(removed, as_json, _removed)


def _removed(reply: "Removed") -> str:
    rooms = f"pass to {reply.heir}" if reply.heir else "are archived until there is an admin"
    private = "were erased" if reply.erased else "stay, unread; --erase-private erases them"
    lines = [f"Removed {reply.member}.", f"Their private memories {private}."]
    return "\n".join(lines + [f"Their rooms {rooms}."] * bool(reply.rooms))


def _operator(core: "Core", org: str) -> "Caller":
    from byheart.team import members

    return members.operator(core, org.strip().lower())


@team.command()
@click.argument("org")
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@json_option
def memory(org: str, switch: str | None, as_json: bool) -> None:
    """Turn an organisation's memory off or on, or say which it is. The data stays."""
    from byheart.team import members

    core = context.open_core()
    operator = _operator(core, org)
    if switch:
        members.turn_memory(core, operator, switch == "on")
    state = "on" if members.memory_is_on(core, operator.org) else "off"
    report(
        {"org": operator.org, "memory": state}, as_json, "Memory is {memory} for {org}.".format_map
    )


@team.command("quota")
@click.argument("org")
@click.argument("size", required=False)
@json_option
def show_quota(org: str, size: str | None, as_json: bool) -> None:
    """Show an organisation's storage, or set its quota to a SIZE such as 500MB, or none."""
    from byheart.access import quota

    core = context.open_core()
    operator = _operator(core, org)
    if size is not None:
        quota.set_limit(core.store, operator, _bytes(size))
    usage = quota.usage(core.store, operator)
    limit = "no limit" if usage.quota is None else f"a quota of {usage.quota:,}"
    report(usage, as_json, lambda _: f"{usage.used:,} bytes used, with {limit}.")


def _bytes(size: str) -> int | None:
    if size.lower() == "none":
        return None
    if not (found := re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]?)b?", size.strip().lower())):
        raise InvalidInput("That is not a size.", "Give one such as 500MB or 2GB, or none.")
    return round(float(found[1]) * _UNITS[found[2]])


@team.command("audit")
@click.argument("org")
@click.option("--limit", type=click.IntRange(1, 10**6), default=100, help="Default 100.")
@click.option("--before", type=click.IntRange(1, 2**62), help="Only events before this number.")
@json_option
def show_audit(org: str, limit: int, before: int | None, as_json: bool) -> None:
    """List who did what, newest first. It holds no memory's text."""
    from byheart.access import audit

    core = context.open_core()
    events = audit.list_all(core.store, _operator(core, org), limit=limit, before=before)
    lines = (
        f"{e.seq}  {e.at[:19]}Z  {e.actor or '(server)'}  {e.action}  {e.subject}" for e in events
    )
    report({"events": events}, as_json, lambda _: "\n".join(map(visible, lines)))


@click.group("vault")
def vault_group() -> None:
    """Note where secrets are kept, so that an agent can find them. Never give a value."""


_member_option = click.option(
    "--member", metavar="ORG/MEMBER", help="On a team server's machine: that member's vault."
)


def _vault_of(member: str | None) -> Api:
    from byheart.team import members

    core = context.open_core()
    return Api(core, members.require(core, *members.split(member)) if member else context.caller())


@vault_group.command("add")
@click.argument("alias")
@click.argument("location")
@click.option("--context", help="What it is for.")
@click.option("--concept", "concepts", multiple=True, help="A word to find it by. Repeatable.")
@_member_option
@json_option
def add_secret(member: str | None, as_json: bool, **given: Any) -> None:
    """Note a secret's LOCATION under an ALIAS.

    \b
    byheart vault add stripe-live env:STRIPE_KEY --context "Payments in production"
    """

    secret = _vault_of(member).run(operations.VAULT_ADD, given)
    report(secret, as_json, lambda _: printable(f"Added {secret.alias}."))


@vault_group.command("list")
@_member_option
@json_option
def list_secrets(member: str | None, as_json: bool) -> None:
    """List the aliases, and where each secret is kept."""
    from byheart.team import vault

    found = _vault_of(member).read(vault.list_all)
    lines = "\n".join(f"{s.alias}  {s.location}  {s.context}".strip() for s in found)
    report(vault.Vault(found), as_json, lambda _: printable(lines) or "The vault is empty.")


@vault_group.command("remove")
@click.argument("alias")
@_member_option
@json_option
def remove_secret(alias: str, member: str | None, as_json: bool) -> None:
    """Remove an alias. The secret itself stays where it is."""

    _vault_of(member).run(operations.VAULT_REMOVE, {"alias": alias})
    report({"removed": alias}, as_json, lambda _: printable(f"Removed {alias}."))


COMMANDS = (team, vault_group)
