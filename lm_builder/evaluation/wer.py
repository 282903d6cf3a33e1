"""Scoring a file of hypotheses against a file of references."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpora.normalize import Normalizer
from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.evaluation.error_rates import ErrorRates, error_rates
from lm_builder.evaluation.known_words import read_known_words
from lm_builder.recognition.transcripts.rejoin import LineFormat
from lm_builder.recognition.transcripts.utterances import (
    Row,
    Words,
    may_hold_ids,
    nbest_lists,
    read_rows,
    rows_by_id,
    starts_with_ids,
    words_of,
)
from segmentation.units.marking import Marking


def word_error_rate(
    reference: Path | str,
    hypothesis: Path | str,
    *,
    line_format: LineFormat | None = None,
    marking: Marking | None = None,
    plain_reference: bool = False,
    normalizer: Normalizer | None = None,
    vocabulary: Sequence[Path] = (),
    against: Path | None = None,
) -> ErrorRates:
    """Score two files after rejoining. Without a format, the reference tells if there are ids."""
    reference = Path(reference)
    rows = read_rows(reference)
    if line_format is None:
        line_format = "kaldi" if starts_with_ids(rows) else "text"
        if line_format == "kaldi":
            log.info("Taking each line's first token as its id; --format text scores it as a word.")
        elif may_hold_ids(rows):
            raise InputError(
                "every line starts or ends with what may be an id; add --format kaldi for ids at "
                "the start, remove ids at the end, or add --format text to score them as words",
                reference,
            )
    named = _by_number(rows) if line_format == "text" else rows_by_id(rows, reference)
    references = words_of(named, None if plain_reference else marking, reference, normalizer)
    if not any(references.values()):
        raise InputError("holds no words, so there is no error rate; give references", reference)
    reader = _HypothesisReader(reference, references, line_format, marking, normalizer)
    lists = reader.read(Path(hypothesis))
    return error_rates(
        list(references.values()),
        [listed[0] for listed in lists],
        nbest=lists if line_format == "nbest" else None,
        known=read_known_words(vocabulary) if vocabulary else None,
        against=[listed[0] for listed in reader.read(against)] if against else None,
    )


@dataclass(frozen=True)
class _HypothesisReader:
    """Pairs a system's output with the references."""

    reference_path: Path
    references: dict[str, Words]
    line_format: LineFormat
    marking: Marking | None
    normalizer: Normalizer | None

    def read(self, path: Path) -> list[list[Words]]:
        """The hypotheses of each reference, best first."""
        rows = read_rows(path)
        named = self._by_line(rows, path) if self.line_format == "text" else rows_by_id(rows, path)
        words = words_of(named, self.marking, path, self.normalizer)
        self._check_case(words, path)
        if self.line_format == "nbest":
            ranked = nbest_lists(named, words, path).items()
            lists = {name: [entry.words for entry in listed] for name, listed in ranked}
        else:
            lists = {name: [hypothesis] for name, hypothesis in words.items()}
        if self.line_format != "text":
            self._check_ids(lists, path)
        return [lists.get(name, [[]]) for name in self.references]

    def _by_line(self, rows: list[Row], path: Path) -> dict[str, Row]:
        references = list(self.references.values())
        # Only blank lines at the end of either file may lack a partner.
        if any(row.tokens for row in rows[len(references) :]) or any(references[len(rows) :]):
            raise InputError(
                f"has {len(rows):,} lines and {self.reference_path} has {len(references):,}; "
                "give one hypothesis for each reference, or ids with --format kaldi or nbest",
                path,
            )
        return _by_number(rows)

    def _check_ids(self, lists: dict[str, list[Words]], path: Path) -> None:
        missing = [name for name in self.references if name not in lists]
        extra = [name for name in lists if name not in self.references]
        if len(missing) == len(self.references):
            raise InputError(
                f"has none of the ids of {self.reference_path}, such as {missing[0]!r:.60}; "
                "n-best lists need --format nbest, and files without ids --format text",
                path,
            )
        if missing:
            log.warning(
                f"{path}: utterances with no hypothesis, scored as all deleted: "
                f"{len(missing):,}, such as {missing[0]}"
            )
        if extra:
            log.warning(
                f"{path}: utterances with no reference, not scored: {len(extra):,}, "
                f"such as {extra[0]}"
            )

    def _check_case(self, hypotheses: dict[str, Words], path: Path) -> None:
        ours, theirs = _letters(hypotheses), _letters(self.references)
        if (ours.islower() and theirs.isupper()) or (ours.isupper() and theirs.islower()):
            raise InputError(
                f"its letter case is the opposite of {self.reference_path}; add --normalize", path
            )
        if (ours == ours.lower()) != (theirs == theirs.lower()):
            log.warning(
                f"Only one of {path} and {self.reference_path} has capitals, and they count as "
                "errors; --normalize ignores case and punctuation."
            )


def _by_number(rows: list[Row]) -> dict[str, Row]:
    return {str(row.line): row for row in rows}


def _letters(texts: dict[str, Words]) -> str:
    return "".join({word for text in texts.values() for word in text if word.lower() != UNKNOWN})
