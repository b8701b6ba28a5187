"""Connecting this machine to a team server."""

import sys
from typing import TYPE_CHECKING

import click

from byheart.cli import context

if TYPE_CHECKING:
    from byheart.remote.login import Login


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
    from byheart.remote import joining
    from byheart.remote.login import check_url

    core, url = context.open_core(), check_url(url)
    before = joining.present(core)
    key = _read_key(has_one=bool(before and before.url == url))
    made, read_only = joining.log_in(core, context.caller(), url, key, projects, private)
    if before and before.url != url:
        click.echo(f"Logged out of {before.url}.")
    who = made.member + ", who may only read" * read_only
    click.echo(context.printable(f"Logged in to {url} as {who}.\n{_use(made)}"))


def _read_key(has_one: bool) -> str:
    """Never an argument, which other users and the shell's history would see."""
    if not sys.stdin.isatty():
        return sys.stdin.buffer.read(2000).decode("utf-8-sig", "replace").strip()
    prompt = "Key (Enter keeps the present one)" if has_one else "Key"
    default = "" if has_one else None
    return str(click.prompt(prompt, default, hide_input=True, show_default=False, err=True))


def _use(login: "Login") -> str:
    from byheart.remote import joining

    private = "New ones go to the server, from those places" if login.private else "On this machine"
    return (
        f"Used in: {', '.join(joining.places(login)) or 'no project'}\nPrivate memories: {private}"
    )


@click.command()
@click.option("--project", "projects", multiple=True, help="Stop using it only there. Repeatable.")
def logout(projects: tuple[str, ...]) -> None:
    """Stop using the team server, and delete its key from this machine."""
    from byheart.remote import joining

    core = context.open_core()
    before, had_file = joining.present(core), core.settings.login_path.exists()
    if left := joining.log_out(core, context.caller(), projects):
        click.echo(context.printable(_use(left)))
    elif before:
        click.echo(
            f"Logged out of {before.url}. What you saved there stays, and the key works until "
            "it is revoked."
        )
    else:
        click.echo("Logged out." if had_file else "You are not logged in.")


COMMANDS = (login, logout)
