"""One column of a table: TSV, where quotes are plain characters, or CSV, where they quote."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import normalize

from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.settings import nearest

TEXT_HEADINGS = ("sentence", "text", "transcript", "transcription")
CSV_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 20

NumberedLine = tuple[int, str]


class _Layout(NamedTuple):
    first_row: int
    delimiter: str
    column: int
    header: list[str] | None


def table_sentences(
    path: Path, encoding: str, column: str | None, kind: Literal["tsv", "csv"]
) -> Iterator[NumberedLine]:
    """The cell in `column` of each row, with the line on which the row starts."""
    lines = ((number, line.lstrip("\ufeff")) for number, line in read_lines(path, encoding))
    top = list(islice((pair for pair in lines if pair[1].strip()), 1))
    if not top:
        return
    top += islice(lines, _HEADER_SEARCH_LINES - 1)
    layout = _find_layout(top, column, "\t" if kind == "tsv" else CSV_DELIMITERS, path)
    body = chain(top[layout.first_row :], lines)
    if kind == "tsv":
        rows = _tab_rows(body, path)
    else:
        rows = _quoted_rows(body, top[layout.first_row][0], layout.delimiter, path)
    width = 0
    for number, cells in rows:
        if not "".join(cells).strip():
            continue
        width = width or len(cells)
        if len(cells) <= layout.column or "".join(cells[width:]).strip():
            raise InputError(
                f"the row has {len(cells)} cells and should have {max(width, layout.column + 1)}; "
                + ("remove tabs and line ends from cells" if kind == "tsv" else "check its quotes")
                + ", or correct `format` and `column`",
                path,
                number,
            )
        # Tables that were joined end to end repeat their header.
        if not (layout.header and _is_header(cells, layout.header)):
            yield number, cells[layout.column]


def headings(line: str, delimiter: str) -> list[str]:
    """The cells of a header line, in the form in which names are compared."""
    cells = next(csv.reader([line[:100_000].replace("\r", " ")], delimiter=delimiter), [])
    return [_heading(cell) for cell in cells]


def _heading(cell: str) -> str:
    return normalize("NFC", " ".join(cell.strip('" ').split())).casefold()


def _is_header(cells: list[str], header: list[str]) -> bool:
    return _heading(cells[0]) == header[0] and list(map(_heading, cells)) == header


def _find_layout(
    top: list[NumberedLine], column: str | None, delimiters: str, path: Path
) -> _Layout:
    """Find the header, below any title, and the delimiter under which it names the column."""
    if column is not None and column.isdecimal():
        return _numbered_layout(top[0][1], column, delimiters[0], path)
    wanted = TEXT_HEADINGS if column is None else (_heading(column),)
    for row, (number, line) in enumerate(top):
        for delimiter in sorted(delimiters, key=line.count, reverse=True):
            header = headings(line, delimiter)
            found = [place for place, name in enumerate(header) if name in wanted]
            # Only a title may stand above the header; a full row there is the header itself.
            widths = [sum(map(bool, headings(text, delimiter))) for _, text in top[: row + 1]]
            if not found or max(widths[:-1], default=0) >= widths[-1]:
                continue
            if len(found) > 1:
                names = " and ".join(header[place] for place in found)
                raise InputError(
                    f"columns {names} may each hold the text; set `column`", path, number
                )
            return _Layout(row, delimiter, found[0], header)
    number, line = top[0]
    names = ", ".join(headings(line, max(delimiters, key=line.count)))
    remedy = f"set `column` to one of {names:.200}"
    if column is not None:
        remedy = f"{nearest(wanted[0], names.split(', ')):.200}"
    if delimiters == "\t" and "\t" not in line:
        remedy = "this line has no tab, so try `format: csv`"
    raise InputError(
        f"no column is named {' or '.join(wanted)}; {remedy} (with no header, give its number)",
        path,
        number,
    )


def _numbered_layout(first_line: str, column: str, delimiter: str, path: Path) -> _Layout:
    if len(column) > 4 or not int(column):
        raise InputError(f"there is no column {column:.20}; columns count from 1", path)
    first_row = headings(first_line, delimiter)
    is_header = any(name in TEXT_HEADINGS for name in first_row)
    return _Layout(0, delimiter, int(column) - 1, first_row if is_header else None)


def _tab_rows(lines: Iterable[NumberedLine], path: Path) -> Iterator[tuple[int, list[str]]]:
    width = cells_before = 0
    for number, line in lines:
        cells = line.split("\t")
        width = width or len(cells)
        # A short row may only have lost its empty last cells, but two that add up are one row.
        if 1 < cells_before < width and cells_before + len(cells) == width + 1:
            raise InputError("a line end parts this row in two; join its lines", path, number - 1)
        cells_before = len(cells)
        yield number, cells


def _quoted_rows(
    lines: Iterable[NumberedLine], first_line: int, delimiter: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    texts = (line.replace("\r", " ").rstrip(" ") + "\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first_line
    try:
        for cells in reader:
            yield number, cells
            number = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"not a CSV row ({error}); close its quote, and double any quote inside a cell",
            path,
            number,
        ) from error
