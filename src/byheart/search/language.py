"""Tells English, code included, from text that an English model cannot read."""

import re

STOP_WORDS = frozenset(
    """a about am an and any are aren as at be been being but by can could d did didn do does
    doesn doing don for from had has have having he her here hers him his how i if in into is isn
    it its just ll m me my of on or our ours re s shall she should so some such t than that the
    their theirs them then there these they this those to us ve very was wasn we were what when
    where which while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)
# Without those that are as common in German, Dutch or Italian.
_ENGLISH_WORDS = STOP_WORDS - {"in", "an", "am", "so", "was"}
# Frequent words of other languages in Latin script that are rare in English and in code.
_FOREIGN_WORDS = frozenset(
    """der die das und ist nicht ein eine einer einen den dem des mit von für auf wird werden wurde
    wurden sind wir wie welche welcher welches wer wann warum im zu zum zur bei nach auch
    le la les une est et du dans pour que qui avec sur pas nous sont quel quelle
    el los las una del por para con es se en qué cuál cómo
    il di che sono della gli não uma são
    het een van niet voor zijn och är att det som på inte og ikke
    jest nie się że ve bir için bu yang dan untuk dengan tidak
    của là và không được có trong những các""".split()  # noqa: SIM905
)
# Statements seldom hold these, so in a query they would look rare and telling.
QUESTION_WORDS = frozenset(
    """wer wen wem wessen wo wann warum wie welche welcher welches welchen welchem viele
    quel quelle quels quelles quand pourquoi combien où qué quién cuál cuándo cómo dónde cuántos
    cuántas qual quem quando onde quantos perché wanneer waarom welke hoeveel
    gì nào đâu nhiêu что кто где когда почему какой какая какие сколько""".split()  # noqa: SIM905
)
_SAMPLE = 1000


def is_english(text: str) -> bool:
    sample = text[:_SAMPLE].lower()
    if sample.isascii() and _FOREIGN_WORDS.isdisjoint(sample.split()):
        return True
    words = re.findall(r"[^\W\d_]+", sample)
    foreign = len(_FOREIGN_WORDS.intersection(words))
    english = sum(word in _ENGLISH_WORDS for word in words)
    if not sample.isascii():
        letters = "".join(words)
        if sum(letter > "\u024f" for letter in letters) > 0.3 * len(letters):
            return False
        # English has accents too, in names and loan words, but beside its own small words.
        foreign += (sum(not word.isascii() for word in words) + (not english)) // 2
    return foreign <= max(english, 1) or foreign < min(0.1 * len(words), 4)
