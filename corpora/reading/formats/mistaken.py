"""Knowing a file that was given as plain text and is something else."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise

from corpora.reading.formats.conllu import STANDARD_COLUMNS
from corpora.reading.formats.tables import CSV_DELIMITERS, TEXT_HEADINGS, headings
from corpora.reading.transcripts.ids import NUMERAL, guess_ids
from corpora.reading.transcripts.telling import marked_format

_SAMPLE_CHARACTERS, _SAMPLE_LINES = 100_000, 200
_NEARLY_ALL = 0.9
_MARKED_FORMATS = {
    "jsonl": "JSON Lines",
    "trn": "an sclite transcript, with an (id) at the end of each line",
    "stm": "an sclite transcript with times",
    "ctm": "a CTM file, with one timed word on each line",
}

_ARPA = re.compile(r"^[ \t]*\\data\\\s+ngram\s+1\s*=", re.MULTILINE)
_LIST_MARK = re.compile(rf"^(?:[^\w\t]{{1,2}}|\w[.)]|{NUMERAL.pattern})\t")
_COLUMN_NAME = re.compile(r"[^\W\d][\w.-]*|")


def first_lines(text: str) -> list[str]:
    """The lines by which a format is told: stripped, and none of them blank."""
    lines = (line.lstrip("\ufeff").strip() for line in text[:_SAMPLE_CHARACTERS].split("\n"))
    return list(islice(filter(None, lines), _SAMPLE_LINES))


def other_format(text: str) -> str | None:
    """What the start of a text is and what to do about it; nothing for plain text."""
    if not (lines := first_lines(text)):
        return None
    if _ARPA.search(text, 0, _SAMPLE_CHARACTERS):
        return "an ARPA model, not text; give the text that it was trained on"
    if name := marked_format(lines) or _json_below_a_remark(lines):
        return _advice(_MARKED_FORMATS[name], name)
    if is_conllu(lines):
        return _advice("CoNLL-U", "conllu")
    if _is_word_counts(lines):
        return _advice("a word-count list, which trains segmenters only", "counts")
    delimiter = _header_delimiter(lines)
    after_id = guess_ids(lines).separator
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


def _json_below_a_remark(lines: list[str]) -> str | None:
    objects = [line for line in lines if line.startswith('{"')]
    return marked_format(objects) if 2 * len(objects) >= len(lines) else None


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
