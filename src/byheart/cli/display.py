"""Replies as a person reads them."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click
import msgspec

from byheart import times
from byheart.cli import idle
from byheart.cli.context import columns, printable, wrapped
from byheart.model import ids
from byheart.plural import count
from byheart.quoting import label, visible
from byheart.records import (
    Episode,
    Forgotten,
    Machine,
    Memory,
    Rated,
    Recalled,
    Remembered,
    Revised,
    Shown,
    Status,
)

if TYPE_CHECKING:
    from byheart.features.entities import EntityGraph
    from byheart.features.outcomes import Recommendations
    from byheart.features.preferences import PreferenceList
    from byheart.features.sync.commands import Synced
    from byheart.features.tidy import Tidied
    from byheart.features.transfer.importing import Imported
    from byheart.features.walk import Walked


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(label, names))


def _entry(id: str, facts: Iterable[str], body: Iterable[str]) -> str:
    id = label(id)
    head = click.style(wrapped("  ".join(filter(None, facts)), len(id) + 2), dim=True)
    return "\n  ".join([f"{click.style(id, fg='cyan')}  {head}", *body])


def memory(item: Memory) -> str:
    facts = [
        label(item.kind),
        label(item.scope) + (f" {label(item.project)}" if item.project else ""),
        f"by {label(item.author)}"
        if item.author and item.scope.startswith(("team", "room:"))
        else "",
        times.day(item.at),
        item.state if item.state != "active" else "",
        label(item.status),
        "pinned" if item.pinned else "",
        *(f"#{label(tag)}" for tag in item.tags),
        *map(label, item.files),
        f"stale: {listed(item.stale)}" if item.stale else "",
        f"maybe outdated by {label(item.maybe_outdated_by)}" if item.maybe_outdated_by else "",
        f"correction proposed: {label(item.proposal)}" if item.proposal else "",
        "excerpt" if item.excerpt else "",
    ]
    body = [click.style(wrapped(visible(item.title), 2), bold=True)] if item.title else []
    body.append(wrapped(printable(item.text), 2))
    if item.evidence:
        body += (
            click.style(f"! {visible(line)}", fg="yellow") for line in item.evidence.split("\n")
        )
    if item.explain:
        parts = [f"{name} {value:+.3f}" for name, value in item.explain.items()]
        body.append(click.style(f"{parts[0]} = {', '.join(parts[1:])}", dim=True))
    return _entry(item.id, facts, body)


def episode(item: Episode) -> str:
    facts = [item.source, times.day(item.at), *map(label, item.files[:3])]
    return _entry(item.id, facts, [wrapped(printable(item.text), 2)])


def remembered(reply: Remembered) -> str:
    verbs = {"saved": "Saved", "known": "Already known as", "proposed": "Proposed to replace"}
    verb = verbs[reply.result]
    similar = ["\nSimilar:", *map(memory, reply.similar)] if reply.similar else []
    return "\n".join([f"{verb} {label(reply.id)}", *similar])


def advice(reply: Remembered) -> str | None:
    """The reply's note, with a command where it tells an agent how to retire a memory."""
    old = label(reply.similar[0].id) if len(reply.similar) == 1 else "ID"
    command = f"run `byheart revise {old} --superseded-by {label(reply.id)}`."
    for_agents = r"remember the same text again .{0,999}?[]`]\."
    return reply.note and re.sub(for_agents, lambda _: command, reply.note)


def recalled(reply: Recalled) -> str:
    parts = [memory(item) for item in reply.memories]
    if reply.match == "weak":
        parts.insert(0, click.style("Only weak matches:", dim=True))
    if reply.cursor:
        parts.append(click.style(f"For more, add --cursor {reply.cursor}", dim=True))
    if reply.history:
        parts += (
            click.style("From the project's history:", dim=True),
            *map(episode, reply.history),
        )
    return "\n\n".join(parts) or "No memory matches."


def table(reply: Recalled, *, filtered: bool) -> str:
    """One line for each memory. On a terminal it is cut to fit."""
    if not reply.memories:
        return "No memory matches." if filtered else "There are no memories here yet."
    rows = [
        (label(m.id), times.day(m.at), label(m.kind), label(m.project or m.scope))
        for m in reply.memories
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    room = max(columns() - sum(widths) - 2 * len(widths), 20)
    lines = []
    for item, row in zip(reply.memories, rows, strict=True):
        id, *facts = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        marks = "[pinned] " * item.pinned + "[stale] " * bool(item.stale)
        text = visible(" ".join(f"{item.title and item.title + ':'} {item.text}".split()))
        head = f"{click.style(id, fg='cyan')}  {click.style('  '.join(facts), dim=True)}"
        lines.append(f"{head}  {cut(marks + text, room)}")
    if reply.cursor:
        lines.append(click.style(f"For more, add --cursor {reply.cursor}", dim=True))
    return "\n".join(lines)


def cut(text: str, width: int) -> str:
    if 2 * len(text) <= width:
        return text
    from rich.cells import cell_len, set_cell_size  # a Chinese character takes two columns

    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def shown(reply: Shown) -> str:
    lines = []
    if reply.next_offset:
        lines.append(f"\nFor the rest, add --offset {reply.next_offset}")
    if reply.path:
        lines.append(f"\nFile: {label(reply.path)}")
    if reply.scope == "history":
        lines += ("", *(f"{name.title()}: {label(v)}" for name, v in reply.metadata.items()))
    else:
        lines.append("\nHistory:")
    for change in reply.history:
        who = (f"by {label(change.author)}" if change.author else "in the file") + (
            f" in {label(change.source)}" if change.source else ""
        )
        why = f": {visible(change.reason)}" if change.reason else ""
        lines.append(
            f"  {change.version}  {times.minute(change.at)}  {label(change.action)} {who}{why}"
        )
        lines += (f"       {label(name)} was {value!r}" for name, value in change.was.items())
    if reply.links:
        lines.append("\nLinks:")
        lines += (
            f"  {label(k.source)} {label(k.type)} {label(k.target)} ({k.weight:g})"
            for k in reply.links
        )
    return "\n".join([memory(reply), *map(printable, lines)])


def revised(reply: Revised) -> str:
    return f"{reply.result.capitalize()} {label(reply.id)}: version {reply.version}"


def forgotten(reply: Forgotten, erased: bool) -> str:
    episodes = sum(id.startswith(ids.EPISODE) for id in reply.forgotten)
    removed = f"Removed {count(episodes, 'episode', 'episodes')}. " if episodes else ""
    if episodes == len(reply.forgotten) > 0 and not reply.proposed:
        return removed.strip()
    done = (
        f"{removed}{'Erased' if erased else 'Archived'} {count(len(reply.forgotten) - episodes)}."
    )
    if reply.proposed:
        proposed = f"Proposed to {'erase' if erased else 'archive'} {listed(reply.proposed)}."
        return f"{done} {proposed}" if reply.forgotten else proposed
    if not reply.forgotten and reply.missing:
        return ""
    if erased or not reply.forgotten:
        return done
    which, id = ("it", label(reply.forgotten[0])) if len(reply.forgotten) == 1 else ("one", "ID")
    return f"{done} To restore {which}: byheart revise {id} --state active"


def rated(reply: Rated) -> str:
    return f"Rated {count(len(reply.rated))}." if reply.rated else ""


def machine(one: Machine) -> str:
    remark = " (this one)" if one.this else ", and has changes to pick up" * one.behind
    return f"{label(one.name)} last synced {times.minute(one.synced_at)}{remark}"


def synced(reply: "Synced", *, with_key: bool) -> str:
    if reply.key is None:
        return ""
    text = f"Sent {count(reply.sent)}, received {reply.received:,}."
    if not with_key:
        return text if reply.sent or reply.received else idle.SYNCED
    return (
        f"{text} The folder's key is:\n\n{reply.key}\n\nOn each other machine, run `byheart sync "
        "DIR --key -` and paste it. Keep it out of the folder."
    )


def status(reply: Status) -> str:
    scopes = ", ".join(f"{number:,} {label(scope)}" for scope, number in reply.scopes.items())
    waiting = reply.pending and reply.search != "keyword"
    rows = {
        "Memories": f"{reply.memories:,}" + (f" ({scopes})" if scopes else ""),
        "Pending": f"{reply.pending:,} found only by keywords so far" if waiting else "",
        "History": reply.history and idle.sources(reply.history),
        "Project": label(reply.project or "") or "none: not in a git repository",
        "Projects": listed(reply.projects) or "none yet",
        "Search": reply.search + ("" if reply.search == "keyword" else f", with {reply.model}"),
        "Store": reply.store,
        "Server": reply.server,
        "Member": reply.member,
        "Rooms": listed(reply.rooms),
    }
    lines = [f"{name:<10}{wrapped(value, 10)}" for name, value in rows.items() if value]
    lines += (
        f"Proposal  {p.id}: {p.action} {label(p.memory)}, by {label(p.proposer)}"
        for p in reply.proposals
    )
    lines += (
        f"Proposal  {p.id}: {p.action} {label(p.memory)}, {p.state}"
        + (f" by {label(p.decided_by)}" if p.decided_by else "")
        for p in reply.closed_proposals
    )
    lines += (f"Machine   {machine(one)}" for one in reply.machines)
    if reply.uncommitted:
        files = count(reply.uncommitted, "memory file", "memory files")
        lines.append(f"Git       {files} not yet committed")
    lines += (f"Problem   {problem}" for problem in reply.problems)
    if reply.recoverable:
        lines.append(f"Recover   {listed(reply.recoverable)}")
    for client, did in reply.clients.items():
        recalls = count(did["recalls"], "recall", "recalls")
        saves, injected = count(did["saves"], "save", "saves"), f"{did['injected']:,} characters"
        lines.append(f"Client    {label(client)}: {recalls}, {saves}, {injected} from hooks")
    return printable("\n".join(lines))


def outline(reply: Any) -> str:
    """Any reply that has no wording of its own."""
    import yaml

    text = yaml.safe_dump(msgspec.to_builtins(reply), allow_unicode=True, sort_keys=False)
    return printable(text.strip())


def walked(reply: "Walked") -> str:
    lines = []
    for node in reply.nodes:
        link = (node.via.source, node.via.type, node.via.target) if node.via else ()
        via = f"[{' '.join(map(label, link))}] " if link else ""
        text = " ".join(node.memory.text.split())[:100]
        lines.append(
            f"{'  ' * node.depth}{label(node.memory.id)}  {via}{text}  ({node.links_in} in, "
            f"{node.links_out} out)"
        )
    lines += ["There is more: raise --limit, or narrow the walk."] * reply.truncated
    return printable("\n".join(lines))


def entities(reply: "EntityGraph") -> str:
    found = [
        f"{visible(e.name)}  ({label(e.type)}; in {listed(e.memories)})" for e in reply.entities
    ]
    relations = [visible(f"{r.source} --{r.relation}--> {r.target}") for r in reply.relations]
    return "\n".join([*found, "", *relations]).strip() or "No entity matches."


def preferences(reply: "PreferenceList") -> str:
    lines = (
        f"{label(p.key)} = {visible(p.value)}  ({'stated' if p.stated else 'learned'}; "
        f"{listed(p.sources)})"
        for p in reply.preferences
    )
    return "\n".join(lines) or "No preferences yet."


def recommendations(reply: "Recommendations") -> str:
    lines = (
        f"{t.score:.2f}  {visible(t.tool)}  {t.success_rate:.0%} of {t.tries} "
        f"{'similar' if t.similar else 'other'} tasks"
        for t in reply.tools
    )
    return "\n".join(lines) or "No outcomes are recorded yet."


def tidied(reply: "Tidied") -> str:
    lines = [f"{count(reply.memories)} in the scope {reply.scope}.", *reply.insights]
    for name, total in reply.found.items():
        if total:
            lines.append(f"\n{name.replace('_', ' ').capitalize()}: {total:,}")
        for finding in getattr(reply, name):
            for number, item in enumerate(finding.memories):
                text = " ".join(item.text.split())
                lines.append(f"{'    ' if number else '  - '}{label(item.id)}  {text}")
            lines += [f"    Draft: {finding.draft}"] * bool(finding.draft)
    if reply.restored:
        lines.append(f"\nRestored {count(reply.restored)}.")
    if reply.run:
        lines.append(f"\nMerged {count(reply.merged)}. To undo: byheart tidy --undo {reply.run}")
    return printable("\n".join(lines))


def imported(reply: "Imported") -> str:
    counts = {
        "link" if reply.links == 1 else "links": reply.links,
        "updated": reply.updated,
        "already known": reply.known,
        "skipped": len(reply.skipped),
    }
    verb = "Would import" if reply.dry_run else "Imported"
    rest = "".join(f", {number:,} {name}" for name, number in counts.items() if number)
    source = f" from {reply.format}" if reply.format else ""
    return f"{verb} {count(reply.imported)}{source}{rest}."
