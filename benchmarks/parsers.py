"""The hand-written parsers, with their markers. All that `linear` imports of byheart is here."""

import io
import random
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType

import byheart
from benchmarks import patterns
from benchmarks.patterns import Hostile
from byheart import times
from byheart.clients import config_files, jsonc
from byheart.features import entities, preferences
from byheart.features.history import messages, wording
from byheart.formats import (
    adr,
    adr_fields,
    adr_status,
    basic_memory,
    blocks,
    claude_memory,
    dates,
    instructions,
    notes,
    records,
    statements,
)
from byheart.model import markup as leaks
from byheart.model import prompts, samples, secrets, shell
from byheart.model.rows import Stored
from byheart.repo import code, editing, entries, escapes, headers, markup, origins
from byheart.repo.files import FileTransaction
from byheart.repo.folders import Folder
from byheart.repo.git import Message
from byheart.search import aliases, passages, periods, terms, updates
from byheart.web import pages as html

PACKAGE = byheart
Read = Callable[[str], object]

_DERIVED = 40
_MARKDOWN = ("[", "[a\n", "[a]: b\n", '[a]: b "\n', "> ", ">a\nb\n", "- ", "- a\n", "*a ", "`")
_MARKDOWN += ("# a\nb\n", "<!--", "<!--\n", "[a](", "![", "&", "a|b\n-|-\n", "a:\n\n", "\n", " ")
_ENTRIES = ("<!-- id:\n", "<!-- id: a -->\n", "<!-- id: a§ -->\n## a\n**Tags:** a\n\nb\n", "\r")
_MARKS = "\u0300\u064b"  # out of their canonical order
_KEY = "-----BEGIN PRIVATE" + " KEY-----"
_SECRETS = (f"a: {_KEY}\n", f"{_KEY}\n", f"{_KEY}\nabcdefabcdef§\n", "://a:b§@c ", "pwd=a1§ ")
_FRONT_MATTER = ("a§: b\n", "a: b: c\n", "- a\n", " a\n", "#\n", "\n", "---\n---\na: b\n")


def every(folder: Path) -> Iterator[tuple[str, Read, list[Hostile], list[Hostile]]]:
    """Each parser gets the texts listed here, and a sample of those that its patterns suggest."""

    def imported(module: ModuleType, name: str = "0001-a.md") -> Read:
        path = folder / module.__name__ / name  # an index is read with the files beside it
        path.parent.mkdir()

        def read(text: str) -> object:
            path.write_bytes(text.encode(errors="replace"))
            return list(module.read(path))

        return read

    def note(text: str) -> object:
        (folder / "note.txt").write_bytes(text.encode(errors="replace"))
        found = notes.read(folder / "note.txt", "note")
        return isinstance(found, notes.Note) and found.take_list("tags")

    def removed(text: str) -> None:
        (folder / "edited.txt").write_bytes(text.encode(errors="replace"))
        with FileTransaction() as transaction:
            editor = editing.Editor(transaction, Folder(folder, "."), "edited.txt")
            for entry in editor.document.entries[:1]:
                editor.remove(entry)

    def lines(read: Callable[..., Iterator[object]]) -> Read:
        return lambda text: list(read("a", io.StringIO(text, newline="")))

    def defined(path: str, symbol: str = "a") -> Read:
        return lambda text: code.definition(path, text, symbol)

    def shortened(text: str) -> object:
        return value[1:] if isinstance(value := jsonc.loads(text), list) else value

    def each(*repeated: str, start: str = "", end: str = "") -> list[Hostile]:
        return [Hostile(start, part, end) for part in repeated]

    markdown = each(*_MARKDOWN)
    front = each(*_FRONT_MATTER, start="---\nz: *\n", end="\n---\na")
    front += each(*_FRONT_MATTER, "[", start="---\nz:\n", end="\n---\na")
    heading = each(_MARKS, start="# a", end="\nb")
    header = each("**Tags:** a\n", start="<!-- id: a -->\n")
    status = each("a ", "[", "by 1 ", "a[](", start="# a\n## Status\n")
    source = each("def a():\n", "a = 1\n", "[a]\n", "}a(\n", "- a:\n", "end a = 1\n", "a = 1;")
    listed: list[tuple[str, ModuleType, Read, list[Hostile]]] = [
        ("secrets, refusing", secrets, secrets.kind_in, each(*_SECRETS)),
        ("secrets, masking", secrets, secrets.redact, each(*_SECRETS)),
        ("samples", samples, lambda t: secrets.kind_in(f"pwd={t}"), each("aes1-", "a-")),
        ("leaked markup", leaks, lambda t: leaks.refuse({"text": t}),
         each("</a§>", "<a§>", "</a> ", "`", "```", " ")),
        ("origins", origins, lambda t: origins.canonical(origins.as_written(t)),
         each("a.", "a/", "@", "[", ":", start="https://")),
        ("prompts", prompts, lambda t: prompts.stated_rules(prompts.typed(t)),
         each("<ide_a§>", "<ide_a>b</ide_a>", "<ide_a ", "Always a b. ")),
        ("shell commands", shell, shell.commands, each("sudo ", "a;", "sh -c ", "'")),
        ("a command's errors", shell, shell.error_lines, each("error §\n", "a/", "a:1", " ")),
        ("commit messages", messages,
         lambda t: messages.episode(Message("0", 0, "a", "a", t, []), is_first=False),
         each("Revert \"", "a: b\n")),
        ("what a person says", wording, lambda t: (wording.instructions(t), wording.directs([t])),
         each("No, a b. ", "a ")),
        ("memory file", entries, partial(entries.parse, "a.md"), each(*_ENTRIES) + header + front),
        ("memory file, by headings", editing, partial(entries.parse, "a.md"),
         markdown + heading),
        ("removing an entry", editing, removed, each("# a\nb\n", *_ENTRIES)),
        ("escapes", escapes, lambda t: escapes.restore(escapes.line(escapes.section(t))), []),
        ("symbols in Python", code, defined("a.py"), source + each("def a():0\n")),
        ("symbols in other code", code, defined("a.go", "a.a"), source),
        ("symbols in markdown", code, defined("a.md"), markdown),
        ("front matter", notes, note, front + each(",", "{,", start="---\ntags: a", end="\n---\n")),
        ("statements", statements, statements.split,
         markdown + each("**a**\n", "<a1>\n", "- a\nB\n")),
        ("blocks", blocks, statements.split, each("<b>\n</c>\n", "1. a\n- b\n")),
        ("markup", markup, lambda t: markup.is_scrap(markup.without_pictures(t)), markdown),
        ("dates in text", dates, dates.first, []),
        ("header lines", headers, partial(entries.parse, "a.md"),
         each("**Date:** a ", "a b\n", "a,\n", " ", start="# a\n**Status:** ")),
        ("a record's status", adr_status, adr_status.word, []),
        ("a record's fields", adr_fields, adr_fields.split,
         each("a b\n", "|a|b|\n", "**Date:** a ", start="# a\nStatus: ")),
        ("decision records", adr, imported(adr), status),
        ("basic-memory", basic_memory, imported(basic_memory), each("[[a§]]", "- [a] b\n")),
        ("Claude's memory", claude_memory, imported(claude_memory, "MEMORY.md"), []),
        ("instructions", instructions, imported(instructions),
         each("@a ", "<!-- byheart:begin -->")),
        ("JSON", records, lines(records.read_json),
         each("{}", "[", "{\n", "{}\n", '"', ",", "{},")),
        ("CSV", records, lines(records.read_table),
         each(",", ",a§", ",a", '\n"a"b', '"', start="text,id")),
        ("pg_dump", records, lines(records.read_dump),
         each("\\", start="COPY memories (b) FROM stdin;\n")),
        ("Postgres arrays", records, records.postgres_array, []),
        ("JSON with comments", jsonc, lambda t: jsonc.rewrite(t, {"a": [1]}),
         each("1,", "{},", "1,//\n", "1,/**/", "§1,", start='{"a":[', end="1]}")
         + each('"§":1,', '"a":[],', start="{", end="}")),
        ("JSON with comments, one item less", jsonc, lambda t: jsonc.rewrite(t, shortened(t)),
         each("1,", "1,2,", "{},", start="[", end="1]")),
        ("TOML", config_files,
         lambda t: config_files.rewrite_toml(t, tomllib.loads(t) | {"z": {"a": 1}}),
         each("[a§]\n", "[[a]]\n", "#\n", "[a.b§]\n") + each("[\n", start='a="""', end='"""')),
        ("terms", terms, terms.terms, each("a/", "aB", "é", "A", _MARKS, "\u093c\u094d")),
        ("passages", terms, lambda t: passages.split(Stored(text=t)), each(". ", "a (a) ")),
        ("aliases", aliases, aliases.stated, each("ab cd (ac) ", "a aka ")),
        ("dates", periods, lambda t: periods.named_in(t, 0), []),
        ("times", times, lambda t: times.parse(t, "at"), []),
        (
            "updates",
            updates,
            lambda t: updates.outdates(Stored(text=t), Stored(text=f"{t} 2")),
            each("a ", "for ", "uses ", "a§ ", "runs 1 "),
        ),
        ("entities", entities, lambda t: entities.extract(Stored(text=t)), []),
        ("preferences", preferences, preferences.stated, []),
        ("dashboard, markdown", html, html.markdown, markdown),
        ("dashboard, lists", html, lambda t: html.with_code(html.unmarked(t)), []),
        ("dashboard, changes", html, lambda t: html.difference(f"a{t}b", t), each("a\n")),
    ]  # fmt: skip
    for name, module, read, texts in listed:
        derived = [t for use in patterns.uses_in(module) for t in patterns.hostile(use.pattern)]
        derived = random.Random(0).sample(derived, min(len(derived), _DERIVED))
        yield name, partial(_refusing, read), texts, derived


def _refusing(read: Read, text: str) -> None:
    terms.cached_terms.cache_clear()
    records.plain_name.cache_clear()
    with suppress(byheart.ByheartError, ValueError, RecursionError):
        read(text)
