"""Import from an upload, and export as a download."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from starlette.datastructures import UploadFile
from starlette.responses import Response, StreamingResponse

from byheart.errors import InvalidInput
from byheart.features.transfer import exporting, importing
from byheart.formats import jsonl, reading, spreadsheet
from byheart.model import parameters
from byheart.model.arguments import Filters
from byheart.web import pages
from byheart.web.dashboard import memories
from byheart.web.dashboard.visit import Visit

BYTES, TEAM_BYTES = 2 * 10**9, 100 * 10**6
_WRITERS = {"jsonl": jsonl.write, "csv": spreadsheet.write, "md": exporting.WRITERS["markdown"]}


def page(visit: Visit) -> Response:
    return visit.page("transfer", formats=reading.FORMATS, imported=None)


def export(visit: Visit) -> Response:
    suffix = visit.one_of("format", list(_WRITERS))
    selection = parameters.parse(Filters, memories.selected(visit) | {"project": visit.project})
    # Written first, so that a slow download holds no transaction, and a failure is a page.
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        file.writelines(_WRITERS[suffix](exporting.export(visit.core, visit.caller, selection)))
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
        try:
            imported = importing.import_file(
                visit.core,
                visit.caller,
                path,
                format=visit.given("format") or None,
                scope=visit.given("scope") or None,
                project=visit.project,
                dry_run=bool(visit.given("dry_run")),
            )
        except InvalidInput as error:
            raise InvalidInput(str(error).replace(str(path), name)) from None
    return visit.page("transfer", formats=reading.FORMATS, imported=imported, path=path)
