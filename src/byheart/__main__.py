"""The `byheart` command."""

import os
import sys

from byheart.cli import masking


def main() -> None:
    # numpy's products here are small, and its default is a busy thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    masking.install(sys.argv[1:])
    # Clients wait for the server to start, so its usual forms skip loading the command line.
    if sys.argv[1:2] == ["serve"] and (options := _plain_options(sys.argv[2:])) is not None:
        from byheart import dialects
        from byheart.mcp.stdio import serve

        dialect, tools = options.get("dialect"), options.get("tools", "core")
        serve(lambda: dialects.catalogue(dialect, tools), options.get("project"))
    # So do hooks, at every prompt.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from byheart.clients import hook

        hook.main(sys.argv[2:])

    from byheart.cli.main import cli

    cli(prog_name="byheart", windows_expand_args=False)


def _plain_options(words: list[str]) -> dict[str, str] | None:
    """`--name value` pairs, or None if anything needs the real parser."""
    options = dict(zip(words[::2], words[1::2], strict=False))
    if 2 * len(options) != len(words) or options.keys() - {"--project", "--tools", "--dialect"}:
        return None
    return {name[2:]: value for name, value in options.items()}


if __name__ == "__main__":
    main()
