"""Choosing the reader of a file's format."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal, cast, get_args

from corpora.reading.formats.conllu import conllu_sentences
from corpora.reading.formats.json_lines import json_sentences
from corpora.reading.formats.mistaken import first_lines, other_format
from corpora.reading.formats.parquet import parquet_sentences
from corpora.reading.formats.subtitles import subtitle_format, subtitle_sentences
from corpora.reading.formats.tables import table_sentences
from corpora.reading.formats.wiki_extractor import is_wiki_extractor, wiki_paragraphs
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock, in_blocks, lines_of, read_blocks, read_lines
from corpora.reading.transcripts.reader import transcript_sentences
from corpora.support.errors import InputError
from corpora.support.files import COMPRESSED_SUFFIXES

FormatName = Literal[
    "text", "kaldi", "tsv", "csv", "jsonl", "parquet", "conllu", "trn", "stm", "ctm", "srt", "vtt",
    "wikiextractor", "counts",
]  # fmt: skip

_KNOWN_BY_EXTENSION = ("parquet", "trn", "stm", "ctm", "srt", "vtt")
_UTTERANCE_ID = re.compile(r"^[^\S\n]*\S+", re.MULTILINE)


def read_in_format(
    path: Source,
    layout: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    block_bytes: int | None = None,
) -> Iterator[TextBlock]:
    """Stream the raw sentences of a file, one a line."""
    match layout := cast(FormatName | None, layout or _format_by_extension(path)):
        case None if column is not None:
            raise InputError("`column` needs a `format`: tsv, csv, jsonl, parquet or conllu", path)
        case None:
            return _by_first_lines(read_blocks(path, encoding, block_bytes), path)
        case "text":
            return read_blocks(path, encoding, block_bytes)
        case "kaldi":
            blocks = read_blocks(path, encoding, block_bytes)
            return (block._replace(text=_UTTERANCE_ID.sub("", block.text)) for block in blocks)
        case "tsv" | "csv":
            return in_blocks(table_sentences(path, encoding, column, layout), path)
        case "jsonl":
            return in_blocks(json_sentences(path, encoding, column), path)
        case "parquet":
            return in_blocks(parquet_sentences(path, column), path)
        case "conllu":
            return in_blocks(conllu_sentences(path, encoding, column), path)
        case "trn" | "stm" | "ctm":
            return in_blocks(transcript_sentences(path, encoding, layout), path)
        case "srt" | "vtt":
            return in_blocks(subtitle_sentences(read_lines(path, encoding), path), path)
        case "wikiextractor":
            return in_blocks(wiki_paragraphs(read_lines(path, encoding), path), path)
        case "counts":
            raise InputError(
                "a word-count list has no sentences, so it trains segmenters only; "
                "give running text here",
                path,
            )
    raise InputError(
        f"unknown format {layout!r:.40}; choose from {', '.join(get_args(FormatName))}"
    )


def _format_by_extension(path: Source) -> str | None:
    if not isinstance(path, Path):
        return None
    unpacked = path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path
    extension = unpacked.suffix[1:].lower()
    return extension if extension in _KNOWN_BY_EXTENSION else None


def _by_first_lines(blocks: Iterator[TextBlock], path: Source) -> Iterator[TextBlock]:
    """Read what cannot be mistaken, refuse what looks like another format, and pass text on."""
    for block in blocks:
        if not (lines := first_lines(block.text)):
            yield block
            continue
        whole = chain([block], blocks)
        if subtitle_format(lines):
            yield from in_blocks(subtitle_sentences(lines_of(whole), path), path)
        elif is_wiki_extractor(lines):
            yield from in_blocks(wiki_paragraphs(lines_of(whole), path), path)
        elif found := other_format(block.text):
            raise InputError(
                f"looks like {found}. If it is plain text, set `format: text` (--format text)", path
            )
        else:
            yield from whole
        return
