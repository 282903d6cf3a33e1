"""One column of a Parquet file, as Hugging Face data sets come."""

from collections.abc import Iterator
from typing import Any

from corpora.reading.formats.json_lines import paragraphs
from corpora.reading.formats.tables import TEXT_HEADINGS
from corpora.reading.in_memory import LinesInMemory, Source
from corpora.support.errors import InputError
from corpora.support.files import open_input

_BATCH_ROWS, _BUFFER_BYTES = 1024, 1 << 20


def parquet_sentences(path: Source, column: str | None) -> Iterator[tuple[int, str]]:
    """Each line of each cell, with its row's number. No other column, such as audio, is read."""
    import pyarrow
    from pyarrow import parquet

    if isinstance(path, LinesInMemory):
        raise InputError("lines in memory are not Parquet; leave out `format`", path)
    with open_input(path) as stream:
        if not stream.seekable():
            raise InputError("Parquet cannot be read from a pipe; name the file", path)
        try:
            file = parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            name, row = _text_column(_string_columns(file.schema), column, path), 0
            for batch in file.iter_batches(_BATCH_ROWS, columns=[name], use_threads=False):
                cells = batch.column(0)
                while pyarrow.types.is_struct(cells.type):
                    cells = cells.flatten()[0]
                for cell in cells.to_pylist():
                    row += 1
                    for line in paragraphs(cell or ""):
                        yield row, line
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"not a whole Parquet file ({str(error).partition('.')[0].strip()}); fetch it "
                "again, with `git lfs pull` if it came from Git",
                path,
            ) from error


def _string_columns(schema: Any) -> list[str]:
    """A field of a group is named as `translation.hu`. Lists are left out."""
    columns = (schema.column(place) for place in range(len(schema)))
    return [
        column.path
        for column in columns
        if column.logical_type.type == "STRING" and not column.max_repetition_level
    ]


def _text_column(names: list[str], column: str | None, path: Source) -> str:
    wanted = TEXT_HEADINGS if column is None else (column.casefold(),)
    found = [name for name in names if name.casefold() in wanted]
    if column in found or (column is None and len(names) == 1):
        return column or names[0]
    if len(found) == 1:
        return found[0]
    if not names:
        raise InputError("has no column of strings; give a file that holds the text", path)
    problem = "several columns are" if found else "no column of strings is"
    raise InputError(
        f"{problem} named {' or '.join(wanted)}; set `column` to one of {', '.join(names):.200}",
        path,
    )
