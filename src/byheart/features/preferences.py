"""Preferences: set by key, or learned from what memories state, such as "I prefer tabs to spaces".

Learned ones are read from the memories when asked for. A corrected or erased memory therefore
takes its preferences with it.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from byheart import times
from byheart.access import rights, scopes
from byheart.memory import remember, revise, views
from byheart.memory.call import Call
from byheart.model.arguments import AllPreferences, Labels, Prefer, Preferences, Revise, Save
from byheart.model.rows import Space, Stored, agrees
from byheart.records import Remembered
from byheart.search import indexing, terms
from byheart.store import memories
from byheart.store.base import Transaction

CUES = (
    "prefer like want always usually never avoid keep use limit save reduce token concise brief "
    "detailed don't"
)
"""Words of which every such statement has one, to find them by."""

_PHRASE = r"([^,;\n]{2,120}?)(?:[.!](?:\s|$)|[,;\n]|$| because | since )"
_ENCLOSED = (
    r"(?<=\w)<[^<>\n]{1,100}>|\([^()\n]{1,100}\)|\[[^\[\]\n]{1,100}\]|\{[^{}\n]{1,100}\}"
    r"|`[^`\n]{1,100}`|(?<=\d),(?=\d{3})|\b(?:e\.g|i\.e|vs)\."
    r"""|(?<= )(?:"[^"\n]{1,40}"|'[^'\n]{1,40}')(?!\w)"""
    r"|(?:, [\w.+#-]{1,30}+){1,8}+,?(?= (?:and|or) )"  # as in "red, green and blue"
)
_WHO = r"\b(?:i|we|user|team)(?: really| would| strongly|'d)? "
# A note often leaves out who. A bare "like" there means "such as".
_CLAUSE = r"(?:^(?:correction: )?(?:please )?|(?<=[.,;:!] ))(?!like )"
# A setting has one value at a time.
_SETTINGS = (
    (
        "style/verbosity",
        "concise",
        r"\bkeep (it|them|answers|replies|responses) (short|concise|brief)\b|\b(be|prefers?|"
        r"wants?|likes?) (concise|brief)\b|\b(prefers?|wants?|likes?) short (answers|replies|"
        r"responses)\b",
    ),
    (
        "style/verbosity",
        "detailed",
        r"\b(be|prefers?|wants?|likes?|give( me)?|keep it) (more )?(detailed|thorough)\b",
    ),
    ("style/format", "bullets", r"\b(use|prefers?|wants?|likes?) (bullets?|bulleted|lists)\b"),
    ("style/format", "prose", r"\b(use|prefers?|wants?|likes?) (prose|paragraphs)\b"),
    (
        "optimization/tokens",
        "minimize",
        r"\btoken.efficient\b|\b(limit|save|reduce|minimi[sz]e) tokens\b",
    ),
    ("tool/selection_policy", "local_first", r"\b(use|prefers?) local tools\b"),
    ("tool/selection_policy", "web_search_when_needed", r"\b(use|prefers?) web search\b"),
)
# These gather: a new value stands beside the earlier ones.
_LISTS = (
    ("user/preference", rf"(?:{_WHO}|{_CLAUSE})(?:prefers?|likes?|wants?) {_PHRASE}"),
    ("tool/recommendation", rf"\b(?:always|usually) uses? {_PHRASE}"),
    (
        "user/avoid",
        rf"(?:{_WHO}|{_CLAUSE})(?:never|avoids?|don't|do not|doesn't|does not|dislikes?) "
        rf"(?:(?:uses?|likes?|wants?) )?{_PHRASE}",
    ),
)
SETTINGS = frozenset(key for key, *_ in _SETTINGS)
_LEARNED_KEYS = SETTINGS.union(key for key, _ in _LISTS)

_READ = 2000
_LEARNED, _CORRECTED = 0.8, 0.9


def stated(text: str) -> list[tuple[str, str]]:
    """Pairs of key and value."""
    text = text[:2000].replace("’", "'")
    found = [
        (key, value)
        for key, value, cue in _SETTINGS
        if (match := re.search(cue, text, re.I))
        and not re.search(r"(?i)(not|n't|never) $", text[: match.start()])
    ]
    masked = _masked(text)
    for key, cue in _LISTS:
        found += ((key, text[slice(*m.span(1))].strip()) for m in re.finditer(cue, masked, re.I))
    return found


def _masked(text: str) -> str:
    """Without the commas and stops that end no phrase, as in `Result<T, E>` or "1,000"."""
    for _ in range(3):  # from the innermost brackets out
        text = re.sub(_ENCLOSED, lambda found: "_" * len(found[0]), text)
    return text


def topic(value: str) -> frozenset[str]:
    """The same for "tabs to spaces" and "spaces over tabs", so that the later one can win."""
    return frozenset(terms.terms(value)) - {"over", "rather", "instead"}


class Preference(Struct, kw_only=True):
    key: str
    value: str
    confidence: float
    stated: bool
    """Set by its key, not learned."""
    at: str
    sources: list[str]


class PreferenceList(Struct):
    preferences: list[Preference]
    omitted: int


def prefer(call: Call, args: Prefer) -> Remembered:
    project = call.project
    with call.read() as tx:
        spaces = call.visible(tx, scopes.choose(call.caller, project, args.scope))
        keyed = [m for m in _of_kind(tx, spaces) if (m.key or "").lower() == args.key.lower()]
    labels = getattr(args, "labels", None)
    earlier = [memory.id for memory in keyed if agrees(memory, labels)]
    saving = Save(text=args.value, title=args.key, key=args.key, kind="preference", compare=False)
    saving.scope, saving.replaces, saving.confidence = args.scope, earlier, args.confidence
    saving.metadata, saving.distinct = labels, len(earlier) < len(keyed)
    reply = remember.remember(call, saving)
    if reply.result == "known" and args.confidence is not None:
        revise.revise(call, Revise(id=reply.id, confidence=args.confidence))
    return reply


def preferences(call: Call, args: Preferences) -> PreferenceList:
    found = chosen(every(call, getattr(args, "labels", None)), args)
    count = fitting(found, args)
    return PreferenceList(found[:count], len(found) - count)


def fitting(found: Sequence[Preference], args: Preferences) -> int:
    return len(found) if isinstance(args, AllPreferences) else views.fitting(found[: args.limit])


def every(call: Call, labels: Labels = None) -> list[Preference]:
    """All that apply here: the stated ones first, then the surest."""
    with call.read() as tx:
        spaces = call.visible(tx)
        cued = indexing.memories_with(tx, spaces, terms.terms(CUES), _READ)
        rows = memories.by_seq(tx, cued) | {memory.seq: memory for memory in _of_kind(tx, spaces)}
    homes = {space.id: space for space in spaces}
    rows = {seq: m for seq, m in rows.items() if rights.is_own(call.caller, m, homes[m.space])}
    rows = {seq: memory for seq, memory in rows.items() if agrees(memory, labels)}
    everywhere = {space.id for space in spaces if space.scope == "user"}
    filed = {space.id for space in spaces if space.scope == "repo"}
    # The first to claim a key keeps it: stated before learned, a project's before the user's, and
    # the user's own before a file's, which anyone can have written.
    ordered = sorted(
        rows.values(),
        key=lambda m: (
            m.key is None,
            m.key is not None and m.space in everywhere,
            m.space in filed,
            -times.recency(m.at),
            -m.seq,
        ),
    )
    own = {memory.id for memory in ordered if memory.space not in filed}
    return sorted(
        _settle(ordered), key=lambda p: (not p.stated, own.isdisjoint(p.sources), -p.confidence)
    )


def chosen(found: Sequence[Preference], args: Preferences) -> list[Preference]:
    """Keys match in any case, as other servers keep theirs as given."""

    def wanted(key: str) -> bool:
        return key == args.key.lower() if args.key else key.startswith((args.prefix or "").lower())

    return [p for p in found if wanted(p.key.lower()) and p.confidence >= args.min_confidence]


def _of_kind(tx: Transaction, spaces: Sequence[Space]) -> list[Stored]:
    return memories.select(tx, "preference_memories", spaces=[s.id for s in spaces], limit=_READ)


def held_in(memory: Stored) -> Iterator[Preference]:
    """The preferences that one memory sets or teaches."""
    pairs, trust = [(memory.key or "", memory.text)], 1.0
    if memory.key is None:
        pairs = stated(memory.text) if memory.kind not in ("conversation", "log", "error") else []
        if not pairs and memory.kind == "preference":
            pairs = [("user/preference", memory.text[:300])]
        trust = _CORRECTED if memory.kind == "correction" else _LEARNED
    for key, value in pairs:
        yield Preference(
            key=key,
            value=value,
            confidence=round(trust * memory.confidence, 2),
            stated=memory.key is not None,
            at=times.iso(memory.at),
            sources=[memory.id],
        )


def _restates(learned: Preference, source: Stored, stated: Preference, row: Stored) -> bool:
    """An import brings a preference that another tool learned, and the memory that taught it."""
    if learned.stated or learned.key != stated.key.removeprefix("correction/"):
        return False
    ours, theirs = topic(learned.value), topic(stated.value)
    sources = row.metadata.get("source_memory_ids")
    taught = isinstance(sources, list) and source.foreign_id in sources
    return ours == theirs or (taught and (ours <= theirs or theirs <= ours))


def _settle(ordered: Sequence[Stored]) -> list[Preference]:
    """One preference for each setting and each topic. Those that agree become its sources."""
    kept: dict[object, Preference] = {}
    # Those that are set under a key which can also be learned.
    keyed: list[tuple[Preference, Stored]] = []
    for memory in ordered:
        for new in held_in(memory):
            twin = next((other for other, row in keyed if _restates(new, memory, other, row)), None)
            single = new.stated or new.key in SETTINGS
            first = twin or kept.setdefault(new.key if single else topic(new.value), new)
            if twin and new.value.startswith(f"{twin.value},"):  # another tool cut it short
                twin.value = new.value
            if first is new and new.stated and new.key.removeprefix("correction/") in _LEARNED_KEYS:
                keyed.append((new, memory))
            same = (first.key, first.value.casefold()) == (new.key, new.value.casefold())
            if (twin or same) and memory.id not in first.sources and len(first.sources) < 20:
                first.sources.append(memory.id)
    return list(kept.values())
