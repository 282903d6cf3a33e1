"""Knowing a file that was given as plain text and is something else."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from corpora.reading.formats.conllu import STANDARD_COLUMNS
from corpora.reading.formats.tables import CSV_DELIMITERS, TEXT_HEADINGS, headings
from corpora.reading.lines import TextBlock
from corpora.support.errors import InputError

_SAMPLE_CHARACTERS, _SAMPLE_LINES = 100_000, 200
_NEARLY_ALL = 0.9

_ARPA = re.compile(r"^[ \t]*\\data\\\s+ngram\s+1\s*=", re.MULTILINE)
_JSON = re.compile(r'\s*+\[?\s*+\{\s*+"[^"\n]*+"\s*+:')
_FIRST_FIELD = re.compile(r'"?([^\W_][\w./-]*+)"?([\s,;|]|$)')
# Verse and section numbers, dates, and numerals with an ending, as in "1990-ben".
_NUMERAL = re.compile(r"[0-9]{1,4}(?:[.:/-][0-9]{1,4})*+[.:)]?(?:-?[^\W\d_]++)*+")
_PADDED_NUMBER = re.compile(r"(?<![0-9.])0[0-9]{2}")
_LIST_MARK = re.compile(rf"^(?:[^\w\t]{{1,2}}|\w[.)]|{_NUMERAL.pattern})\t")
_COLUMN_NAME = re.compile(r"[^\W\d][\w.-]*|")


def refuse_other_formats(blocks: Iterator[TextBlock]) -> Iterator[TextBlock]:
    """Pass plain text on. The first lines decide."""
    for block in blocks:
        if found := other_format(block.text):
            raise InputError(
                f"looks like {found}. If it is plain text, set `format: text` (--format text)",
                block.path,
            )
        yield block
        if not block.text.isspace():
            break
    yield from blocks


def other_format(text: str) -> str | None:
    """What the start of a text is and what to do about it; nothing for plain text."""
    sample = text[:_SAMPLE_CHARACTERS]
    lines = [line.strip() for line in sample.split("\n") if line.strip()][:_SAMPLE_LINES]
    if not lines:
        return None
    if _ARPA.search(sample):
        return "an ARPA language model, not text; give the text that it was trained on"
    if _JSON.match(sample):
        return _advice("JSON Lines", "jsonl")
    if is_conllu(lines):
        return _advice("CoNLL-U", "conllu")
    if _is_word_counts(lines):
        return _advice("a word-count list, which trains segmenters only", "counts")
    delimiter = _header_delimiter(lines)
    after_id = _separator_after_ids(lines)
    if not delimiter and after_id.isspace() and not _has_tab_columns(lines, at_least=2):
        return _advice("a Kaldi text file, with an utterance id on each line", "kaldi")
    if delimiter == "\t" or (not delimiter and _has_tab_columns(lines, at_least=1)):
        return _advice("a table with tabs between its columns", "tsv") + " and `column`"
    if delimiter or after_id:
        return _advice("a CSV table", "csv") + " and `column`"
    return None


def is_conllu(lines: list[str]) -> bool:
    """Whether a file that starts with these lines, none of them blank, is CoNLL-U or Plus."""
    if re.match(r"#\s*global\.columns\s*=", lines[0]):
        return True
    first = next((line for line in lines if not line.startswith("#")), "")
    return first.count("\t") == len(STANDARD_COLUMNS) - 1 and bool(re.match(r"[01]\b", first))


def _advice(kind: str, name: str) -> str:
    return f"{kind}; set `format: {name}` (--format {name})"


def _nearly_all(count: int, lines: list[str]) -> bool:
    return count >= _NEARLY_ALL * len(lines)


def _is_word_counts(lines: list[str]) -> bool:
    pairs = [fields for line in lines if len(fields := line.split()) == 2]
    if len(pairs) < 5 or not _nearly_all(len(pairs), lines):
        return False
    for column in zip(*pairs, strict=True):
        numbers = [int(field) for field in column if field.isdecimal() and len(field) < 16]
        only_numbering = all(after in (before + 1, 1) for before, after in pairwise(numbers))
        if _nearly_all(len(numbers), lines) and not (only_numbering and len(set(numbers)) > 2):
            return True
    return False


def _header_delimiter(lines: list[str]) -> str | None:
    """The delimiter under which a line near the top names columns that the rest fill."""
    for row, line in enumerate(lines[:3]):
        for delimiter in CSV_DELIMITERS:
            names = headings(line, delimiter)
            if sum(map(bool, names)) < 2 or line.endswith("."):
                continue
            all_names = all(map(_COLUMN_NAME.fullmatch, names)) and " " not in line
            names_text = any(name in TEXT_HEADINGS for name in names)
            body = [line.replace("\r", " ") for line in lines[row + 1 :]]
            if names_text and (all_names or delimiter == "\t") and body:
                return delimiter
            if (names_text or all_names) and len(body) > 1:
                rows = list(csv.reader(body, delimiter=delimiter))
                fitting = sum(len(cells) == len(names) for cells in rows)
                if fitting == len(rows) and any(" " in line for line in body):
                    return delimiter
    return None


def _has_tab_columns(lines: list[str], at_least: int) -> bool:
    if len(lines) < 3:
        return False
    # A list starts its numbers again or is short; a table of numbered sentences does neither.
    is_numbered_table = len({line.partition("\t")[0] for line in lines}) == _SAMPLE_LINES
    rows = lines if is_numbered_table else [_LIST_MARK.sub("", line) for line in lines]
    tabs, count = Counter(row.count("\t") for row in rows).most_common(1)[0]
    return tabs >= at_least and _nearly_all(count, lines)


def _separator_after_ids(lines: list[str]) -> str:
    """What follows the first field, if that is a different id on nearly every line."""
    fields = [found for found in map(_FIRST_FIELD.match, lines) if found and _is_id(found[1])]
    ids = {field[1] for field in fields}
    if len(ids) < 2 or not _nearly_all(len(ids), lines):
        return ""
    # A few words with digits, such as "mp3" and "B12", are ids only if they share a pattern.
    if len(ids) < 5 and len({re.sub(r"[0-9]+", "0", name) for name in ids}) > 1:
        return ""
    return Counter(field[2] for field in fields).most_common(1)[0][0]


def _is_id(field: str) -> bool:
    if _NUMERAL.fullmatch(field):
        return bool(_PADDED_NUMBER.search(field))
    return bool(re.search(r"[0-9_]", field))
