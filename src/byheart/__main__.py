"""The `byheart` command."""

import gc
import os
import sys


def main() -> None:
    # numpy's products here are small, and its default is a busy thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A start creates many objects and frees few, so collecting as usual only costs time.
    gc.set_threshold(20_000)
    command, words = sys.argv[1:2], sys.argv[2:]
    # Clients wait for the server and for every hook, so these skip loading the command line.
    if command == ["serve"] and (options := _plain_options(words)) is not None:
        _serve(**options)
    if command == ["hook"] and not {"-h", "--help"} & set(words):
        from byheart.clients import hook_process

        hook_process.main(words)
    if command in (["sync"], ["learn"]) and words in ([], ["--json"]):
        from byheart.cli import idle

        if idle.answer(command[0], as_json=bool(words)):
            return
    _mask_secrets()
    from byheart.cli.main import cli

    cli(prog_name="byheart", windows_expand_args=False)


def _serve(dialect: str | None = None, tools: str = "core", project: str | None = None) -> None:
    from byheart import dialects
    from byheart.clients import hook_server
    from byheart.errors import ByheartError
    from byheart.mcp import stdio

    if project:  # the other two are known words, or are refused below
        _mask_secrets()
    try:
        stdio.serve(dialects.catalogue(dialect, tools), project, hook_server.listen)
    except ByheartError as error:
        _mask_secrets()
        sys.exit(f"byheart: {error}")


def _mask_secrets() -> None:
    from byheart.cli import masking

    masking.install(sys.argv[1:])


def _plain_options(words: list[str]) -> dict[str, str] | None:
    """`--name value` pairs, or None if anything needs the real parser."""
    options = dict(zip(words[::2], words[1::2], strict=False))
    if 2 * len(options) != len(words) or options.keys() - {"--project", "--tools", "--dialect"}:
        return None
    return {name[2:]: value for name, value in options.items()}


if __name__ == "__main__":
    main()
