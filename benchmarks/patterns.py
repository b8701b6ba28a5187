"""Finds the regular expressions of a package, and derives hostile texts from their own literals."""

import ast
import importlib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from re import _compiler, _parser  # type: ignore[attr-defined]
from types import ModuleType
from typing import Any

_SCANS = {"search", "findall", "finditer", "sub", "subn", "split"}
_METHODS = {*_SCANS, "match", "fullmatch"}
_USUAL = " \n\ta0A-_./é"
_SAMPLES = 12
_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Use:
    place: str
    pattern: re.Pattern[str]
    method: str
    """`match`, `fullmatch`, or `finditer` for every way of scanning."""


@dataclass(frozen=True)
class Hostile:
    start: str
    repeated: str
    end: str = ""

    def text(self, length: int) -> str:
        """`§` in the repeated part stands for its number."""
        if "§" not in self.repeated:
            return self.start + self.repeated * (length // len(self.repeated)) + self.end
        count = length // (len(self.repeated) + 5)
        parts = (self.repeated.replace("§", f"{number:06}") for number in range(count))
        return self.start + "".join(parts) + self.end


def uses(package: ModuleType) -> Iterator[Use]:
    root = Path(package.__path__[0])
    for path in sorted(root.rglob("*.py")):
        if re.search(r"(?m)^ *import re$", path.read_text("utf-8")):
            parts = path.relative_to(root.parent).with_suffix("").parts
            yield from uses_in(importlib.import_module(".".join(parts).removesuffix(".__init__")))


@cache
def uses_in(module: ModuleType) -> list[Use]:
    """What is given to `re`, and every raw string that may reach it through a table or a variable.

    Such a string counts as used in each way that the module uses patterns which it does not name.
    """
    source = Path(module.__file__ or "").read_text("utf-8")
    tree = ast.parse(source)
    calls = [n for n in ast.walk(tree) if isinstance(n, ast.Call)]
    found, seen, unnamed = [], set(), set()

    def add(node: ast.AST, pattern: re.Pattern[str], method: str) -> None:
        place = f"{module.__name__.partition('.')[2]}:{getattr(node, 'lineno', 0)}"
        found.append(Use(place, pattern, "finditer" if method in _SCANS else method))

    for call in calls:
        if not isinstance(call.func, ast.Attribute):
            continue
        owner, method = call.func.value, call.func.attr
        if ast.unparse(owner) == "re" and method in (*_METHODS, "compile"):
            seen.update(ast.walk(call.args[0]))
            flags = [a for a in (*call.args[1:], *(k.value for k in call.keywords)) if _is_flag(a)]
            pattern = re.compile(_value(call.args[0], module), *(_value(f, module) for f in flags))
            if method != "compile":
                add(call, pattern, method)
                unnamed |= {method} if _UNKNOWN in pattern.pattern else set()
            elif not _is_constant(pattern, module):
                add(call, pattern, "finditer")
        elif method in _METHODS and isinstance(owner, ast.Name):
            if isinstance(compiled := vars(module).get(owner.id), re.Pattern):
                add(call, compiled, method)
            elif method != "split":
                unnamed.add(method)
    used = {use.pattern for use in found}
    for compiled in vars(module).values():
        if isinstance(compiled, re.Pattern) and compiled not in used:
            add(tree, compiled, "finditer")
    named = {n.id for n in seen if isinstance(n, ast.Name)} | {
        ast.unparse(n.value) for n in ast.walk(tree) if isinstance(n, ast.FormattedValue)
    }
    lines = source.encode().splitlines()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in named & {*vars(module)}:
            seen.update(ast.walk(node))  # measured as a part of what names it
        elif isinstance(node, ast.Constant | ast.JoinedStr) and node not in seen:
            seen.update(ast.walk(node))
            if lines[node.lineno - 1].startswith((b'r"', b"r'", b'rf"', b"rf'"), node.col_offset):
                try:
                    pattern = re.compile(_value(node, module))
                except re.error:  # a replacement, such as \1
                    continue
                for method in unnamed or {"finditer"}:
                    add(node, pattern, method)
    return list(
        {
            (use.pattern, use.method): use for use in found if use.pattern.pattern != _UNKNOWN
        }.values()
    )


def _is_flag(node: ast.expr) -> bool:
    return bool(re.fullmatch(r"re\.[A-Z]+( \| re\.[A-Z]+)*", ast.unparse(node)))


def _is_constant(pattern: re.Pattern[str], module: ModuleType) -> bool:
    return any(isinstance(v, re.Pattern) and v == pattern for v in vars(module).values())


def _value(node: ast.expr, module: ModuleType) -> Any:
    """A part that only a call can tell is a plain word."""
    if isinstance(node, ast.JoinedStr):
        parts = (p.value if isinstance(p, ast.FormattedValue) else p for p in node.values)
        return "".join(str(_value(part, module)) for part in parts)
    try:
        value = eval(ast.unparse(node), dict(vars(module)))
    except NameError:
        return _UNKNOWN
    return value.decode("latin-1") if isinstance(value, bytes) else value


@cache
def hostile(pattern: re.Pattern[str]) -> list[Hostile]:
    """Texts that nearly match: each start of a match again and again, and each loop fed forever."""
    parsed = _parser.parse(pattern.pattern, pattern.flags)
    chance = random.Random(0)
    letters = "".join(dict.fromkeys(_USUAL + "".join(_literals(parsed))))
    found = []

    def character(item: Any) -> list[str]:
        one = _compiler.compile(_parser.SubPattern(parsed.state, [item]), pattern.flags)
        return [letter for letter in letters if one.match(letter)]

    options: dict[str, list[str]] = {}

    def sample(items: Any, before: str) -> str:
        text = ""
        for code, value in items:
            name = str(code)
            if name in ("ANY", "IN", "NOT_LITERAL"):
                if (key := repr((code, value))) not in options:
                    options[key] = character((code, value))
                # Most often the same one, so that neighbouring loops compete for it.
                text += chance.choice(options[key][: chance.choice((1, 3, 99))] or [""])
            elif name == "LITERAL":
                text += chr(value)
                continue
            elif name == "BRANCH":
                text += sample(chance.choice(value[1]), before + text)
            elif name in ("SUBPATTERN", "ASSERT"):
                text += sample(value[-1], before + text)
            elif name == "ATOMIC_GROUP":
                text += sample(value, before + text)
            elif name == "ASSERT_NOT":
                sample(value[-1], before + text)
            elif name.endswith("_REPEAT"):
                least, most, body = value
                start = before + text
                bodies = [sample(body, start) for _ in range(3 if most > 1 else 1)]
                if most > 1:
                    again = (*bodies, bodies[0] + bodies[1], start + bodies[0], start)
                    found.extend(Hostile(start, part, end) for part in again for end in ("\0", "a"))
                text += bodies[0] * max(least, chance.choice((0, 1, 1)))
            found.extend(Hostile("", before + text + end) for end in ("", " ", "\n"))
        return text

    for _ in range(_SAMPLES):
        whole = sample(parsed, "")
        found += (Hostile("", whole + end) for end in ("", "\n"))
    found += (Hostile("", letter, "\0") for letter in letters)
    return [text for text in dict.fromkeys(found) if 0 < len(text.repeated) < 200]


def _literals(item: Any) -> Iterator[str]:
    if isinstance(item, tuple) and item and str(item[0]) in ("LITERAL", "NOT_LITERAL"):
        yield chr(item[1])
    elif isinstance(item, tuple) and item and str(item[0]) == "RANGE":
        yield chr(item[1][0])
    elif isinstance(item, tuple | list | _parser.SubPattern):
        for part in item:
            yield from _literals(part)
