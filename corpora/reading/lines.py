"""Streaming text files as lines. Only LF or CRLF ends a line."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corpora.reading.in_memory import LinesInMemory, Source
from corpora.support.errors import InputError
from corpora.support.files import open_input

MAX_LINE_CHARACTERS = 50_000_000
_BLOCK_BYTES, _BLOCK_CHARACTERS = 1 << 22, 1 << 21
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# A stray CR is a space, but so many in one line are line ends.
_CARRIAGE_RETURN_LINES = re.compile(r"\r(?<!\r\r)\r*+(?:[^\r\n]++\r++){9}")

# Units may hold any Unicode space, so `str.split` would cut too much.
split_tokens = re.compile(r"[^ \t\r\n\v\f]+").findall


class TextBlock(NamedTuple):
    """Whole lines of one file, each ending in LF."""

    text: str
    path: Source
    first_line: int
    source_lines: Sequence[int] = ()
    """Where each line stands in the file, if they are not consecutive there."""

    def line_number(self, index: int) -> int:
        """The file's line number for a line of this block."""
        return self.source_lines[index] if self.source_lines else self.first_line + index


def read_blocks(
    path: Source, encoding: str = "utf-8", block_bytes: int | None = None
) -> Iterator[TextBlock]:
    """Stream a file, or lines in memory, in blocks of whole lines without BOM or CRLF."""
    if isinstance(path, LinesInMemory):
        return in_blocks(enumerate(path, 1), path)
    return _file_blocks(path, encoding, block_bytes or _BLOCK_BYTES)


def in_blocks(sentences: Iterator[tuple[int, str]], path: Source) -> Iterator[TextBlock]:
    """Gather numbered sentences into blocks, with each on one line."""
    while True:
        numbers, lines, room = [], [], _BLOCK_CHARACTERS
        for number, sentence in sentences:
            numbers.append(number)
            lines.append(sentence.replace("\n", " "))
            if (room := room - len(sentence) - 1) <= 0:
                break
        if not lines:
            return
        text = "\n".join(lines) + "\n"
        if found := _NOT_TEXT.search(text):
            line = numbers[text.count("\n", 0, found.start())]
            raise InputError(f"holds {found[0]!r}, which is not text; remove it", path, line)
        yield TextBlock(text, path, numbers[0], numbers)


def _file_blocks(path: Path, encoding: str, block_bytes: int) -> Iterator[TextBlock]:
    decoder = _decoder(encoding)
    pending, line = "", 1
    with open_input(path) as stream:
        while True:
            # From a pipe, take what has come, so that a dialogue line by line works.
            data = stream.read(block_bytes) if stream.seekable() else stream.read1(block_bytes)  # type: ignore[attr-defined]
            try:
                decoded = decoder.decode(data, final=not data)
            except UnicodeError as error:
                before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                raise _not_text(encoding, path, line + before.count(b"\n")) from error
            if "\0" in decoded:
                place = line + decoded.count("\n", 0, decoded.index("\0"))
                raise _not_text(encoding, path, place, " (it holds a NUL byte)")
            if not data and (pending or decoded):
                if line == 1 and "\r" in pending.strip():
                    raise _only_carriage_returns(path, line)
                decoded += "\n"
            end = decoded.rfind("\n") + 1
            if end:
                text, pending = pending + decoded[:end], ""
                if "\r" in text:  # One character is found far faster than two.
                    text = text.replace("\r\n", "\n")
                if "\r" in text and (run := _CARRIAGE_RETURN_LINES.search(text)):
                    raise _only_carriage_returns(path, line + text.count("\n", 0, run.start()))
                yield TextBlock(text, path, line)
                line += text.count("\n")
            pending += decoded[end:]
            if len(pending) > _BLOCK_BYTES and _CARRIAGE_RETURN_LINES.search(decoded):
                raise _only_carriage_returns(path, line)
            if len(pending) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"the line is longer than {MAX_LINE_CHARACTERS:,} characters; "
                    "put one sentence on each line",
                    path,
                    line,
                )
            if not data:
                return


def read_lines(path: Source, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Stream `(line number, line)` pairs, without line ends."""
    return lines_of(read_blocks(path, encoding))


def lines_of(blocks: Iterable[TextBlock]) -> Iterator[tuple[int, str]]:
    """The numbered lines of what `read_blocks` gives."""
    for block in blocks:
        yield from enumerate(block.text[:-1].split("\n"), block.first_line)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # Refuses codecs that are not text encodings.
        name = codecs.lookup(encoding).name
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8 or latin2") from error
    return codecs.getincrementaldecoder("utf-8-sig" if name == "utf-8" else name)()


def _not_text(encoding: str, path: Path, line: int, detail: str = "") -> InputError:
    return InputError(
        f"not {encoding.upper()} text{detail}; unpack an archive, save the file as UTF-8, or "
        "for a corpus name its `encoding` (such as latin2 or utf-16)",
        path,
        line,
    )


def _only_carriage_returns(path: Path, line: int) -> InputError:
    return InputError(
        "lines end in CR alone, as on old Macs; save the file with LF or CRLF line ends", path, line
    )
