"""CoNLL-U, and CoNLL-U Plus with its own columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

STANDARD_COLUMNS = (
    "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC",
)  # fmt: skip
_COMMENT = re.compile(r"#\s*(global\.columns|text)\s*=(.*)", re.DOTALL)
_ID = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})|\.[0-9]+)?")


@dataclass
class ConlluSentence:
    """The token lines of one sentence, each as its line number and its cells by column."""

    path: Source
    stated_text: str | None = None
    rows: list[tuple[int, dict[str, str]]] = field(default_factory=list)

    def words(self, column: str) -> list[tuple[int, str]]:
        """One column of the syntactic words: no multiword tokens and no empty nodes."""
        number, first = self.rows[0]
        name = column.upper()
        if name not in first:
            from corpora.support.settings import nearest  # It is slow to import.

            raise InputError(
                f"there is no column {name}; {nearest(name, first)}", self.path, number
            )
        return [(line, row[name]) for line, row in self.rows if row.get("ID", "1").isdecimal()]

    def text(self) -> str:
        """The sentence as it was written: its `# text`, or else its surface tokens."""
        if self.stated_text:
            return self.stated_text
        self.words("FORM")  # Refuses a file that has no such column.
        parts, covered = [], 0
        for _, row in self.rows:
            first, _, last = row.get("ID", "").partition("-")
            if "." in first or (first and int(first) <= covered):
                continue
            covered = int(last or 0)
            parts.append(row["FORM"] + ("" if "SpaceAfter=No" in row.get("MISC", "") else " "))
        return "".join(parts)


def parse_conllu(lines: Iterable[tuple[int, str]], path: Source) -> Iterator[ConlluSentence]:
    """Stream the sentences in the numbered lines of a file."""
    columns: tuple[str, ...] = STANDARD_COLUMNS
    sentence = ConlluSentence(path)
    for number, line in lines:
        line = line.strip("\ufeff \t\r")
        cells = line.split("\t")
        # With no ID column, the word `#` starts a line as a comment does.
        is_comment = line.startswith("#") and (
            columns[0] == "ID" or (len(cells) != len(columns) or " " in cells[0])
        )
        if line and not is_comment:
            sentence.rows.append((number, _row(cells, columns, sentence, number)))
            continue
        if sentence.rows and (not line or "ID" in columns):
            yield sentence
            sentence = ConlluSentence(path)
        if comment := _COMMENT.match(line):
            if comment[1] == "text":
                sentence.stated_text = comment[2].strip()
            else:
                columns = tuple(comment[2].upper().split()) or STANDARD_COLUMNS
    if sentence.rows:
        yield sentence


def conllu_sentences(path: Source, encoding: str, column: str | None) -> Iterator[tuple[int, str]]:
    """The text of each sentence, or its words in one column, with its first token's line."""
    for sentence in parse_conllu(read_lines(path, encoding), path):
        text = " ".join(word for _, word in sentence.words(column)) if column else sentence.text()
        yield sentence.rows[0][0], text


def _row(
    cells: list[str], columns: tuple[str, ...], sentence: ConlluSentence, number: int
) -> dict[str, str]:
    if len(cells) != len(columns):
        raise InputError(
            f"expected {len(columns)} columns parted by tabs and found {len(cells)}; correct the "
            "line, or name other columns in a first line `# global.columns = FORM UPOS`",
            sentence.path,
            number,
        )
    row = dict(zip(columns, cells, strict=True))
    if "ID" not in row:
        return row
    parts = _ID.fullmatch(row["ID"])
    if not parts:
        problem = f"{row['ID']!r:.40} is not a word number; write one such as 3, 3-4 or 3.1"
    elif not sentence.rows and int(parts[1]) > 1:
        problem = f"a sentence starts at word {parts[1]}; remove the blank line or comment above"
    elif row["ID"] == "1" and sentence.rows and sentence.rows[-1][1]["ID"].isdecimal():
        problem = "word 1 follows another word; put a blank line between sentences"
    else:
        return row
    raise InputError(problem, sentence.path, number)
