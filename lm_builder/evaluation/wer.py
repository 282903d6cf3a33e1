"""Scoring hypotheses against references, from files or from memory."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from corpora.reading import in_memory
from corpora.reading.transcripts.alternations import readings
from corpora.reading.transcripts.reader import Source, check_format
from corpora.reading.transcripts.utterance import Origin, TranscriptFormat, Transcripts, Utterance
from corpora.support.errors import InputError, name_of
from corpora.support.files import STANDARD_STREAM
from corpora.support.memory.spool import Spool
from corpora.support.outputs import check_output_file
from corpora.support.progress import log
from lm_builder.evaluation.alignment import align, sclite_cost
from lm_builder.evaluation.error_rates import ErrorRates, fewest_errors, rates_of
from lm_builder.evaluation.errors.analysis import ErrorAnalysis
from lm_builder.evaluation.errors.speakers import speakers_of
from lm_builder.evaluation.errors.writing import Writing
from lm_builder.evaluation.known_words import Vocabulary, read_known_words, word_lists_of
from lm_builder.recognition.transcripts.pairing import pair, read_side, scored
from lm_builder.recognition.transcripts.utterances import Words, rejoined, word_lines, word_splitter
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
        rates_of(first.analysis, first.oracle_errors, second.analysis if second else None),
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
    oracle_errors: int | None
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
        self._said = scored(references).entries
        self._names: list[str] = []
        self._alternated: set[int] = set()
        stated_speakers: list[str | None] = []

        def texts() -> Iterator[str]:
            for place, entry in enumerate(self._said):
                self._names.append(entry.name)
                stated_speakers.append(entry.speaker and sys.intern(entry.speaker))
                if entry.alternated:
                    self._alternated.add(place)
                yield entry.text

        self._words = _spooled(self._lines_of(texts()), normalizer)
        if not any(self._words):
            raise InputError(
                "holds no words, so there is no error rate; give references", references.origin
            )
        self._writing = Writing(self._words)
        self._speakers = speakers_of(self._names, stated_speakers, speakers, encoding)
        self._known = read_known_words(word_lists, normalizer) if word_lists else None

    def system(self, hypotheses: Transcripts) -> _System:
        paired = pair(self._references, self._names, hypotheses)
        readings_taken: dict[int, Words] = {}
        oracle_errors: list[int] = []

        def best_lines() -> Iterator[str]:
            first = 0
            for lists in paired.batches():
                heard = list(self._lines_of(listed[0].text for listed in lists))
                for place, best in enumerate(map(itemgetter(0), lists), first):
                    if best.alternated or place in self._alternated:
                        ours, theirs = self._closest(self._said[place], best, hypotheses.origin)
                        readings_taken[place], heard[place - first] = ours, " ".join(theirs)
                if hypotheses.layout == "nbest":
                    oracle_errors.append(self._fewest_errors(first, lists, readings_taken))
                yield from heard
                first += len(lists)

        said, heard = self._words, _spooled(best_lines(), self._normalizer)
        if readings_taken:
            taken = (readings_taken.get(*numbered) for numbered in enumerate(said))
            said = _spooled(map(" ".join, taken), self._normalizer)
        analysis = ErrorAnalysis(self._names, said, heard, self._speakers, self._known)
        normalized_wer = self._check_writing(analysis, hypotheses.origin)
        fewest = sum(oracle_errors) if oracle_errors else None
        return _System(hypotheses.origin, analysis, fewest, paired.missing, normalized_wer)

    def _fewest_errors(
        self, first: int, lists: list[list[Utterance]], taken: dict[int, Words]
    ) -> int:
        every = self._words_of(entry.text for listed in lists for entry in listed)
        nbest = [list(islice(every, len(listed))) for listed in lists]
        said = enumerate(self._words[first : first + len(lists)], first)
        return fewest_errors([taken.get(*numbered) for numbered in said], nbest)

    def _lines_of(self, texts: Iterable[str]) -> Iterator[str]:
        if spell := self._spell:
            texts = (spell(text) if _HAS_DIGIT(text) else text for text in texts)
        return word_lines(texts, self._normalizer)

    def _words_of(self, texts: Iterable[str]) -> Iterator[Words]:
        return map(word_splitter(self._normalizer), self._lines_of(texts))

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


def _spooled(lines: Iterable[str], normalizer: "Normalizer | None") -> Spool[Words]:
    split = word_splitter(normalizer)
    records = (line.encode(errors="surrogatepass") for line in lines)
    return Spool(records, lambda record: split(record.decode(errors="surrogatepass")))


def _number_speller(normalizer: "Normalizer | None") -> Callable[[str], str] | None:
    if normalizer is None or not (language := normalizer.language):
        return None
    from corpora.cleaning.numbers.languages import number_speller, spell_numbers

    return (lambda text: spell_numbers(text, language)) if number_speller(language) else None


def _normalized_wer(system: ErrorAnalysis) -> float:
    from corpora.normalize import Normalizer

    said, heard = (
        _spooled(word_lines(map(" ".join, texts), Normalizer()), Normalizer())
        for texts in (system.references, system.hypotheses)
    )
    total = ErrorAnalysis(system.names, said, heard).total
    return total.errors / max(total.words, 1)
