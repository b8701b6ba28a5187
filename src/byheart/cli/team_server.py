"""Running the team server, and its credentials."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from byheart.cli.context import json_option, open_core, printable, report
from byheart.cli.team import team
from byheart.errors import InvalidInput
from byheart.memory.core import Core

_PORT = 8765
_member_argument = click.argument("name", metavar="ORG/MEMBER")
_public_url_option = click.option(
    "--public-url",
    envvar="BYHEART_PUBLIC_URL",
    show_envvar=True,
    help="The URL by which clients reach the server, such as https://memory.example.com.",
)


@team.command()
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
        from byheart.web import serving

    serving.serve(**options)
    os._exit(0)  # every answered save is stored, and a model may still be loading


@team.command()
@_member_argument
@click.option("--read-only", is_flag=True, help="The key can recall, and not write.")
@json_option
def key(name: str, read_only: bool, as_json: bool) -> None:
    """Make another key for a member, and print it once."""
    from byheart.team import keys

    core, org, member = _member(name)
    reply = {
        "member": f"{org}/{member}",
        "key": keys.create(core, org, member, read_only=read_only),
    }
    report(reply, as_json, lambda reply: reply["key"])


@team.command("keys")
@_member_argument
@json_option
def list_keys(name: str, as_json: bool) -> None:
    """List a member's keys, and the clients that they connected."""
    from byheart.team import keys

    def line(key: keys.Key) -> str:
        rights = "read-only" if key.read_only else "read-write"
        return printable(f"{key.id}  {key.created_at[:10]}  {rights:10}  {key.client or 'key'}")

    reply = {"keys": keys.list_all(*_member(name))}
    report(reply, as_json, lambda reply: "\n".join(map(line, reply["keys"])) or "No keys.")


@team.command()
@_member_argument
@click.argument("id")
@json_option
def revoke(name: str, id: str, as_json: bool) -> None:
    """End a key or a connected client at once. ID comes from `team keys`, or is the key."""
    from byheart.team import keys

    reply = {"revoked": keys.revoke(*_member(name), id)}
    report(reply, as_json, lambda reply: f"Revoked {reply['revoked']}.")


@team.command()
@_member_argument
@_public_url_option
@json_option
def link(name: str, public_url: str | None, as_json: bool) -> None:
    """Print a one-time link at which a member sets their password."""
    with _team_extra():
        from byheart.team import passwords
        from byheart.web import origins

    url = origins.normalise(public_url or f"http://127.0.0.1:{_PORT}")
    core, org, member = _member(name)
    secret = passwords.create_link(core, org, member)
    reply = {"member": f"{org}/{member}", "link": f"{url}/password?token={secret}"}
    report(reply, as_json, lambda reply: reply["link"])


def _member(name: str) -> tuple[Core, str, str]:
    from byheart.team import members

    core = open_core()
    org, member = members.split(name)
    members.require(core, org, member)
    return core, org, member


@contextmanager
def _team_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InvalidInput(
            f"The team server needs {error.name}, which is missing.", "Install `byheart[team]`."
        ) from error


COMMANDS: tuple[click.Command, ...] = ()  # all are in the `team` group
