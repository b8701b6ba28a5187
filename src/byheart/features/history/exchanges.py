"""What is kept of a conversation: each prompt with what came of it, and an episode's text.

An episode has a line for each thing kept, which starts with a word that says what it is.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from msgspec import Struct

from byheart.features.history import wording
from byheart.formats.transcripts.steps import Step, Transcript
from byheart.history_index.lines import AGENT, ERROR, FAILED, LEFT, USER, WORKED, clip
from byheart.model import agent_rules, ids, prompts, secrets, shell
from byheart.model.rows import DECIDES, DESCRIBES, StoredEpisode

_PROMPT, _ANSWER, _COMMAND, _ERROR, _PLAN = 1500, 1800, 200, 600, 400
# A last answer that is shorter than this leans on what the agent said before it.
_SELF_CONTAINED = 120
_FIRST_LINES, _LAST_LINES, _LONGEST_LINE = 8, 12, 2000
_MOST_FILES, _MOST_FIXES, _MOST_STEPS = 30, 6, 3
_FEWEST_ASKED, _FEWEST_ANSWERED = 3, 10

_CODE = re.compile(r"(?ms)^[ \t]*```[^\n`]*\n(.*?)(?:^[ \t]*```[ \t]*$|\Z)")
_PATH = re.compile(r"(?<![\w./-])[\w.-]{1,80}(?:/[\w.-]{1,80}){0,12}\.[A-Za-z]\w{0,7}\b")
# They look and change nothing, so they neither fail in a way worth knowing nor mend anything.
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|sed|awk|wc|pwd|which|diff|test|tree|stat|nl|sleep|byheart"
    r"|git (?:status|diff|log|show|grep|branch|blame|ls-files|rev-parse))\b(?!-)"
)


class Exchange(Struct, gc=False):
    """A prompt, and all that the agent did before the next."""

    id: str
    """That of an episode which starts here."""
    position: int
    at: int
    ended: int
    prompt: str
    answer: str = ""
    actions: list[Step] = []
    """Commands, edits and plans."""


def read(steps: Iterable[Step], transcript: Transcript) -> Iterator[Exchange]:
    exchange, said, closing = None, list[str](), 0
    for step in steps:
        if step.kind == "prompt":
            prompt = _kept(_typed(step.text), _PROMPT)
            if exchange and (prompt or _is_aside(step.text)):
                yield _answered(exchange, said, closing)
                exchange = None
            if not prompt:
                continue
            # A forked conversation repeats its start, with the same ids.
            id = ids.of_episode(step.id or transcript.id, step.at or step.position, prompt)
            at = step.at or transcript.modified
            exchange, said, closing = Exchange(id, step.position, at, at, prompt), [], 0
        elif exchange and step.kind != "unknown":
            exchange.ended = max(exchange.ended, step.at)
            if step.kind != "answer":
                said, closing = said[-2:], 0
                if step.kind != "tool":
                    step.output = _both_ends(step.output)
                    exchange.actions.append(step)
            elif step.text.strip():
                said.append(step.text)
                closing += 1
    if exchange:
        yield _answered(exchange, said, closing)


def _typed(prompt: str) -> str:
    """Some clients do not mark what a hook or an MCP prompt of byheart's has added."""
    text = prompts.typed(prompt)
    if added := re.search(agent_rules.OWN_WORDING, text):
        return text[: text.rfind("\n", 0, added.start()) + 1]
    return text


def _is_aside(prompt: str) -> bool:
    """Whether the agent now answers a slash command or byheart, and no longer the person."""
    is_own = not prompt.startswith("<") and re.search(agent_rules.OWN_WORDING, prompt)
    return bool(is_own) or "<command-name>" in prompt


def _both_ends(output: str) -> str:
    """A compiler's first lines have the cause, and most other tools' last."""
    lines = output.split("\n") if output else []
    ends = lines[:_FIRST_LINES] + lines[_FIRST_LINES:][-_LAST_LINES:]
    # Whole lines, since half a secret is not recognised.
    return "\n".join(line for line in ends if len(line) <= _LONGEST_LINE)


def _answered(exchange: Exchange, said: list[str], closing: int) -> Exchange:
    """`closing` counts the messages after the last tool call. Those before it mostly narrate."""
    answer = _kept("\n".join(said[-max(closing, 1) :]), _ANSWER)
    if len(answer) < _SELF_CONTAINED and len(said) > closing > 0:
        answer = _kept("\n".join(said[-closing - 1 :]), _ANSWER)
    exchange.answer = answer
    return exchange


def _kept(text: str, most: int) -> str:
    """On one line, without secrets, and without blocks of code, which are mostly files."""

    def inline(block: re.Match[str]) -> str:
        code = block[1].strip()
        is_command = re.match(r"\s*```(?:sh|bash|shell|console|zsh)\s", block[0])
        return f"`{code}`" if is_command and "\n" not in code else ""

    if "```" in text:
        text = _CODE.sub(inline, text)
    return clip(" ".join(secrets.redact(text).replace("\0", "").split()), most)


def episode(
    stretch: Sequence[Exchange], client: str, conversation: str, roots: Sequence[str]
) -> StoredEpisode | None:
    """None if it says nothing, as a greeting does."""
    actions = [step for exchange in stretch for step in exchange.actions]
    fixes, lines = _fixes(actions), []
    for exchange in stretch:
        lines.append(USER + exchange.prompt)
        lines += (line for step in exchange.actions for line in fixes.get(id(step), ()))
        lines += [AGENT + exchange.answer] * bool(exchange.answer)
    plans = [step.text for step in actions if step.kind == "plan"]
    if plans and plans[-1]:
        lines.append(LEFT + _kept(plans[-1].replace("\n", "; "), _PLAN))
    text = "\n".join(lines)
    edited = [_relative(step.text, roots) for step in actions if step.kind == "edit"]
    files = list(dict.fromkeys(filter(None, [*edited, *_named_files(text, roots)])))
    directs = wording.directs([exchange.prompt for exchange in stretch])
    if not files and not fixes and not directs and _is_small_talk(stretch):
        return None
    is_reasoned = any(edited) and wording.gives_reason(stretch[-1].answer)
    return StoredEpisode(
        id=stretch[0].id,
        source="conversation",
        origin=conversation,
        author=client,
        at=stretch[-1].ended,
        weight=DECIDES if directs or is_reasoned else DESCRIBES,
        files=files[:_MOST_FILES],
        text=text,
    )


def _is_small_talk(stretch: Sequence[Exchange]) -> bool:
    asked = wording.telling(" ".join(exchange.prompt for exchange in stretch))
    if len(asked) >= _FEWEST_ASKED:
        return False
    return len(wording.telling(" ".join(each.answer for each in stretch))) < _FEWEST_ANSWERED


def _relative(path: str, roots: Sequence[str]) -> str:
    """Nothing for a file outside the project."""
    if not os.path.isabs(path):
        return "" if path.startswith("..") else Path(path).as_posix().removeprefix(".")
    root = max((root for root in roots if path.startswith(root + os.sep)), key=len, default=None)
    return Path(path[len(root) + 1 :]).as_posix() if root else ""


def _named_files(text: str, roots: Sequence[str]) -> Iterator[str]:
    dotted = " ".join(word for word in text.split() if "." in word[:-1])
    for path in list(dict.fromkeys(_PATH.findall(dotted)))[:_MOST_FILES]:
        if ".." not in path and os.path.isfile(os.path.join(roots[0], path)):
            yield path.removeprefix("./")


def _fixes(actions: Sequence[Step]) -> dict[int, list[str]]:
    """The lines on each failed command that something then mended, by the step's `id()`."""
    if all(step.kind != "failed" for step in actions):
        return {}
    ran = [s for s in actions if s.kind in ("worked", "failed") and not _only_looks(s.text)]
    mended = (
        (step, worked)
        for number, step in enumerate(ran)
        if step.kind == "failed" and (worked := _what_worked(step, ran[number + 1 : number + 21]))
    )
    found, errors = dict[int, list[str]](), set[str]()
    for step, worked in islice(mended, _MOST_FIXES):
        printed = shell.error_lines(secrets.redact(step.output), failed=True)
        error = _kept(" | ".join(printed), _ERROR)
        if error not in errors:
            errors.add(error)
            commands = ", then ".join(f"`{_kept(each.text, _COMMAND)}`" for each in worked)
            failed = f"{FAILED}`{_kept(step.text, _COMMAND)}`"
            found[id(step)] = [failed, ERROR + error, WORKED + commands]
    return found


def _what_worked(failed: Step, later: Sequence[Step]) -> list[Step]:
    """The same command or one like it, after those that prepared it. Else the very next."""
    words, between = set(failed.text.split()), list[Step]()
    for step in later:
        own = set(step.text.split())
        is_like = 2 * len(words & own) >= min(len(words), len(own)) > 0
        if step.kind == "worked":
            between.append(step)
            if is_like:
                return between[-_MOST_STEPS:]
        elif is_like:
            between = []  # they did not help
    return between[:1] if between and between[0] is later[0] else []


@lru_cache(maxsize=1000)  # agents run the same few commands over and over
def _only_looks(script: str) -> bool:
    return all(_LOOKING.match(" ".join(words[:2])) for words in shell.commands(script))
