"""Word-count lists, which train segmenters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.corpus import MAX_WORD_CHARACTERS, check_word_lengths
from corpora.interning import LINE_END_ID, TokenNumbers
from corpora.normalize import Normalizer
from corpora.reading.in_memory import Source
from corpora.reading.lines import TextBlock, lines_of, read_blocks, split_tokens
from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError
from corpora.word_list import WordList

_is_count = re.compile(r"[0-9]{1,15}").fullmatch
_are_counts = re.compile(r"(?:[0-9]{1,15}+\n)*+").fullmatch
_are_short = re.compile(rf"(?:.{{0,{MAX_WORD_CHARACTERS}}}+\n)*+").fullmatch
_are_plain_pairs = re.compile(r"(?:\S++[ \t]\S++\n)*+").fullmatch
_fields = re.compile("(.*)\n").finditer
_MAX_COUNT = 2.0**62
_COUNT_HEADINGS = {"count", "counts", "freq", "frequency", "n"}


class _Rows(NamedTuple):
    """The rows of a block. A column is one string, with an LF after each field."""

    line_numbers: Sequence[int]
    columns: tuple[str, ...]


def read_word_counts(
    paths: Iterable[Source], normalizer: Normalizer, encoding: str = "utf-8"
) -> tuple[WordList, NDArray[np.int64]]:
    """Read lines of `count word` or `word count`, and add up what normalises to one word.

    A word may have the count 0.
    """
    numbers, lines, totals = TokenNumbers(), [], np.zeros(0)
    numbers.number(UNKNOWN)
    first_word = len(numbers)
    for path in paths:
        has_words = False
        for entries, counts in _entries(path, normalizer, encoding):
            ids, new_words = numbers.number(entries)
            lines.append(new_words.encode(errors="surrogatepass"))
            totals = np.pad(totals, (0, len(numbers) - len(totals)))
            is_word = ids >= first_word
            counts = counts[np.cumsum(ids == LINE_END_ID)[is_word]]
            np.add.at(totals, ids[is_word], counts)
            has_words |= bool(counts.any())
        if not has_words:
            raise InputError("is empty: it counts no words; give lines such as `12 ház`", path)
    return WordList.of_lines(lines), np.minimum(totals[first_word:], _MAX_COUNT).astype(np.int64)


def _entries(
    path: Source, normalizer: Normalizer, encoding: str
) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """Blocks of normalised lines, with the count of each."""
    blocks = list(_rows(read_blocks(path, encoding)))
    count_field = _count_field(blocks, path) if blocks else 0
    for line_numbers, columns in blocks:
        counts, entries = columns[count_field], normalizer.normalize(columns[1 - count_field])
        if not (_are_counts(counts) and _are_short(entries)):
            for row in zip(counts.split("\n"), entries.split("\n"), line_numbers, strict=False):
                _check_row(*row, path)
        yield entries, np.fromstring(counts, np.int64, sep="\n").astype(np.float64)


def _rows(blocks: Iterable[TextBlock]) -> Iterator[_Rows]:
    """The lines that are neither empty nor a heading."""
    at_top = True
    for block in blocks:
        numbers: Sequence[int]
        if _are_plain_pairs(block.text):
            fields = block.text.replace(" ", "\n").replace("\t", "\n")
            first = block.first_line
            numbers = block.source_lines or range(first, first + block.text.count("\n"))
        else:
            lines = [(number, line) for number, line in lines_of([block]) if line.split()]
            numbers = [number for number, _ in lines]
            fields = "".join(f"{each}\n" for row in lines for each in _two_fields(*row, block.path))
        if at_top and fields:
            at_top = False
            *top, rest = fields.split("\n", 2)
            if _is_heading(top):
                numbers, fields = numbers[1:], rest
        if fields:
            yield _Rows(numbers, _every_other_line(fields))


def _every_other_line(lines: str) -> tuple[str, ...]:
    codes = np.frombuffer(lines.encode(errors="surrogatepass"), np.uint8)
    is_end = codes == ord("\n")
    is_odd = np.logical_xor.accumulate(is_end) ^ is_end
    return tuple(str(codes[kept].data, "utf-8", "surrogatepass") for kept in (~is_odd, is_odd))


def _check_row(count: str, words: str, number: int, path: Source) -> None:
    if not _is_count(count):
        raise InputError(
            f"{count!r:.60} is not a count; write a whole number of at most "
            "15 digits, in the same column on every line",
            path,
            number,
        )
    check_word_lengths(words, path, number)


def _two_fields(number: int, line: str, path: Source) -> list[str]:
    """An entry may hold a space: a Unicode one, or any in a list with tabs."""
    fields = line.split()
    if len(fields) != 2:
        fields = split_tokens(line)
    if len(fields) != 2:
        fields = [field.strip() for field in line.strip().split("\t")]
    if len(fields) != 2:
        raise InputError(
            f"expected a word and its count, parted by a space or a tab, not {line!r:.60}",
            path,
            number,
        )
    return fields


def _is_heading(fields: list[str]) -> bool:
    return not any(map(_is_count, fields)) and any(f.lower() in _COUNT_HEADINGS for f in fields)


def _count_field(blocks: list[_Rows], path: Source) -> int:
    """Which field is the count, by the first line on which not both are numbers."""
    for _, columns in blocks:
        for first, second in zip(*map(_fields, columns), strict=True):
            if not (_is_count(first[1]) and _is_count(second[1])):
                return 0 if _is_count(first[1]) else 1
    raise InputError("both columns hold only numbers; give lines such as `12 ház`", path)
