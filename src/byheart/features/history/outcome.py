"""What an episode comes to. The part that matches a problem is seldom the part that settles it."""

import re
from collections.abc import Sequence

from byheart.features.history.wording import agrees, telling
from byheart.history_index.lines import AGENT, ERROR, FAILED, LEFT, USER, WORKED, clip, labelled
from byheart.model.rows import StoredEpisode

_ASKED, _SAID, _CONCLUDED = 200, 450, 1100
# An answer shorter than this acknowledges, and concludes nothing.
_SUBSTANTIAL = 120
_LEAST, _HANDED = 80, 320
_UNFINISHED = (
    r"(?i)\b(?:remain(?:s|ing)\b|still (?:to|need|ha|fail|open|miss|left|pending)|not yet|yet to"
    r"|next(?: steps?| up)?[:,]|next steps?|to-?do\b|left(?: to do)?:|(?:is|are|'s) left"
    r"|haven't|have not|outstanding|unfinished)"
)


def of(episode: StoredEpisode, room: int) -> str:
    """A commit's message. Of a conversation: how it ended, then what the person said on the way."""
    if episode.source == "commit":
        return clip(episode.text, room)
    lines = [line for line in episode.text.split("\n") if not line.startswith(LEFT)]
    answers = [n for n, line in enumerate(lines) if line.startswith(AGENT)]
    prompts = [n for n, line in enumerate(lines) if line.startswith(USER)]
    # An earlier answer was a proposal. It counts only if the person then agreed to it.
    standing = [n for n in answers[:-1] if agrees(lines[n + 1].removeprefix(USER))] + answers[-1:]
    concluding = [n for n in standing if len(lines[n]) >= _SUBSTANTIAL][-1:] or standing[-1:]
    fixes = [n for n, line in enumerate(lines) if line.startswith((FAILED, ERROR, WORKED))]
    wanted = [
        *((n, _CONCLUDED) for n in concluding),
        (0, _ASKED if len(prompts) > 1 else _SAID),
        *((n, _SAID) for n in reversed(prompts[1:])),
        *((n, _SAID) for n in (*reversed(standing), *fixes) if n not in concluding),
    ]
    kept = {}
    for number, most in wanted:
        if (length := min(most, room - 1)) >= min(_LEAST, len(lines[number])):
            kept[number] = clip(lines[number], length)
            room -= len(kept[number]) + 1
    return "\n".join(kept[number] for number in sorted(kept))


def of_failure(episode: StoredEpisode, error: str, room: int) -> str:
    """The command that failed so, what then worked, and what the agent made of it."""
    lines = episode.text.split("\n")
    place = lines.index(ERROR + error)
    answers = [clip(line, _SAID) for line in lines[place:] if line.startswith(AGENT)]
    return clip("\n".join([*lines[place - 1 : place + 2], *answers[:1]]), room)


def hand_over(latest: Sequence[StoredEpisode]) -> list[tuple[str, str]]:
    """What was asked, done and left, by the last episodes of a conversation, the newest first."""
    last = latest[0]
    prompts, answers = labelled(last.text, USER), labelled(last.text, AGENT)
    left = labelled(last.text, LEFT)
    final = last.text.rpartition("\n")[2]
    if final.startswith(USER) and len(telling(prompts[-1])) >= 2:
        left.append(f"No answer yet to: {prompts[-1]}")
    substantial = [answer for answer in answers if len(answer) >= _LEAST]
    sentences = re.split(r"(?<=[.!?]) ", (substantial or answers or [""])[-1])
    cut = next((n for n, each in enumerate(sentences) if re.search(_UNFINISHED, each)), None)
    if cut is not None:
        sentences, left = sentences[:cut], [*left, " ".join(sentences[cut:])]
    further = [prompt for prompt in prompts[1:] if len(telling(prompt)) >= 2]
    before = [labelled(episode.text, USER)[0] for episode in reversed(latest[1:3])]
    parts = [
        ("Earlier in it", " / ".join(clip(prompt, _LEAST) for prompt in before)),
        ("Asked", clip(prompts[0], _ASKED)),
        ("Then", clip(further[-1], _ASKED) if further else ""),
        ("Done", clip(" ".join(sentences), _HANDED)),
        ("Files", clip(", ".join(last.files), _ASKED)),
        ("Left", clip(" ".join(left), _HANDED)),
    ]
    return [(name, part) for name, part in parts if part]
