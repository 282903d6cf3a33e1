"""One column of a table: TSV, where quotes are plain characters, or CSV, where they quote."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, dropwhile, islice
from typing import Literal, NamedTuple
from unicodedata import normalize

from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

TEXT_HEADINGS = ("sentence", "text", "transcript", "transcription")
CSV_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 20
_QUOTED_CELL = re.compile(r'(?<![^,;\t|]) ?"(?:[^"]|"")*+"(?![^,;\t|])')

NumberedLine = tuple[int, str]
TableKind = Literal["tsv", "csv"]


class _Layout(NamedTuple):
    first_row: int
    delimiter: str
    column: int
    header: list[str] | None


def table_sentences(
    path: Source, encoding: str, column: str | None, kind: TableKind
) -> Iterator[NumberedLine]:
    """The cell in `column` of each row, with the line on which the row starts."""
    for number, cells, layout in _rows(read_lines(path, encoding), path, column, kind, ()):
        yield number, cells[layout.column]


def table_records(
    lines: Iterable[NumberedLine],
    path: Source | str,
    column: str | None,
    kind: TableKind,
    preferred: Sequence[str] = (),
) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each row's line, its text, and all its cells by heading or else by number.

    With no `column`, the `preferred` headings are tried in order before the usual ones.
    """
    for number, cells, layout in _rows(lines, path, column, kind, preferred):
        names = layout.header or map(str, count(1))
        yield number, cells[layout.column], dict(zip(names, cells, strict=False))


def _rows(
    lines: Iterable[NumberedLine],
    path: Source | str,
    column: str | None,
    kind: TableKind,
    preferred: Sequence[str],
) -> Iterator[tuple[int, list[str], _Layout]]:
    lines = ((number, line.lstrip("\ufeff")) for number, line in lines)
    top = list(islice((pair for pair in lines if pair[1].strip()), 1))
    if not top:
        return
    top += islice(lines, _HEADER_SEARCH_LINES - 1)
    delimiters = "\t" if kind == "tsv" else CSV_DELIMITERS
    if stated := re.fullmatch(r'"?sep=([,;\t|])"?', top[0][1].strip(" ")):  # As Excel reads it.
        delimiters = stated[1]
        top = list(dropwhile(lambda pair: not pair[1].strip(), top[1:]))
        if not top:
            return
    if column is not None and column.isdecimal():
        layout = _numbered_layout(top, column, delimiters, preferred, path)
    else:
        layout = _named_layout(top, column, delimiters, preferred, path)
    body = chain(top[layout.first_row :], lines)
    if kind == "tsv":
        rows = _tab_rows(body, path)
    elif layout.delimiter == "|" and not layout.header:
        rows = _bar_rows(body)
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
            yield number, cells, layout


def headings(line: str, delimiter: str) -> list[str]:
    """The cells of a header line, in the form in which names are compared."""
    cells = next(csv.reader([line[:100_000].replace("\r", " ")], delimiter=delimiter), [])
    return [_heading(cell) for cell in cells]


def _heading(cell: str) -> str:
    return normalize("NFC", " ".join(cell.strip('" ').split())).casefold()


def _is_header(cells: list[str], header: list[str]) -> bool:
    return _heading(cells[0]) == header[0] and list(map(_heading, cells)) == header


def _named_layout(
    top: list[NumberedLine],
    column: str | None,
    delimiters: str,
    preferred: Sequence[str],
    path: Source | str,
) -> _Layout:
    """Find the header, below any title, and the delimiter under which it names the column."""
    wanted = TEXT_HEADINGS if column is None else (_heading(column),)
    for row, (number, line) in enumerate(top):
        for delimiter in sorted(delimiters, key=line.count, reverse=True):
            header = headings(line, delimiter)
            names = [name for name in preferred if name in header and column is None][:1] or wanted
            found = [place for place, name in enumerate(header) if name in names]
            # Only a title may stand above the header; a full row there is the header itself.
            widths = [sum(map(bool, headings(text, delimiter))) for _, text in top[: row + 1]]
            if not found or max(widths[:-1], default=0) >= widths[-1]:
                continue
            if len(found) > 1:
                both = " and ".join(header[place] for place in found)
                raise InputError(
                    f"columns {both} may each hold the text; set `column`", path, number
                )
            return _Layout(row, delimiter, found[0], header)
    number, line = top[0]
    listed = ", ".join(headings(line, max(delimiters, key=line.count)))
    remedy = f"set `column` to one of {listed:.200}"
    if column is not None:
        from corpora.support.settings import nearest  # It is slow to import.

        remedy = f"{nearest(wanted[0], listed.split(', ')):.200}"
    if delimiters == "\t" and "\t" not in line:
        remedy = "this line has no tab, so try `format: csv`"
    raise InputError(
        f"no column is named {' or '.join(wanted)}; {remedy} (with no header, give its number)",
        path,
        number,
    )


def _numbered_layout(
    top: list[NumberedLine],
    column: str,
    delimiters: str,
    preferred: Sequence[str],
    path: Source | str,
) -> _Layout:
    if len(column) > 4 or not int(column):
        raise InputError(f"there is no column {column:.20}; columns count from 1", path)
    delimiter = _delimiter_of_rows(top, delimiters, path)
    first_row = headings(top[0][1], delimiter)
    is_header = any(name in (*TEXT_HEADINGS, *preferred) for name in first_row)
    return _Layout(0, delimiter, int(column) - 1, first_row if is_header else None)


def _delimiter_of_rows(top: list[NumberedLine], delimiters: str, path: Source | str) -> str:
    """Tell the delimiter of a table with no header from the punctuation in its sentences."""
    rows = [_QUOTED_CELL.sub("", line.strip(" ")) for _, line in top if line.strip()]
    signs: list[Callable[[str], bool]] = [
        lambda mark: 2 * sum(mark in row for row in rows) > len(rows),
        lambda mark: mark in "\t|" or rows[0].count(mark) > rows[0].count(f"{mark} "),
        lambda mark: len({row.count(mark) for row in rows}) == 1,
        lambda mark: mark in "\t|",
    ]
    found = [mark for mark in delimiters if mark in rows[0]]
    for speaks_for in signs:
        found = list(filter(speaks_for, found)) or found
    if len(found) > 1:
        raise InputError(
            f"the separator may be {' or '.join(map(repr, found))}; add a header line, or name "
            "the separator in a first line such as `sep=;`",
            path,
            top[0][0],
        )
    return (found or delimiters)[0]


def _bar_rows(lines: Iterable[NumberedLine]) -> Iterator[tuple[int, list[str]]]:
    """LJ Speech and its kin quote no cell, so a quotation may stay open at a line's end."""
    for number, line in lines:
        cells = line.split("|")
        if '"' in line and '"' not in _QUOTED_CELL.sub("", line):
            cells = next(csv.reader([line.replace("\r", " ")], delimiter="|"))
        yield number, cells


def _tab_rows(lines: Iterable[NumberedLine], path: Source | str) -> Iterator[tuple[int, list[str]]]:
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
    lines: Iterable[NumberedLine], first_line: int, delimiter: str, path: Source | str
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
