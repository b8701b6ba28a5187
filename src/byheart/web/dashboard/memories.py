"""The list of memories, one memory, and the list's export and import."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from starlette.datastructures import UploadFile
from starlette.responses import Response, StreamingResponse

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.errors import InvalidInput
from byheart.features import inspect
from byheart.features.transfer import exporting
from byheart.formats import reading
from byheart.memory import proposing
from byheart.memory.recall import Browsed
from byheart.model.arguments import ById, Filters, Find, Import
from byheart.records import Recalled
from byheart.web import pages
from byheart.web.dashboard.visit import Visit

BYTES, TEAM_BYTES = 2 * 10**9, 100 * 10**6
_FORMATS = {"jsonl": "jsonl", "csv": "csv", "md": "markdown"}
_FILTERS = ("q", "scope", "kind", "tag", "status", "state", "since", "until")
_ARGUMENTS = {"q": "query", "tag": "tags"}
_PAGE = 40
_VERSIONS = 10


def _filters(visit: Visit) -> dict[str, str]:
    return {name: value for name in _FILTERS if (value := visit.given(name))}


def _selection(visit: Visit) -> Find:
    """What the list shows, and so what its export holds."""
    given = {_ARGUMENTS.get(name, name): value for name, value in _filters(visit).items()}
    return visit.find(**given, cursor=visit.given("cursor"), limit=_PAGE, explain=True)


def listed(visit: Visit) -> Response:
    try:
        found = visit.api.run(operations.BROWSE, _selection(visit))
    except InvalidInput as error:  # such as a date that is half typed: the filters must stay
        if error.argument == "cursor":
            error.reword(fix="Go back to the first page.")
        found = Browsed(Recalled([], "none", 0, note=str(error)))
    empty = not found.page.memories and visit.api.read(inspect.is_empty)
    return visit.page(
        "memories", found=found, filters=_filters(visit), labels=visit.labels(), empty=empty
    )


def one(visit: Visit) -> Response:
    api, record = visit.target().require()
    shown = api.run(operations.SHOW, {"id": record.id, "offset": visit.given("offset")})
    details = api.read(inspect.details, record.id)
    ends = [end for link in shown.links for end in (link.source, link.target)]
    others = [*ends, *details.replaced, *filter(None, [shown.superseded_by, shown.current])]
    return visit.page(
        "memory",
        memory=shown,
        record=record,
        proposals=[p for p in api.read(proposing.list_all, closed=True) if p.memory == record.id],
        details=details,
        versions=details.versions if visit.given("versions") else details.versions[:_VERSIONS],
        others=api.run(operations.GET, ById(ids=others)).memories,
    )


def transfer(visit: Visit) -> Response:
    return visit.page("transfer", formats=reading.FORMATS, filters=_filters(visit), chosen={})


def export(visit: Visit) -> Response:
    suffix = visit.one_of("format", list(_FORMATS))
    if visit.given("everything"):
        lines = visit.api.at(None).run(operations.EXPORT, Filters())
    else:
        lines = visit.api.run(operations.EXPORT, _selection(visit))
    # Written first, so that a slow download holds no transaction, and a failure is a page.
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        file.writelines(exporting.WRITERS[_FORMATS[suffix]](lines))
        stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(2**20):
                yield chunk

    headers = pages.HEADERS | {"Content-Disposition": f'attachment; filename="memory.{suffix}"'}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")


def import_(visit: Visit) -> Response:
    upload = visit.form.get("file")
    if not isinstance(upload, UploadFile) or not upload.filename:
        raise InvalidInput("Choose a file to import.")
    name = re.sub(r"[^\w.-]", "_", upload.filename)[-50:].strip(".") or "upload"
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        args = Import(
            path=path,
            format=visit.given("format") or None,
            scope=visit.given("scope") or None,
            project=visit.project,
            dry_run=bool(visit.given("dry_run")),
        )
        try:
            imported = Api(visit.core, visit.caller).run(
                operations.IMPORT, args
            )  # counted as saves
        except InvalidInput as error:
            error.reword(lambda words: words.replace(str(path), name))
            raise
    result = {
        "imported": imported,
        "path": path,
        "chosen": {"format": args.format, "scope": args.scope},
    }
    return visit.page("transfer", formats=reading.FORMATS, filters={}, **result)
