"""Scoring hypotheses against references, from files or from memory."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING

from corpora.reading import in_memory
from corpora.reading.transcripts.alternations import readings
from corpora.reading.transcripts.reader import Source, check_format
from corpora.reading.transcripts.utterance import Origin, TranscriptFormat, Transcripts, Utterance
from corpora.support.errors import InputError, name_of
from corpora.support.files import STANDARD_STREAM
from corpora.support.outputs import check_output_file
from corpora.support.progress import log
from lm_builder.evaluation.alignment import align, sclite_cost
from lm_builder.evaluation.error_rates import ErrorRates, rates_of, word_errors
from lm_builder.evaluation.errors.analysis import ErrorAnalysis
from lm_builder.evaluation.errors.speakers import speakers_of
from lm_builder.evaluation.errors.writing import Writing
from lm_builder.evaluation.known_words import Vocabulary, read_known_words, word_lists_of
from lm_builder.recognition.transcripts.pairing import pair, read_side, scored_utterances
from lm_builder.recognition.transcripts.utterances import Words, rejoined, words_of_texts
from segmentation.units.marking import Marking

if TYPE_CHECKING:
    from corpora.normalize import Normalizer

_HAS_DIGIT = re.compile(r"\d").search
_MOST_PAIRS_OF_READINGS = 100_000


def word_error_rate(
    reference: Source,
    hypothesis: Source,
    *,
    line_format: TranscriptFormat | None = None,
    column: str | None = None,
    hypothesis_column: str | None = None,
    encoding: str = "utf-8",
    hypothesis_encoding: str | None = None,
    marking: Marking | None = None,
    plain_reference: bool = False,
    normalizer: "Normalizer | None" = None,
    vocabulary: Vocabulary = None,
    speakers: Source | None = None,
    against: Source | None = None,
    report: Path | str | None = None,
) -> ErrorRates:
    """Score transcripts, each given as a file, a list of sentences or a dict from ids to text.

    Both sides are rejoined if there is a `marking`. A `normalizer` that has a language also spells
    out their numbers. `report` names a page to write.
    """
    check_format(line_format)
    word_lists = word_lists_of(vocabulary)
    inputs = [reference, hypothesis, against, speakers, *word_lists]
    check_output_file(report, inputs)
    if (
        sum(isinstance(given, Path | str) and Path(given) == STANDARD_STREAM for given in inputs)
        > 1
    ):
        raise InputError("standard input can be read only once; name files for the others")
    references = read_side(reference, "reference", line_format, column, encoding)
    if line_format is None and references.layout == "kaldi" and isinstance(reference, Path | str):
        log.info("Taking each line's first token as its id; --format text scores it as a word.")
    references = rejoined(references, None if plain_reference else marking)
    scorer = _Scorer(references, normalizer, word_lists, speakers, encoding)

    def system(source: Source) -> _System:
        layout = (line_format, hypothesis_column or column, hypothesis_encoding or encoding)
        found = read_side(source, "hypothesis", *layout, references)
        return scorer.system(rejoined(found, marking))

    first = system(hypothesis)
    second = None if against is None else system(against)
    rates = replace(
        rates_of(first.analysis, first.nbest, second.analysis if second else None),
        missing_utterances=first.missing or None,
        normalized_wer=first.normalized_wer,
    )
    if report is not None:
        from lm_builder.evaluation.errors.page import write_error_report

        titles = [name_of(found.origin) for found in (first, second) if found]
        write_error_report(rates, Path(report), name_of(references.origin), titles)
    return rates


@dataclass(frozen=True)
class _System:
    origin: Origin
    analysis: ErrorAnalysis
    nbest: list[list[Words]] | None
    missing: int
    normalized_wer: float | None


class _Scorer:
    """References, made ready once for any number of systems."""

    def __init__(
        self,
        references: Transcripts,
        normalizer: "Normalizer | None",
        word_lists: list[in_memory.Source],
        speakers: Source | None,
        encoding: str,
    ) -> None:
        self._references, self._normalizer = references, normalizer
        self._spell = _number_speller(normalizer)
        self._said = scored_utterances(references)
        self._words = self._words_of(entry.text for entry in self._said)
        if not any(self._words):
            raise InputError(
                "holds no words, so there is no error rate; give references", references.origin
            )
        self._writing = Writing(self._words)
        self._speakers = speakers_of(self._said, speakers, encoding)
        self._known = read_known_words(word_lists, normalizer) if word_lists else None

    def system(self, hypotheses: Transcripts) -> _System:
        lists, missing = pair(self._references, hypotheses)
        said, heard = list(self._words), self._words_of(listed[0].text for listed in lists)
        for place, (ours, listed) in enumerate(zip(self._said, lists, strict=True)):
            if ours.alternated or listed[0].alternated:
                said[place], heard[place] = self._closest(ours, listed[0], hypotheses.origin)
        nbest = None
        if hypotheses.layout == "nbest":
            every = iter(self._words_of(entry.text for listed in lists for entry in listed))
            nbest = [list(islice(every, len(listed))) for listed in lists]
        names = [entry.name for entry in self._said]
        analysis = ErrorAnalysis(names, said, heard, self._speakers, self._known)
        normalized_wer = self._check_writing(analysis, hypotheses.origin)
        return _System(hypotheses.origin, analysis, nbest, missing, normalized_wer)

    def _words_of(self, texts: Iterable[str]) -> list[Words]:
        if spell := self._spell:
            texts = (spell(text) if _HAS_DIGIT(text) else text for text in texts)
        return words_of_texts(texts, self._normalizer)

    def _closest(self, said: Utterance, heard: Utterance, origin: Origin) -> tuple[Words, Words]:
        """The readings of two utterances with alternations that fit each other best."""
        ours, theirs = readings(said, self._references.origin), readings(heard, origin)
        if len(ours) * len(theirs) > _MOST_PAIRS_OF_READINGS:
            raise InputError(
                "it and its reference have too many alternations; cut the utterance into shorter "
                "ones",
                origin,
                heard.line,
            )
        pairs = list(product(self._words_of(ours), self._words_of(theirs)))
        costs = list(map(sclite_cost, align(*zip(*pairs, strict=True))))
        return pairs[costs.index(min(costs))]

    def _check_writing(self, system: ErrorAnalysis, origin: Origin) -> float | None:
        """Name what only one side writes, and give the WER without it if normalising mends it."""
        sides = (self._writing, self._references.origin), (Writing(system.hypotheses), origin)
        if sides[0][0].has_opposite_case(sides[1][0]):
            raise InputError(
                f"its letter case is the opposite of {name_of(sides[0][1])}; add --normalize",
                origin,
            )
        mendable = False
        for (ours, name), (theirs, _) in (sides, sides[::-1]):
            traits = ours.lacking_in(theirs)
            if "digits" in traits and not self._spell:
                log.warning(
                    f"Only {name_of(name)} has digits, which count as errors; --language spells "
                    "out numbers, in the languages that have rules for them."
                )
            if not self._normalizer and (traits := [t for t in traits if t != "digits"]):
                mendable = True
                log.warning(
                    f"Only {name_of(name)} has {' and '.join(traits)}, and words that differ in "
                    "that count as errors; --normalize ignores case and punctuation."
                )
        return _normalized_wer(system) if mendable else None


def _number_speller(normalizer: "Normalizer | None") -> Callable[[str], str] | None:
    if normalizer is None or not (language := normalizer.language):
        return None
    from corpora.cleaning.numbers.languages import number_speller, spell_numbers

    return (lambda text: spell_numbers(text, language)) if number_speller(language) else None


def _normalized_wer(system: ErrorAnalysis) -> float:
    from corpora.normalize import Normalizer

    said, heard = (
        words_of_texts(map(" ".join, texts), Normalizer())
        for texts in (system.references, system.hypotheses)
    )
    return int(word_errors(said, heard).sum()) / max(sum(map(len, said)), 1)
