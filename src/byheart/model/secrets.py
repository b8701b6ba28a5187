"""The gate that keeps credentials and card numbers out of the store."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from byheart.errors import InvalidInput, SecretRefused
from byheart.model import samples

_PLACEHOLDER = (
    r"(?i)^[$<{%\[(*.]|^#\{|\.\.\.|…|xxx|\*\*\*|redacted|example|placeholder|change[-_]?me|your[-_]"
    r"|^(pass(w(or)?d)?|pwd|secret|token)$"
)
# A UUID, an Ethereum address, a publishable key, or the header of a token without the rest.
_PUBLIC_ID = (
    r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{40}|pk_(live|test)_\w+"
    r"|(?-i:eyJ(hbGciOi|0eXAiOi))\w{,30}"
)


def _is_real(value: str) -> bool:
    return not re.search(_PLACEHOLDER, value) and not re.fullmatch(r"[A-Z]+(_[A-Z]+)+", value)


def _has_digit(value: str) -> bool:
    return any(character.isdigit() for character in value)


def _looks_random(value: str) -> bool:
    """Unlike a name, a path or an expression, a key keeps switching between letters and digits."""
    if re.fullmatch(_PUBLIC_ID, value):
        return False
    switches = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}|[A-Z]{2}[a-z]", value))
    return switches >= 3 and not re.search(r"(?i)xxx|your[-_]", value)


def _is_password(value: str) -> bool:
    value = value.rstrip(".")
    code_or_name = re.search(r"[(\[]|^[~/]|^\w+://|^[A-Za-z_]\w*([./][A-Za-z_][\w-]*)+$", value)
    prose = re.match(r"(?i)[bs]crypt|\d+[-+]|.*[\u3000-\u9fff\uac00-\ud7af]", value)
    mixed = (
        _has_digit(value)
        and not value.isdigit()
        and not re.fullmatch(r"[A-Z\d]+(_[A-Z\d]+)+", value)
    )
    return mixed and _is_real(value) and not code_or_name and not prose


def _is_card(value: str) -> bool:
    digits = re.sub(r"\D", "", value)
    issuers = (
        r"4\d{15}|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|(6011|65\d\d|35\d\d|62\d\d)\d{12}|3[068]\d{12}"
    )
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (
        bool(re.fullmatch(issuers, digits))
        and (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
        and not samples.is_test_card(digits)
    )


def _not_a_pattern(value: str) -> bool:
    return not re.search(r"(?i)your[-_]|[-_]x{8,}$", value)


_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_IS = r"(?:(?:[\"'`]|\*\*)? ?[:=](?:\*\*)? ?| is )[\"'`]?"
_GAP = r"(?:\s|\\[rn])"
_HEADER = r"[\w-]++: .{0,80}\n"
# All its lines, so that all are masked. A short one counts only before the closing line.
_KEY = (
    rf"[A-Za-z0-9+/]{{12,}}+=*+(?:{_GAP}++[A-Za-z0-9+/=]{{12,}}+)*+"
    rf"(?:(?:{_GAP}++[A-Za-z0-9+/=]++){{1,2}}(?={_GAP}*+-----END))?"
)

# The kind; cues, of which the lower-cased text must hold one before the pattern is tried; the
# pattern; and a test of what it captured.
_RULES: tuple[tuple[str, tuple[str, ...], str, Callable[[str], bool]], ...] = (
    # Header lines are consumed even if no key follows, so that each is read once. The next rule
    # finds a key that stands inside one of them.
    (
        "a private key",
        ("private key",),
        rf"{_KEY_BEGINS}(?:{_GAP}|{_HEADER})*+({_KEY}|)",
        bool,
    ),
    ("a private key", ("private key",), rf"{_KEY_BEGINS}{_GAP}*+(?!{_HEADER})({_KEY})", bool),
    ("a private key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}", bool),
    ("an AWS access key", ("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", bool),
    (
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})",
        _not_a_pattern,
    ),
    ("a GitLab token", ("glpat-",), r"\bglpat-[\w-]{20,}", _not_a_pattern),
    ("a Slack token", ("xox", "xapp-"), r"\b(?:xox[abeprs]|xapp)-\d[\w-]{10,}", _not_a_pattern),
    ("a Slack webhook", ("hooks.slack.com",), r"/services/T\w{6,}/B\w{6,}/\w{20,}", bool),
    (
        "a Stripe key",
        ("_live_", "_test_", "whsec_"),
        r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
        _not_a_pattern,
    ),
    (
        "a Google API key",
        ("aiza", "ya29."),
        r"\b(?:AIza[\w-]{30,}|ya29\.[\w-]{30,})",
        _not_a_pattern,
    ),
    (
        "an API key",
        ("sk-",),
        r"(?<![\w-])sk-(?:[a-z0-9]+-){0,3}([\w-]{20,})",
        lambda key: _looks_random(key) or "-" not in key,
    ),
    (
        "an API token",
        ("npm_", "hf_", "pypi-", "sg.", "dop_v1_", "shpat_", "mk_live_", "bhk_", "bhs_"),
        r"\b(?:(?:npm|hf|dop_v1|shpat|mk_live)_[A-Za-z0-9]{30,}|bh[ks]_[\w-]{30,}|pypi-AgE[\w-]{40,}"
        r"|SG\.[\w-]{20,}\.[\w-]{30,})",
        _not_a_pattern,
    ),
    ("a JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{5,}+\.[\w-]{8,}", bool),
    (
        "a bearer token",
        ("bearer",),
        r"(?i)\bbearer +([\w.~+/-]{16,})",
        lambda token: _is_real(token) and _has_digit(token),
    ),
    (
        "a password in a header",
        ("basic ",),
        r"(?i)authorization\W{1,4}basic ([A-Z0-9+/]{12,})",
        _looks_random,
    ),
    ("a password in a URL", ("://",), r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@[\w\[]", _is_real),
    (
        "a key or token",
        ("key", "token", "secret"),
        r"(?i)(?:(?:api|access|account|private|secret|signing|encryption)[-_ ]?key|token|secret)"
        rf"{_IS}([\w+/=-]{{16,}})",
        _looks_random,
    ),
    (
        "a password",
        ("passw", "pwd", "passphrase"),
        r"(?i)(?:passw(?:or)?d|pwd|passphrase)"
        rf"{_IS}([^\s\"'`,;]{{6,200}})",
        _is_password,
    ),
    (
        "a card number",
        ("",),
        r"\d(?<![\w.-]\d)\d{3}"
        r"(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{4,5})(?![\w-]|\.\d)",
        _is_card,
    ),
)

_compiled = cache(re.compile)


def _found(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    lower = text.lower()
    for kind, cues, pattern, confirms in _RULES:
        for cue in cues:
            if cue in lower:
                for match in _compiled(pattern).finditer(text):
                    start, stop = match.span(match.lastindex or 0)
                    around = text[max(start - 200, 0) : start], text[stop : stop + 100]
                    value = text[start:stop]
                    if confirms(value) and not samples.is_harmless(value, *around):
                        yield kind, match
                break


def kind_in(text: str) -> str | None:
    """What kind of secret the text holds, if any."""
    return next((kind for kind, _ in _found(text)), None)


def places(text: str) -> list[tuple[int, int, str]]:
    """Where each secret starts and stops, in order, and its mask. Those that overlap are one."""
    spans = [(*match.span(match.lastindex or 0), f"[{kind}]") for kind, match in _found(text)]
    merged: list[tuple[int, int, str]] = []
    for start, stop, mask in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            start, end, mask = merged.pop()
            stop = max(stop, end)
        merged.append((start, stop, mask))
    return merged


def redact(text: str) -> str:
    """Masks each secret where it stands. The same word elsewhere is not a secret."""
    pieces: list[str] = []
    position = 0
    for start, stop, mask in places(text):
        pieces += text[position:start], mask
        position = stop
    return "".join(pieces) + text[position:]


def redact_all(value: Any, kinds: list[str], label: str = "") -> Any:
    """Masks the secrets in a JSON value, and adds the kind of each to `kinds`."""
    if isinstance(value, dict):
        return {
            redact_all(key, kinds): redact_all(item, kinds, f"{key}: ")
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [redact_all(item, kinds, label) for item in value]
    if not isinstance(value, str | int) or not (found := places(f"{label}{value}")):
        return value
    kinds += (mask.strip("[]") for _, _, mask in found)
    return redact(f"{label}{value}").removeprefix(redact(label))


def refuse_masks(text: str, shown: Iterable[str]) -> None:
    """Raise if the text holds a mask that `redact` puts into one of the texts that were shown."""
    if any(f"[{kind}]" in text for kind, *_ in _RULES):
        for mask in sorted({mask for real in shown for *_, mask in places(real)}):
            if mask in text:
                raise InvalidInput(
                    f"Not saved: {mask} is a mask for a secret, and not what the file says.",
                    "Write where the secret is kept instead, such as the name of its variable.",
                )


def _strings(value: object, label: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield str(key)
            yield from _strings(item, f"{key}: ")  # {"password": ...} shows only as a pair
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item, label)
    elif isinstance(value, str | int):
        yield f"{label}{value}"


def refuse(fields: dict[str, object]) -> None:
    """Raise if any value holds a secret. The message names its kind, never the value."""
    texts = {name: "\n".join(_strings(value)) for name, value in fields.items() if value}
    if kind_in("\n".join(texts.values())):
        for name, text in texts.items():
            if kind := kind_in(text):
                raise SecretRefused(
                    f"Not saved: `{name}` holds what looks like {kind}.",
                    "Leave the value out, and save where it is kept instead, such as the name of "
                    "its variable.",
                )
