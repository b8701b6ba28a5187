"""The options of `byheart hook`. A parser's exit code 2 would block the user's prompt."""

_VALUES = ("--client", "--dialect", "--home", "--models", "--search")
_SWITCHES = ("--outcomes", "--remind")


def read_options(words: list[str]) -> dict[str, str]:
    options = {}
    rest = iter(words)
    for word in rest:
        if word == ";":  # cmd.exe passes on what other shells take for the next command
            break
        name, equals, value = word.partition("=")
        if name not in _VALUES + _SWITCHES:
            from byheart.errors import InvalidInput

            raise InvalidInput(f"`byheart hook` has no option {name!r}.", "Run `byheart setup`.")
        options[name] = value if equals or name in _SWITCHES else next(rest, "")
    return options
