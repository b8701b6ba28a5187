"""What in markdown says nothing: pictures, tags, rules and tables of contents."""

import re

_PAYLOAD = (
    r"(?:;base64,\s{0,2}+[\w+/=%]{32,}+(?:\r?\n[\w+/=]{60,}+)*+"
    r"(?:\r?\n[\w+/]*+(?:=++|(?=[\")])))?"
    r"|,(?:<|%3C)(?:svg|\?xml)(?:(?!/svg[>%]|data:)(?s:.))*+/svg(?:>|%3E)|,[^\s\")>]{32,}+)"
)
_DATA_URL = (
    rf"data:[a-z]{{1,20}}+/[\w.+-]{{1,99}}+(?:;(?!base64,)[\w=.-]{{1,40}}+){{0,3}}+{_PAYLOAD}"
)
_PICTURE = re.compile(
    rf"!\[([^\[\]\n]{{0,500}}+)\]\(<?{_DATA_URL}[^()\n]{{0,200}}+\)"
    rf"|<img\b[^<>]{{0,500}}?{_DATA_URL}[^<>]{{0,500}}+>"
    rf"|(?m:^\[[^\[\]\n]{{1,200}}+\]: *+)<?{_DATA_URL}>?"
    rf"|{_DATA_URL}|!\[\]\[[^\[\]\n]{{1,200}}+\]"
)
_IMAGE = r"!\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])"
_SILENT = re.compile(
    rf"(`[^`\n]++`)|\[{_IMAGE}\](?:\([^()]*+\)|\[[^\[\]]*+\])|{_IMAGE}"
    r"|\[[^\[\]]*+\]\(#[^()]*+\)|</?[A-Za-z][\w-]*+(?:\s[^<>]*+)?/?>|&\w{2,8};|\[(?i:toc|x|!\w+)\]"
)


def without_pictures(text: str) -> str:
    """Without those that are inlined as data URLs. A picture's description stays."""
    if "data:" not in text or not re.search(_DATA_URL, text):
        return text
    return _PICTURE.sub(lambda picture: picture[1] or "", text).strip()


def uncommented(text: str) -> str:
    """Without HTML comments. One that is never closed, or opens in backticks, is text."""
    pattern = r"`[^`\n]*`|(?s:<!--.*?(-->|\Z))"
    return re.sub(pattern, lambda found: "" if found[1] else found[0], text)


def plain(text: str) -> str:
    """The words that a reader sees, on one line."""
    words = _SILENT.sub(lambda found: found[1] or " ", uncommented(text))
    words = re.sub(r"(?m)^[> ]++|\*\*", "", words)
    return " ".join(words.split())


def is_scrap(text: str) -> bool:
    """Whether it is markup and nothing else. In a block of code, a tag says something."""
    if text[:1].isalpha():
        return False
    shown = text if text.lstrip().startswith(("```", "~~~")) else plain(text)
    return not re.search(r"[^\W_]", re.sub(r"(?m)(?:^| )\d+\.(?= |$)", "", shown))
