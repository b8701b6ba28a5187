"""The rows of a CSV file, as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from byheart.errors import InvalidInput
from byheart.formats import columns
from byheart.formats.items import Item, Items, Skipped

_DELIMITERS = ",;\t|"
_LONGEST_CELL = 2**31 - 1


def header(head: list[str]) -> tuple[int, str] | None:
    """The index of the header among a file's first lines, and its delimiter."""
    best, found = (0, False), None
    for index, line in enumerate(head):
        for delimiter in _DELIMITERS:
            names = {columns.plain(cell) for cell in line.split(delimiter)}
            has_text = not names.isdisjoint({*columns.TEXT, "from_memory_id"})
            # A header that lacks the text must win too, or a row with the kind `fact` would.
            if has_text or len(names & columns.KNOWN) > 1:
                # A title above the header may be a column's name too, such as "Notes".
                score = (len(names & columns.KNOWN) + (delimiter in line), "text" in names)
                if score > best:
                    best, found = score, (index, delimiter) if has_text else None
        if found and best[0] > 2:
            break
    return found


def read(name: str, lines: Iterator[str]) -> Items:
    """Each row that is not blank, by the names of its columns."""
    csv.field_size_limit(_LONGEST_CELL)
    head = list(islice(lines, 30))
    if not any(map(str.strip, head)):
        return
    if not (found := header(head)):
        raise InvalidInput(
            f"{name} has no column named `text`.",
            "Add a header row that names it, and save the file as CSV.",
        )
    above, delimiter = found
    padded = f"{delimiter} " in head[above]
    rows = csv.reader(
        chain(head[above:], lines), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    names: list[str] = []
    while True:
        place = f"{name}:{above + rows.line_num + 1}"
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield Skipped(
                place,
                f"The quotes from here to line {above + rows.line_num} do not pair up ({error}). "
                "Put the cell in quotes, and double each quote inside it.",
            )
            continue
        if not names:
            names = _names(place, cells)
        elif cells == ["```"]:  # pasted from a chat
            continue
        elif any(map(str.strip, cells)) and list(map(columns.plain, cells)) != names:
            yield _row(place, names, cells, delimiter)


def _names(place: str, cells: list[str]) -> list[str]:
    names = [columns.plain(cell) for cell in cells]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InvalidInput(f"{place}: Two columns are named `{twice[0]}`.", "Rename one.")
    return names


def _row(place: str, names: list[str], cells: list[str], delimiter: str) -> Item | Skipped:
    if any(map(str.strip, cells[len(names) :])):
        return Skipped(
            place,
            f"The row has {len(cells)} cells, and the header {len(names)}. Put quotes around "
            f"text that holds {delimiter!r}.",
        )
    if re.search("[\udc80-\udcff]", "".join(cells)):
        return Skipped(place, 'The row is not UTF-8. Save the file as "CSV UTF-8".')
    pairs = enumerate(zip(names, cells, strict=False), 1)
    return Item(place, {name or f"column_{n}": cell for n, (name, cell) in pairs if cell.strip()})
