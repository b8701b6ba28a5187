"""What a shell command runs, and which lines of its output say what went wrong."""

import re
import shlex
from collections.abc import Iterator

_LONGEST_COMMAND = 4000
_MOST_COMMANDS = 5
_ASSIGNMENT = re.compile(r"\w+=.*", re.DOTALL)
_PROGRAM = re.compile(r"[a-zA-Z][\w.+-]*")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")
# These only prepare the shell, or run the command that follows them.
_PREPARING = frozenset(("cd", "pushd", "popd", "export", "source", "set", "echo", "for", "done"))
_PREFIXES = frozenset(("sudo", "env", "time", "nohup", "exec", "if", "then", "do", "timeout"))
_RUNNERS = ("npx", "bunx", "uvx", "uv run", "poetry run", "pnpm exec", "bundle exec", "python -m")
# What follows these is part of the name, as in `npm run build`.
_GROUPS = frozenset(("run", "compose"))
_FLAGS_WITH_VALUES = frozenset(("-C", "-c", "--prefix", "--filter", "-n", "-f"))

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FRAME = re.compile(r'\s+at \S|\s*File ".*", line \d|Traceback \(most recent|goroutine \d|\s+/\S')
_ALARM = re.compile(
    r"(?i:error|exception|\b(?:fail|fatal|panic|cannot|can't|could not|couldn't|unable|denied"
    r"|refused|rejected|invalid|unknown|undefined|unexpected|missing|no such|not found|timed out"
    r"|err!))|^\S+:\d+(?::\d+)?: \w"
)
_STATUS = re.compile(r"(?i)(?:\bexit (?:code|status):?|\] Error) \d+\.?$")
_FOLDERS = re.compile(r"(?<![^\s'\"(])(?:[\w:.@~-]*[/\\]){2,}")
_POSITION = re.compile(r"(?<=\w)(?::\d+:\d+|\(\d+,\d+\))")
_LINES, _LINE = 6, 300


def commands(script: str) -> list[list[str]]:
    """The words of each command in a script, from its program on. Of a pipeline, the first."""
    found = []
    for words in _split(script.partition("<<")[0][:_LONGEST_COMMAND]):
        while words and _is_prefix(words[0]):
            del words[0]
        if not words or words[0] in _PREPARING:
            continue
        words[0] = re.sub(r"(?<=^python)[\d.]+$|\.exe$", "", words[0].rpartition("/")[2])
        if words[0] in ("bash", "sh", "zsh") and words[1:2] in (["-c"], ["-lc"]):
            found += commands(" ".join(words[2:3]))
            continue
        for runner in map(str.split, _RUNNERS):
            if words[: len(runner)] == runner:
                words = words[len(runner) :]
        if words and _PROGRAM.fullmatch(words[0]):
            found.append(words)
    return found[:_MOST_COMMANDS]


def name(words: list[str]) -> str:
    """A command as people speak of it: `git push`, `npm run build`, `pytest`."""
    named, rest = words[:1], iter(words[1:])
    for word in rest:
        if word in _FLAGS_WITH_VALUES:
            next(rest, None)
        elif not word.startswith("-"):
            if not _SUBCOMMAND.fullmatch(word):
                break
            named.append(word)
            if word not in _GROUPS:
                break
    return " ".join(named)


def _is_prefix(word: str) -> bool:
    return word in _PREFIXES or word.rstrip("sm").isdigit() or bool(_ASSIGNMENT.fullmatch(word))


def _split(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words, piped = list[str](), False
    try:
        for word in lexer:
            if word.strip(";&|()\n"):
                words.append(word)
                continue
            if not piped:
                yield words
            words, piped = [], word == "|"
    except ValueError:  # a quotation is left open, as before a here-document
        pass
    if not piped:
        yield words


def error_lines(output: str, *, failed: bool = False) -> list[str]:
    """Without stack frames, folders and exit codes. If it `failed`, the last lines will do."""
    lines = list(dict.fromkeys(_messages(output)))
    found = [line for line in lines if _ALARM.search(line)]
    if failed and not found:
        found = lines[-_LINES // 2 :]
    # A compiler's first error is the cause, and a test runner sums up at the end.
    return found if len(found) <= _LINES else found[: _LINES // 2] + found[-_LINES // 2 :]


def _messages(output: str) -> Iterator[str]:
    in_frame = False
    for line in _COLOUR.sub("", output).splitlines():
        # Python shows a frame's code on the lines below it.
        in_frame = bool(_FRAME.match(line)) or (in_frame and line.startswith("    "))
        if not in_frame and not _STATUS.search(line[-_LINE:]):
            line = _POSITION.sub("", _FOLDERS.sub("", line.strip()[: 2 * _LINE]))
            if re.search(r"[^\W\d_]{2}", line):
                yield line[:_LINE]
