"""What a person typed, apart from what clients put around it, and the rules stated in it."""

import re

_CONTEXT = (
    r"system[-_]reminder|ide_\w+|command-name|command-message|user-prompt-submit-hook"
    r"|environment_context|user_instructions|hook_context|session_context|current_datetime"
    r"|attached_files|additional_data|user_info"
)
"""Elements that a client adds to a prompt."""
_NOTICES = (
    r"task-notification|teammate-message|agent-message|local-command-\w+|bash-input|bash-stdout"
    r"|bash-stderr|subagent_notification|system_notification|turn_aborted|hook_prompt"
    r"|user_shell_command"
)
"""Elements that start a prompt which no person typed."""
NOTHING_SAVED = "Nothing was saved to memory in this conversation."
"""Starts byheart's own reminder, which some clients send on as the user's next prompt."""
_OPENING = re.compile(rf"<({_CONTEXT}|{_NOTICES})(?:\s[^<>]*)?>")
_NOTICE = re.compile(
    rf"\s*(?:<(?:{_NOTICES})[\s>]|\[Request interrupted by user|Stop hook feedback:"
    r"|\[SYSTEM NOTIFICATION|This session is being continued from a previous conversation"
    rf"|{re.escape(NOTHING_SAVED)})"
)
_AROUND_TYPED = re.compile(r"</?(?:user_query|command-args)>")
_CODEX_IDE, _CODEX_REQUEST = "# Context from my IDE setup:", "## My request for Codex:"

# "Always" gives an order only where it starts a clause: "it always crashes" reports a fault.
_RULE = (
    r"(?i)(?:^|[,;:–—-] |\b(?:please|and|but|also|you should|you must|we should|we must) )"
    r"(?:always|never|don't ever|do not ever) (?!mind\b|seen\b|been\b|heard\b|\w+ed\b|\w+[^s]s\b)"
    r"|\b(?:from now on|going forward|in (?:the )?future,|as a rule|for future reference"
    r"|we (?:always|never) (?!\w+ed\b|got\b|get\b|had\b|did\b)|i (?:always )?prefer|our convention"
    r"|(?:every time|whenever) you)"
    r"|^(?:please )?remember(?: that\b|:)"
)
_PASSING = r"(?i)\b(?:for now|this time|this once|for this (?:task|one|change|session))\b"
_FEWEST_WORDS, _LONGEST_RULE = 3, 400


def typed(prompt: str) -> str:
    """Empty if no person typed the prompt. Markup that is not a client's stays."""
    if prompt.startswith(_CODEX_IDE):
        prompt = prompt.rpartition(_CODEX_REQUEST)[2]
    kept, position = "", 0
    last_closings = {tag[1]: tag.start() for tag in re.finditer(r"</([\w-]++)>", prompt)}
    for opening in _OPENING.finditer(prompt):
        # If it is never closed, a person may be writing about the tag.
        if opening.start() < position or last_closings.get(opening[1], 0) < opening.end():
            continue
        closing = f"</{opening[1]}>"
        kept += prompt[position : opening.start()]
        if _NOTICE.match(opening[0]) and (not kept or kept.isspace()):
            return ""
        position = prompt.index(closing, opening.end()) + len(closing)
    kept += prompt[position:]
    return "" if _NOTICE.match(kept) else _AROUND_TYPED.sub("", kept).strip()


def stated_rules(text: str) -> list[str]:
    """The sentences in which a person lays down something that is meant to last."""
    prose = "\n".join(text.split("```")[::2])
    sentences = (sentence.strip() for sentence in re.split(r"(?<=[.!?])\s+|\n", prose))
    return [
        sentence
        for sentence in sentences
        if len(sentence) <= _LONGEST_RULE
        and len(sentence.split()) >= _FEWEST_WORDS
        and not sentence.endswith("?")
        and re.search(_RULE, sentence.replace("’", "'"))
        and not re.search(_PASSING, sentence)
    ]
