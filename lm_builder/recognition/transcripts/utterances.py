"""References, hypotheses, n-best lists and their costs, by utterance."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from corpora.normalize import Normalizer
from corpora.reading.lines import read_lines, split_tokens
from corpora.reading.transcripts.line_formats import is_ignored
from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.reading.transcripts.utterance import Transcripts
from corpora.support.errors import InputError
from corpora.support.files import write_text
from lm_builder.recognition.transcripts.rejoin import Rejoiner, check_marks, split_rank
from segmentation.units.marking import WORD_START, WORD_TAG, Marking

Words = list[str]

_LOOKS_LIKE_ID = re.compile(r"\w[-_]\w|[^\W\d]\d").search
_HAS_DIGIT = re.compile(r"[0-9]").search


class Row(NamedTuple):
    """The tokens of one line, with accents composed."""

    line: int
    tokens: list[str]


class Hypothesis(NamedTuple):
    """One entry of an n-best list."""

    name: str
    """Its id in the file: `UTTERANCE-RANK`."""
    words: Words


def read_rows(path: Path) -> list[Row]:
    """Every line of a file, blank ones included."""
    return [Row(line, split_tokens(normalize("NFC", text))) for line, text in read_lines(path)]


def write_lines(path: Path, lines: Iterable[object]) -> None:
    """Write one item a line."""
    write_text(path, "".join(f"{line}\n" for line in lines))


def starts_with_ids(rows: Iterable[Row]) -> bool:
    """Whether each line starts with a token of its own that holds a digit, as ids do."""
    firsts = [row.tokens[0] for row in rows if row.tokens]
    if not firsts or (len(firsts) == 1 and firsts[0].isdecimal()):
        return False
    return all(map(_HAS_DIGIT, firsts)) and len(set(firsts)) == len(firsts)


def may_hold_ids(rows: Iterable[Row]) -> bool:
    """Whether the first or the last token of every line looks like an id, such as `anna-one`."""
    ends = [(row.tokens[0], row.tokens[-1]) for row in rows if row.tokens]
    columns = (set(column) for column in zip(*ends, strict=True))
    return any(len(tokens) > 1 and all(map(_LOOKS_LIKE_ID, tokens)) for tokens in columns)


def rows_by_id(rows: Iterable[Row], path: Path) -> dict[str, Row]:
    """The rest of each line, by its first token."""
    by_id: dict[str, Row] = {}
    for line, tokens in rows:
        if not tokens:
            continue
        if tokens[0] in by_id:
            raise InputError(
                f"the id {tokens[0]!r:.60} is also on line {by_id[tokens[0]].line}; start each "
                "line with an id of its own",
                path,
                line,
            )
        by_id[tokens[0]] = Row(line, tokens[1:])
    return by_id


def words_of(
    rows: dict[str, Row], marking: Marking | None, path: Path, normalizer: Normalizer | None = None
) -> dict[str, Words]:
    """Rejoin each row if it is marked, then normalise it if a normaliser is given."""
    texts = {name: row.tokens for name, row in rows.items()}
    units = [unit for tokens in texts.values() for unit in tokens]
    check_marks(units, marking, path)
    if marking and not _lacks_word_boundaries(units, marking):
        rejoiner = Rejoiner(marking)
        texts = {name: rejoiner.rejoin(tokens).words for name, tokens in texts.items()}
        rejoiner.report(path)
    if normalizer:
        texts = {name: normalizer.words(" ".join(words)) for name, words in texts.items()}
    return texts


def _lacks_word_boundaries(units: list[str], marking: Marking) -> bool:
    """Two markings mark where words part. Plain words read that way would run together."""
    if marking.style == "tag":
        return WORD_TAG not in units
    return marking.style == "sentencepiece" and not any(unit[0] == WORD_START for unit in units)


def transcript_words(
    transcripts: Transcripts, marking: Marking | None, normalizer: Normalizer | None = None
) -> dict[str, Words]:
    """The words of each utterance: rejoined if a marking is given, and then normalised."""
    rows = {
        name: Row(utterance.line, split_tokens(normalize("NFC", utterance.text)))
        for name, utterance in transcripts.utterances.items()
        if not is_ignored(utterance)
    }
    return words_of(rows, marking, Path(transcripts.origin), normalizer)


def read_references(
    source: Source, marking: Marking | None = None, normalizer: Normalizer | None = None
) -> dict[str, Words]:
    """The words of each utterance, from any kind of transcript that has ids."""
    transcripts = read_transcripts(
        source, choose=lambda guess: "kaldi" if guess in (None, "text") else guess
    )
    if transcripts.utterances and not transcripts.has_ids:
        raise InputError("has no ids; give each utterance's id with its text", transcripts.origin)
    references = transcript_words(transcripts, marking, normalizer)
    if not any(references.values()):
        raise InputError(
            "holds no words; give lines of `UTTERANCE word word ...`", transcripts.origin
        )
    return references


def nbest_lists(
    rows: dict[str, Row], words: dict[str, Words], path: Path
) -> dict[str, list[Hypothesis]]:
    """The hypotheses of each utterance, by rank."""
    ranks = {name: split_rank(name, path, row.line) for name, row in rows.items()}
    lists: dict[str, list[Hypothesis]] = {utterance: [] for utterance, _ in ranks.values()}
    for name in sorted(ranks, key=lambda name: ranks[name][1]):
        lists[ranks[name][0]].append(Hypothesis(name, words[name]))
    return lists


def read_costs(path: Path, names: Iterable[str]) -> list[float]:
    """The cost of each named hypothesis, from lines of `UTTERANCE-RANK cost`."""
    rows = rows_by_id(read_rows(path), path)
    costs = []
    for name in names:
        if name not in rows:
            raise InputError(f"has no cost for {name!r:.60}; give the costs of these lists", path)
        try:
            [cost] = map(float, rows[name].tokens)
        except ValueError:
            cost = math.nan
        if not math.isfinite(cost):
            raise InputError(
                f"expected one finite number after the id, not {' '.join(rows[name].tokens)!r:.60}",
                path,
                rows[name].line,
            )
        costs.append(cost)
    return costs
