"""Word-count lists, which train segmenters."""

import re

from corpora.corpus import check_word_lengths
from corpora.normalize import Normalizer
from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines, split_tokens
from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError

_is_count = re.compile(r"[0-9]{1,15}").fullmatch
_COUNT_HEADINGS = {"count", "counts", "freq", "frequency", "n"}


def read_word_counts(
    path: Source, normalizer: Normalizer, encoding: str = "utf-8"
) -> dict[str, int]:
    """Read lines of `count word` or `word count`, and add up what normalises to one word."""
    numbers: list[int] = []
    rows: list[tuple[str, ...]] = []
    for number, line in read_lines(path, encoding):
        if parts := line.split():
            numbers.append(number)
            rows.append(tuple(parts if len(parts) == 2 else _two_fields(line, path, number)))
    if rows and _is_heading(rows[0]):
        del numbers[0], rows[0]
    count_field = _count_field(rows, path) if rows else 0
    entries = normalizer.normalize("\n".join([fields[1 - count_field] for fields in rows]))
    counts: dict[str, int] = {}
    for number, fields, words in zip(numbers, rows, entries.split("\n"), strict=False):
        if not _is_count(fields[count_field]):
            raise InputError(
                f"{fields[count_field]!r:.60} is not a count; write a whole number of at most "
                "15 digits, in the same column on every line",
                path,
                number,
            )
        check_word_lengths(words, path, number)
        if count := int(fields[count_field]):
            for word in words.split(" "):
                counts[word] = counts.get(word, 0) + count
    for no_word in ("", UNKNOWN):
        counts.pop(no_word, None)
    if not counts:
        raise InputError("is empty: it counts no words; give lines such as `12 ház`", path)
    return counts


def _two_fields(line: str, path: Source, number: int) -> list[str]:
    """For an entry that holds a space: a Unicode one, or any in a list with tabs."""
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


def _is_heading(fields: tuple[str, ...]) -> bool:
    return not any(map(_is_count, fields)) and any(f.lower() in _COUNT_HEADINGS for f in fields)


def _count_field(rows: list[tuple[str, ...]], path: Source) -> int:
    """Which field is the count, by the first line on which not both are numbers."""
    for first, second in rows:
        if not (_is_count(first) and _is_count(second)):
            return 0 if _is_count(first) else 1
    raise InputError("both columns hold only numbers; give lines such as `12 ház`", path)
