"""Finds the text that defines a name in a source file."""

import re
import textwrap
from collections import Counter

from byheart.repo.entries import slug

_KEYWORDS = (
    "def|defp|defmodule|class|function|func|fn|fun|sub|proc|struct|enum|union|trait|interface|type"
    "|module|mod|namespace|object|record|message|service|table|view|const|let|var|val|static|define"
)
_NOT_A_TYPE = r"(?!(?:return|await|new|throw|yield|else|if|while|case|import|from|export \{)\b)"
# Most certain first: a keyword; a function after its type; an assignment or a key; a table.
_DEFINITIONS = (
    rf"(?![ \t]*(?://|\*|/\*|--|# |import\b)).*?\b(?i:{_KEYWORDS})[ \t*]+"
    r"(?:\(.{0,500}?\) *+|self\.|(?i:if not exists) )?NAME(?![\w$])",
    rf"[ \t]*{_NOT_A_TYPE}(?:[\w<>\[\],.?:@*&]+[ \t]+)*[*&]*(?:\w+::)?NAME *[(<].*(?<![;\s])\s*$",
    rf"[ \t]*{_NOT_A_TYPE}(?:[\w<>\[\]]+[ \t]+)*[\"']?NAME[\"']?\??[ \t]*(?::|=(?!=))",
    r"\[+(?:[\w-]+\.)*NAME\]",
)
_LONGEST_LINE = 500
_MOST_REPEATS = 20
_SPARE_LINES = 200
"""Both limit how much that is part of one definition is taken again for another."""


def definition(path: str, text: str, symbol: str) -> str | None:
    """A symbol may be nested, as in `Cart.total`. In markdown it is a heading."""
    if path.lower().endswith((".md", ".markdown")):
        return _section(text.split("\n"), symbol)
    names = re.split(r"\.|::|#", symbol.removesuffix("()"))
    if names[-1] not in text:
        return None
    if path.endswith((".py", ".pyi")) and (found := _python(text, names)):
        return textwrap.dedent(found)
    lines = text.split("\n")
    for name in names[:-1]:  # a method may stand outside its type, as in Go
        outer = _block(lines, name)
        lines = outer if outer and _block(outer, names[-1]) else lines
    block = _block(lines, names[-1])
    return textwrap.dedent("\n".join(block)) if block else None


def _python(text: str, names: list[str]) -> str | None:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            nodes: list[ast.AST] = [ast.parse(text)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

    def defines(node: ast.AST, name: str) -> bool:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            return any(getattr(target, "id", None) == name for target in targets)
        return isinstance(node, ast.stmt) and getattr(node, "name", None) == name

    for name in names:
        own = [n for outer in nodes for n in ast.iter_child_nodes(outer) if defines(n, name)]
        nodes = own or [n for outer in nodes for n in ast.walk(outer) if defines(n, name)]
    lines, parts = text.split("\n"), []
    taken: Counter[int] = Counter()
    for node in nodes:  # several, where it is overloaded or has a setter
        assert isinstance(node, ast.stmt)
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        taken[first] += 1
        if taken[first] <= _MOST_REPEATS:
            parts += lines[first - 1 : node.end_lineno]
    return "\n".join(parts)


def _block(lines: list[str], name: str) -> list[str]:
    """The line that defines the name, what is indented under it, and the line that closes it."""
    naming = [n for n, line in enumerate(lines) if name and name in line[:_LONGEST_LINE]]
    for form in _DEFINITIONS:
        pattern = re.compile(form.replace("NAME", re.escape(name)))
        if starts := [n for n in naming if pattern.match(lines[n][:_LONGEST_LINE])]:
            return _blocks(lines, starts)
    return []


def _blocks(lines: list[str], starts: list[int]) -> list[str]:
    found: list[str] = []
    reached = 0
    for start in starts:
        if start >= reached or len(found) < len(lines) + _SPARE_LINES:
            end = _end(lines, start)
            found += lines[start:end]
            reached = max(reached, end)
    return found


def _end(lines: list[str], start: int) -> int:
    depth, end = _indent(lines[start]), start + 1
    table = lines[start].startswith("[")
    for number in range(start + 1, len(lines)):
        if not (line := lines[number]).strip():
            continue
        if table:
            belongs = not line.startswith("[")
        else:
            closing = _indent(line) == depth and re.match(
                r"\s*(?:[{}\])>]|- |end\b|where\b|rescue\b|ensure\b|(?:public|private|protected):"
                r"|#(?:if|el|endif))",
                line,
            )
            belongs = _indent(line) > depth or bool(closing)
        if not belongs:
            break
        end = number + 1
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _section(lines: list[str], heading: str) -> str | None:
    start, level, fenced = None, 0, False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (found := re.match(r"(#{1,6}) +(.*)", line)):
            if start is not None and len(found[1]) <= level:
                return "\n".join(lines[start:number]).rstrip()
            if start is None and slug(found[2], 400) == slug(heading, 400):
                start, level = number, len(found[1])
    return None if start is None else "\n".join(lines[start:]).rstrip()
