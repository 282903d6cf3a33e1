"""The sentences of a file, in the formats in which users have them."""

from collections.abc import Iterator

from corpora.reading.formats.readers import FormatName, read_in_format
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock
from corpora.support.settings import Settings


class TextFormat(Settings):
    """How a file holds its sentences."""

    format: FormatName | None = None
    """The layout of the file. Unset, a file that does not show its format must be plain text."""
    column: str | int | None = None
    """The column or key that holds the text; a number, from 1, for a table with no header."""
    encoding: str = "utf-8"
    """The text encoding."""


def read_text(path: Source, text_format: TextFormat) -> Iterator[TextBlock]:
    """Stream the raw sentences of a file, one a line."""
    column = None if text_format.column is None else str(text_format.column)
    return read_in_format(path, text_format.format, column, text_format.encoding)
