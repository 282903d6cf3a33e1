"""The sentences of a file, in the formats in which users have them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from corpora.lines import TextBlock, read_blocks
from corpora.settings import Settings

FormatName = Literal["text", "kaldi", "tsv", "csv", "jsonl", "conllu", "counts"]


class TextFormat(Settings):
    """How a file holds its sentences."""

    format: FormatName | None = None
    """The layout of the file."""
    column: str | None = None
    """The column or key that holds the text."""
    encoding: str = "utf-8"
    """The text encoding."""


def read_text(path: Path, text_format: TextFormat) -> Iterator[TextBlock]:
    """Stream the raw sentences of a file, one a line."""
    return read_blocks(path, text_format.encoding)
