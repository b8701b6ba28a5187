"""What English wording tells of a text: its subject, and whether it decides or amends something."""

import re
from collections.abc import Iterator, Sequence

from byheart.model import prompts
from byheart.search import terms

COMMON = frozenset(
    terms.terms(
        """add after again all already also always back bad before best better both bug call case
        change check code come cool current done each else error even every exactly fail file find
        first fix function get give go going good got great help here hey issue keep kind know last
        let like line look lot make many maybe mean might more most much must need never new next
        no not nothing now off ok okay once one only other out over own pass please point pretty
        problem py quick really return right run same say see seem sense set since something sound
        start still sure take tell test thank thing think through time too try two understand up
        update use value want way well whether without work worth yeah yes"""
    )
)
_REASON = (
    r"(?i)\b(?:because|since|so that|so (?:we|it|the|a|an|no\w*)|otherwise|instead|rather than"
    r"|to (?:avoid|prevent|keep|ensure|allow)|in order to|due to|caused?|broke|breaks?|reason"
    r"|must|never|always|do not|don't|cannot|can't|deliberate\w*|intentional\w*|on purpose"
    r"|decided|requires?|would)\b"
)
_DIRECTION = (
    r"(?i)^no ?[,.!—–-]|(?:^|[;:,—–-] |\bplease )(?:don't|do not|never|always|keep|leave|use|stop"
    r"|careful|let's (?:use|keep|go with)|go with|make it|change it|switch to)\b"
    r"|\b(?:must|has to|have to|decided|decision|policy|from now on)\b"
)
_AGREEMENT = (
    r"(?i)\W*(?:yes|yeah|yep|right|exactly|correct|agreed|ok(?:ay)?|good|great|perfect|thank|nice"
    r"|do (?:it|that)|go ahead|ship it|lgtm|(?:sounds|looks) good"
    r"|that'?s (?:it|right|the))(?!.*\bbut\b)"
)
_INSTRUCTION = (
    r"(?i)(?:(?:no|and|also|again|please|remember|reminder|note)\b[ ,:—–-]+)*"
    r"(?:use|prefer|avoid|don't|do not|stop \w+ing|make sure|we (?:use|don't|do not)|i told you)\b"
)
_LONGEST_INSTRUCTION = 200
INSTRUCTING = frozenset(
    terms.terms(
        "remember reminder note rule forward future prefer avoid stop told said repo project ever "
        "rather instead"
    )
)
_THANKS = r"(?i)\bthank|good to know|makes sense"
_AMENDMENT = (
    r"(?i)\b(?:amend|supersed|overrul|revers(?:e|ing|al)\b|revis(?:e|it|ing)|reconsider|scrap\b"
    r"|no longer|any ?more\b|change of plan|chang(?:e|ed|ing) (?:my|our|that|it)\b"
    r"|switch\w* (?:back|to|from)\b|go(?:ing)? back to|from \S+ to \d|instead of \d"
    r"|we (?:decided|settled|agreed|chose)"
    r"|(?:earlier|previous|old|last) (?:decision|rule|policy))"
)


def telling(text: str) -> set[str]:
    """Its terms, less those of talk about any code, which tell no subject from another."""
    return terms.distinct(text) - COMMON


def gives_reason(text: str) -> bool:
    """Of another language it cannot tell, and gives the benefit of the doubt."""
    return bool(re.search(_REASON, text)) or not terms.is_english(text)


def agrees(prompt: str) -> bool:
    return bool(re.match(_AGREEMENT, prompt))


def amends(texts: Sequence[str]) -> bool:
    return any(re.search(_AMENDMENT, statement) for statement in _statements(texts))


def instructions(prompt: str) -> list[str]:
    """Rules, and orders that may be meant for once. It takes a repeat to tell."""
    orders = (each for each in _statements([prompt]) if re.match(_INSTRUCTION, each))
    short = (each for each in orders if len(each) <= _LONGEST_INSTRUCTION)
    return list(dict.fromkeys([*prompts.stated_rules(prompt), *short]))


def _statements(texts: Sequence[str]) -> Iterator[str]:
    sentences = (each for text in texts for each in re.split(r"(?<=[.!?]) ", text))
    return (each.replace("’", "'") for each in sentences if not each.endswith("?"))


def directs(said: Sequence[str]) -> bool:
    """Whether the person laid something down, as against asking and being told."""
    if any(re.search(_DIRECTION, statement) for statement in _statements(said)):
        return True
    asking = sum("?" in prompt for prompt in said[1:])
    stating = sum("?" not in prompt and not re.search(_THANKS, prompt) for prompt in said[1:])
    return stating > 2 * asking
