"""Reading one memory whole."""

from msgspec.structs import asdict

from byheart import times
from byheart.access import memory_folders, scopes
from byheart.errors import InvalidInput
from byheart.memory import anchors, fading, links, machines, views
from byheart.memory.call import Call
from byheart.model import limits
from byheart.model.arguments import Show
from byheart.model.caller import Caller
from byheart.model.rows import Stored
from byheart.quoting import label
from byheart.records import Shown
from byheart.repo import git
from byheart.repo_index import erase, history
from byheart.store import memories
from byheart.store.base import Transaction

_SECTION = 3000  # characters of a reply for the history, and as many for the links


def show(call: Call, args: Show) -> Shown:
    caller = call.caller
    project = call.project
    with call.read() as tx:
        stranded = _stranded(tx, caller, args.id)
        memory = stranded or scopes.require(tx, caller, args.id)
        space = scopes.space_of(tx, memory)
        viewer = views.Viewer(tx, call, [space])
        shown = Shown(**asdict(viewer.brief(memory)))
        if space.scope == "repo":
            shown.path = _path(tx, memory)
            try:
                shown.history = history.of(tx, memory)[::-1]
            except git.Refused as refusal:
                shown.note = f"Its history is unknown. {refusal}"
        else:
            shown.history = memories.history(tx, [memory.seq])[memory.seq][::-1]
        shown.links = [links.view(link) for link in links.around(tx, caller, [memory.seq])]
        head = scopes.current(tx, caller, memory)
        conflict = machines.conflict_advice(tx, caller, memory)
    shown.created_at, shown.updated_at = times.iso(memory.created_at), times.iso(memory.updated_at)
    shown.author, shown.metadata = memory.author or None, memory.metadata
    shown.fading = round(fading.score(memory, call.now), 3)
    shown.stage, shown.helpful, shown.unhelpful = (
        fading.stage(shown.fading),
        memory.helpful,
        memory.unhelpful,
    )
    if memory.preserved_until is not None:
        shown.preserved_until = fading.preservation(memory.preserved_until)
    notes = _trim(shown)
    if head.id != memory.id:
        shown.current = viewer.name(head.space, head.id)
        notes.insert(0, f"This is outdated. The current memory is {label(shown.current)}.")
    if stranded:
        notes.insert(0, f"The working tree that held its file is gone. {scopes.RECOVER}")
    if project and project.unread and space.scope == "repo":
        notes.append(str(project.problems[0]))
    shown.note = views.notes(*notes, conflict, shown.note, anchors.advice([shown]))
    page(shown, memory.text, args.offset)
    return shown


def _stranded(tx: Transaction, caller: Caller, id: str) -> Stored | None:
    lost = None if scopes.lookup(tx, caller, [id]) else scopes.saved_elsewhere(tx, caller, id)
    return lost if lost and erase.is_stranded(tx, lost) else None


def _path(tx: Transaction, memory: Stored) -> str:
    return memory_folders.folder_of(tx, memory.space).file(memories.file_entry(tx, memory).file)


def _trim(shown: Shown) -> list[str]:
    """Cut what would crowd out the text, and say what was cut."""
    cut = []
    for change in shown.history:
        change.was = {
            name: views.shortened(value) for name, value in change.was.items() if name != "anchors"
        }
    for name in ("history", "links"):
        entries = getattr(shown, name)
        if (count := views.fitting(entries, _SECTION)) < len(entries):
            setattr(shown, name, entries[:count])
            cut.append(f"{len(entries) - count} more in `{name}`")
    if views.size(shown.metadata) > _SECTION:
        shown.metadata = {}
        cut.append("the metadata")
    return [f"Left out for size: {', '.join(cut)}. `byheart export` has it all."] if cut else []


def page(shown: Shown, text: str, offset: int) -> None:
    """Gives it as much of the text, from the offset on, as a reply has room for."""
    if offset > len(text):
        raise InvalidInput(f"`offset` is past the end: the text has {len(text):,} characters.")
    shown.text, shown.offset = "", offset
    room = max(limits.REPLY - views.size(shown) - 20, 1000)
    part = text[offset : offset + room]
    while (excess := views.size(part) - room) > 0:  # escapes take more room than they hold
        part = part[: -max(excess // 6, 1)]
    shown.text, shown.excerpt = part, len(part) < len(text)
    if offset + len(part) < len(text):
        shown.next_offset = offset + len(part)
