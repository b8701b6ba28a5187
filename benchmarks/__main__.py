"""The command line: runs sections and prints their tables as markdown."""

import os
import platform
import tempfile
from pathlib import Path
from typing import Any

import click

from benchmarks.client import ServerError
from benchmarks.options import Options
from benchmarks.sections import SECTIONS
from benchmarks.sets import MissingData, catalogue
from benchmarks.systems import SYSTEMS

FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--data", type=FOLDER, required=True, help="Holds locomo, longmemeval, knowl, xquad.")
@click.option(
    "--cache",
    type=FOLDER,
    default=Path.home() / ".cache" / "byheart-benchmarks",
    help="Keeps the peers, the models and the large store between runs.",
)
@click.option("--set", "sets", multiple=True, help="Only this set. Repeats.")
@click.option(
    "--system",
    "systems",
    multiple=True,
    type=click.Choice(list(SYSTEMS)),
    help="Only this system. Repeats.",
)
@click.option("--stores", type=click.IntRange(1), help="Only the first N stores of each set.")
@click.option("--every", type=click.IntRange(1), default=1, help="Only every Nth question.")
@click.option("--results", type=FOLDER, help="Write the hits of `quality` here, as JSON.")
@click.option("--reuse", is_flag=True, help="Take the others' hits from --results, where present.")
@click.option("--rounds", type=click.IntRange(20), default=200, help="Calls for each timing.")
@click.option("--size", type=click.IntRange(10_000), default=100_000, help="Of the large store.")
@click.option("--peer-python", help="The Python for new peer environments, as uv names one.")
def main(sections: tuple[str, ...], cache: Path, **given: Any) -> None:
    """Measures byheart and its peers over MCP. With no section named, all of them run."""
    known = catalogue(given["data"])
    if unknown := set(given["sets"]) - set(known):
        raise click.UsageError(f"No set {min(unknown)}. There are: {', '.join(known)}.")
    if given["reuse"] and not given["results"]:
        raise click.UsageError("--reuse needs --results.")

    cache.mkdir(parents=True, exist_ok=True)
    click.echo(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}.\n"
    )
    # Not in the system's temporary folder: that may be in memory, where a commit costs nothing.
    with tempfile.TemporaryDirectory(prefix="run-", dir=cache) as scratch:
        options = Options(cache=cache, scratch=Path(scratch), **given)
        try:
            for name in sections or SECTIONS:
                click.echo(f"## {name.capitalize()}\n")
                for block in SECTIONS[name](options):
                    click.echo(f"{block}\n")
        except (MissingData, ServerError) as error:
            raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
