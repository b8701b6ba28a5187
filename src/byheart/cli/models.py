"""Commands for the models and the index."""

import click

from byheart.cli import context


@click.group()
def models() -> None:
    """Fetch the search models, or choose another."""


@models.command()
def pull() -> None:
    """Download or repair the models now, and embed what is waiting."""
    from byheart.features import upkeep

    core = context.open_core()
    for name in upkeep.pull_models(core):
        click.echo(f"{name} is ready.")
    with context.progress_bars() as progress:
        upkeep.embed_backlog(core, progress)


@models.command()
@click.argument("name")
@click.option("--url", help="An OpenAI-compatible endpoint. Your memories' text is sent to it.")
@click.option("--key-variable", help="The environment variable that holds the endpoint's key.")
def use(name: str, url: str | None, key_variable: str | None) -> None:
    """Choose the embedding model: a hub name, a folder, multilingual or default.

    \b
    byheart models use multilingual
    byheart models use nomic-embed-text --url http://localhost:11434/v1
    """
    from byheart.features import upkeep

    full_name = upkeep.use_model(context.open_core(), name, url, key_variable)
    click.echo(
        f"This store now uses {full_name}. A running server embeds the memories again in the "
        "background; `byheart models pull` does it now."
    )


@click.command()
def reindex() -> None:
    """Rebuild the search index from the memories."""
    from byheart.features import upkeep

    core = context.open_core()
    with context.progress_bars() as progress:
        upkeep.rebuild_index(core, progress)
        note = upkeep.embed_backlog(core, progress)
    click.echo(" ".join(filter(None, ["The index is rebuilt.", note])))


COMMANDS = (models, reindex)
