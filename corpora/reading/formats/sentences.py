"""The sentences of a file, in the formats in which users have them."""

import re
from collections.abc import Iterator
from typing import Literal

from corpora.reading.formats.conllu import conllu_sentences
from corpora.reading.formats.json_lines import json_sentences
from corpora.reading.formats.mistaken import refuse_other_formats
from corpora.reading.formats.tables import table_sentences
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock, in_blocks, read_blocks
from corpora.support.errors import InputError
from corpora.support.settings import Settings

FormatName = Literal["text", "kaldi", "tsv", "csv", "jsonl", "conllu", "counts"]

_UTTERANCE_ID = re.compile(r"^[^\S\n]*\S+", re.MULTILINE)


class TextFormat(Settings):
    """How a file holds its sentences."""

    format: FormatName | None = None
    """The layout of the file. Unset, it is plain text, and refused if it looks like another."""
    column: str | int | None = None
    """The column or key that holds the text; a number, from 1, for a table with no header."""
    encoding: str = "utf-8"
    """The text encoding."""


def read_text(path: Source, text_format: TextFormat) -> Iterator[TextBlock]:
    """Stream the raw sentences of a file, one a line."""
    layout, encoding = text_format.format, text_format.encoding
    column = None if text_format.column is None else str(text_format.column)
    match layout:
        case None if column is not None:
            raise InputError("`column` needs a `format`: tsv, csv, jsonl or conllu", path)
        case None:
            return refuse_other_formats(read_blocks(path, encoding))
        case "text":
            return read_blocks(path, encoding)
        case "kaldi":
            blocks = read_blocks(path, encoding)
            return (block._replace(text=_UTTERANCE_ID.sub("", block.text)) for block in blocks)
        case "tsv" | "csv":
            return in_blocks(table_sentences(path, encoding, column, layout), path)
        case "jsonl":
            return in_blocks(json_sentences(path, encoding, column), path)
        case "conllu":
            return in_blocks(conllu_sentences(path, encoding, column), path)
        case "counts":
            raise InputError(
                "a word-count list has no sentences, so it trains segmenters only; "
                "give running text here",
                path,
            )
