"""Cleaning one passage, which needs nothing from the rest of the text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from corpora.cleaning.causes import Cause, Tally, count_words
from corpora.cleaning.numbers.languages import number_speller, short_code
from corpora.cleaning.repeats import passage_keys
from corpora.cleaning.steps.abbreviations import Abbreviations
from corpora.cleaning.steps.alphabet import Alphabet, WordFitter
from corpora.cleaning.steps.markup import strip_markup, strip_unspoken
from corpora.cleaning.steps.other_languages import LanguageFilter
from corpora.cleaning.steps.sentences import is_punctuated, split_sentences, unwrap
from corpora.interning import Hashes
from corpora.normalize import Normalizer
from corpora.reading.text_parts import Record
from corpora.reserved import UNKNOWN
from corpora.tokens import Offsets

_MENU_MARKS = ("|", " • ", " · ", " > ")
_ROW_OF_FIGURES = re.compile(r"\W*+(?:\d\S*+\s\W*+){4,}+\d\S*+\W*+")
_LONGEST_NOTICE = 200
_MAY_HOLD_NUMBER = re.compile(r"[\dIVX](?:(?<=\d)|(?![^\W\dIVX]))")


@dataclass(frozen=True)
class Cleaning:
    """All that decides how a text is cleaned."""

    normalizer: Normalizer
    characters: frozenset[str] | None = None
    """What an acoustic model's tokens can spell."""
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    spell_numbers: bool = True
    keep_repeats: bool = False
    keep_other_languages: bool = False


@dataclass(frozen=True)
class CleanPassage:
    """Spoken sentences, with what is needed to find the repeats among them."""

    sentences: list[str]
    lengths: Offsets
    keys: Hashes
    is_heading: NDArray[np.bool_]
    """Lines with no stop among sentences that have one. Their repeats are boilerplate."""
    tally: Tally

    def as_record(self) -> Record:
        """The form in which it waits on disk."""
        arrays = (self.lengths, self.keys, self.is_heading)
        about = [*(array.tolist() for array in arrays), self.tally.stored()]
        return "\n".join([*self.sentences, ""]), about

    @classmethod
    def of_record(cls, record: Record) -> "CleanPassage":
        """The reverse of `as_record`."""
        text, (lengths, keys, is_heading, tally) = record
        arrays = np.array(lengths, np.int64), np.array(keys, np.uint64), np.array(is_heading, bool)
        return cls(text.split("\n")[:-1], *arrays, Tally.restored(tally))


class PassageCleaner:
    """Takes a passage through all steps."""

    def __init__(self, cleaning: Cleaning):
        self._normalizer = normalizer = cleaning.normalizer
        self._language = short_code(normalizer.language) if normalizer.language else ""
        self._cleaning = cleaning
        self._speller = number_speller(self._language)
        self._abbreviations = Abbreviations(self._language, cleaning.abbreviations)
        self._filter = LanguageFilter("" if cleaning.keep_other_languages else self._language)
        alphabet = Alphabet(cleaning.characters, normalizer) if cleaning.characters else None
        self._fitter = WordFitter(self._language, alphabet, keep_digits=not cleaning.spell_numbers)

    def notes(self) -> list[str]:
        """What cannot be done for this language."""
        name = f"'{self._language}'" if self._language else "a text with no `language`"
        notes = []
        if self._speller is None and self._cleaning.spell_numbers:
            notes.append(f"There are no number rules for {name}, so each number becomes {UNKNOWN}.")
        if not (self._filter.knows_language or self._cleaning.keep_other_languages):
            notes.append(f"The language filter does not know {name}, so it drops nothing.")
        return notes

    def clean(self, text: str, may_be_wrapped: bool) -> CleanPassage:
        """Clean whole lines of raw text."""
        tally = Tally()
        text = strip_markup(text, tally)
        text = self._normalizer.compose(self._normalizer.strip_invisible(text))
        tally.words_in = count_words(text)
        text = self._abbreviations.expand(strip_unspoken(text, tally), tally)
        written = list(self._sentences(text, may_be_wrapped, tally))
        spoken = "".join([self._spell_numbers(sentence, tally) + "\n" for sentence in written])
        lines = self._fitter.fit(self._normalizer.normalize(spoken), tally).split("\n")[:-1]
        filled = [row for row, line in enumerate(lines) if line not in ("", UNKNOWN)]
        sentences = [lines[row] for row in filled]
        lengths = np.array([sentence.count(" ") + 1 for sentence in sentences], np.int64)
        digests = [blake2b(sentence.encode(), digest_size=8).digest() for sentence in sentences]
        hashes = np.frombuffer(b"".join(digests), np.uint64)
        is_heading = np.array([not is_punctuated(written[row]) for row in filled], bool)
        is_heading &= 2 * lengths[is_heading].sum() < lengths.sum()
        keys = passage_keys(hashes, np.where(is_heading, np.iinfo(np.int64).max, lengths))
        return CleanPassage(sentences, lengths, keys, is_heading, tally)

    def _sentences(self, text: str, may_be_wrapped: bool, tally: Tally) -> Iterator[str]:
        lines = text.replace("\v", "\n\n").split("\n")
        for line in unwrap(lines) if may_be_wrapped else lines:
            if not line or line.isspace():
                continue
            for sentence in split_sentences(line, self._language, self._speller):
                if _is_boilerplate(sentence):
                    tally.count(Cause.BOILERPLATE, sentence)
                elif self._filter.is_foreign(sentence):
                    tally.count(Cause.OTHER_LANGUAGE, sentence)
                else:
                    yield sentence

    def _spell_numbers(self, sentence: str, tally: Tally) -> str:
        speller = self._speller
        if not (speller and self._cleaning.spell_numbers and _MAY_HOLD_NUMBER.search(sentence)):
            return sentence

        def spoken(found: re.Match[str]) -> str:
            words = speller.read(found)
            if words is None:
                tally.count(Cause.UNSURE_NUMBER, found[0])
                return f" {UNKNOWN} "
            if words != found[0]:
                tally.count(Cause.NUMBER, found[0], words)
            return words

        return speller.pattern.sub(spoken, sentence)


def _is_boilerplate(sentence: str) -> bool:
    """A menu, a row of a table, or a notice of copyright."""
    if "©" in sentence[:12] and len(sentence) < _LONGEST_NOTICE:
        return True
    return max(map(sentence.count, _MENU_MARKS)) > 1 or bool(_ROW_OF_FIGURES.fullmatch(sentence))
