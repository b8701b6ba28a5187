"""Keeps text from passing for the structure of a memory file.

A character that could is written as a character reference, which markdown shows as itself.
"""

import re

_SIGNS = "&<>*#,`~=-\ufeff"
_REFERENCE = r"&#(\d{1,5});"
# The start of a reference, of an id marker or of a conflict marker, and what git may convert.
_ANYWHERE = r"&(?=#\d{1,5};)|<(?=!--\s*(?i:id)\s*:)|(?<![^\n])(?:<(?=<{6})|>(?=>{6}))|\r"
_LIKE_A_HEADER = r"\A\*(?=\*[^*\n]+(?::\*\*|\*\*:))"
_LIKE_A_TITLE = r"\A#(?=#?(?:\s|\Z))"


def _escaped(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: f"&#{ord(found[0])};", text)


def body(text: str, titled: bool = False, bold: bool = False) -> str:
    """Under a title, a body may open with a heading of its own. With `bold`, with a bold name."""
    pattern = rf"{_ANYWHERE}|\A\s|\s\Z" + ("" if bold else f"|{_LIKE_A_HEADER}")
    return _escaped(pattern if titled else f"{pattern}|{_LIKE_A_TITLE}", text)


def section(text: str) -> str:
    """For a body that a heading would end, and an open code fence would prolong."""
    return re.sub(r"(?m)^( *)([#`~=<-])", lambda m: f"{m[1]}&#{ord(m[2])};", body(text))


def line(text: str) -> str:
    return _escaped(rf"{_ANYWHERE}|\n|\A\s|\s\Z|(?<!\S)#(?=#*\Z)", text)


def value(text: str) -> str:
    """For a header line, on which a bold name would start another field."""
    return re.sub(r"(?<!\S)\*(?=\*[A-Za-z])", "&#42;", line(text))


def items(values: list[str]) -> str:
    return ", ".join(value(item).replace(",", "&#44;") for item in values)


def restore(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        meant = chr(int(found[1]))
        return meant if meant.isspace() or meant in _SIGNS else found[0]

    return re.sub(_REFERENCE, character, re.sub(r"\r\n?", "\n", text))


def restore_items(text: str) -> list[str]:
    return list(dict.fromkeys(restore(item.strip()) for item in text.split(",") if item.strip()))
