"""Scoring whole words, so that models over different units pay for the same text."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corpora.normalize import Normalizer
from corpora.reserved import RESERVED, UNKNOWN_ID
from corpora.support.memory.disk_arrays import release
from corpora.tokens import Floats, Offsets, TokenText, lengths_of, offsets_of
from lm_builder.evaluation.measures import SentenceScores, signature_of
from lm_builder.models.language_model import LanguageModel
from lm_builder.models.mixture_weights import mixture_weights
from lm_builder.models.spelling_model import SpellingModel
from segmentation.units.marking import WORD_TAG, Marking

BLOCK_UNITS = 1 << 21


@dataclass(frozen=True)
class WordUnits:
    """The units of every word of a vocabulary."""

    table: TokenText
    """Sentence `i` holds the units of word `i`, with `<unk>` for one that the model lacks."""
    marking: Marking

    @cached_property
    def oov(self) -> NDArray[np.bool_]:
        """Which words the units cannot spell."""
        blocks = self.table.blocks()
        return np.concatenate([part.sum_by_sentence(part.ids == UNKNOWN_ID) > 0 for part in blocks])

    def for_text(self, words: TokenText) -> tuple[TokenText, "WordUnits"]:
        """A text over the words that it holds, and the units of those alone."""
        words, used = words.compacted()
        is_used = np.zeros(len(self.table), np.bool_)
        is_used[used] = True
        return words, WordUnits(self.table.select(is_used), self.marking)

    def words_in(self, units: int, words: TokenText) -> int:
        """About how many words of a text have so many units."""
        total = int(words.counts() @ self.table.lengths)
        total += len(words.ids) * (self.marking.style == "tag")
        return max(units * len(words.ids) // max(total, 1), 1)

    def as_segmented(self, words: TokenText) -> TokenText:
        """The units that `segment` prints."""
        return self._joined(words.blocks())

    def as_modelled(self, words: TokenText) -> TokenText:
        """The units that a model sees: each OOV word is one `<unk>`."""
        return self._joined(
            TokenText(
                (), np.where(self.oov[part.ids], np.int32(UNKNOWN_ID), part.ids), part.offsets
            )
            for part in words.blocks()
        )

    def _joined(self, blocks: Iterable[TokenText]) -> TokenText:
        text = TokenText.of_blocks(self.table.vocabulary, map(self._units_of, blocks))
        release(self.table.ids, self.table.offsets)
        return text

    def _units_of(self, words: TokenText) -> TokenText:
        vocabulary, by_word = self.table.vocabulary, self.table.select(words.ids)
        if self.marking.style != "tag":
            return TokenText(vocabulary, by_word.ids, by_word.offsets[words.offsets])
        tag = vocabulary.index(WORD_TAG) if WORD_TAG in vocabulary else UNKNOWN_ID
        starts, filled = by_word.offsets[words.offsets], words.lengths > 0
        ids = np.insert(by_word.ids, np.append(starts[:-1][filled], by_word.offsets[1:]), tag)
        return TokenText(vocabulary, ids, offsets_of(np.diff(starts) + words.lengths + filled))

    def oov_counts(self, words: TokenText) -> Counter[str]:
        """How often each OOV word occurs in a text."""
        return Counter(words.vocabulary[word] for word in words.ids[self.oov[words.ids]].tolist())


@dataclass(frozen=True)
class TokenScores:
    """A language model's log10 probabilities for a text of units."""

    units: TokenText
    of_units: Floats
    of_ends: Floats

    @classmethod
    def by(cls, model: LanguageModel, units: TokenText) -> "TokenScores":
        """Score a text."""
        scores = model.log10_probabilities(units) if len(units) else np.zeros(0)
        ends = units.offsets[1:] + np.arange(len(units))
        return cls(units, np.delete(scores, ends), scores[ends])

    @cached_property
    def unknown(self) -> NDArray[np.bool_]:
        """Which units are `<unk>`."""
        unknown: NDArray[np.bool_] = self.units.ids == UNKNOWN_ID
        return unknown

    def total(self) -> Floats:
        """The log10 probability of each sentence."""
        return self.units.sum_by_sentence(self.of_units) + self.of_ends

    def known_total(self) -> Floats:
        """The same with unknown units left out."""
        return self.units.sum_by_sentence(np.where(self.unknown, 0, self.of_units)) + self.of_ends

    def known_tokens(self) -> Floats:
        """The number of known units in each sentence, and one for `</s>`."""
        return self.units.sum_by_sentence(~self.unknown) + 1


@dataclass(frozen=True)
class OpenVocabulary:
    """Gives a language model a probability for every word: λ more for `<unk>`, then spelling."""

    weight: float
    spelling: SpellingModel

    @classmethod
    def fit(cls, dev: TokenScores, spelling: SpellingModel) -> "OpenVocabulary":
        """Fit λ on dev by expectation maximisation, with add-one smoothing."""
        by_model = np.append(dev.of_units, dev.of_ends)
        only_unknown = np.full(len(by_model), -np.inf)
        only_unknown[np.flatnonzero(dev.unknown)] = 0
        return cls(float(mixture_weights(np.stack([only_unknown, by_model]))[0]), spelling)

    def mix(self, log10_probabilities: Floats, unknown: NDArray[np.bool_]) -> Floats:
        """Token probabilities with λ moved to `<unk>`."""
        mixed = log10_probabilities + math.log10(1 - self.weight)
        mixed[unknown] = np.log10(self.weight + 10 ** mixed[unknown])
        return mixed

    def total(self, scores: TokenScores, words: TokenText, oov: NDArray[np.bool_]) -> Floats:
        """The log10 probability of each sentence, spelling included."""
        spelled = np.flatnonzero(oov & (words.counts() > 0))
        spelled = spelled[spelled >= len(RESERVED)]
        spelling = np.zeros(len(words.vocabulary))
        spelling[spelled] = self.spelling.log10_probabilities(
            [words.vocabulary[word] for word in spelled.tolist()]
        )
        return (
            scores.units.sum_by_sentence(self.mix(scores.of_units, scores.unknown))
            + scores.of_ends
            + math.log10(1 - self.weight)
            + words.sum_by_sentence(spelling[words.ids])
        )


def scored_blocks(
    words: TokenText,
    units: WordUnits,
    model: LanguageModel,
    open_vocabulary: OpenVocabulary | None,
    normalizer: Normalizer,
) -> Iterator[tuple[TokenText, SentenceScores]]:
    """`score_words` for a text of any length. A block gets its own vocabulary."""
    for block, own in map(units.for_text, words.blocks(units.words_in(BLOCK_UNITS, words))):
        yield block, score_words(block, own, model, open_vocabulary, normalizer)


def score_words(
    words: TokenText,
    units: WordUnits,
    model: LanguageModel,
    open_vocabulary: OpenVocabulary | None,
    normalizer: Normalizer,
) -> SentenceScores:
    """Score normalised sentences. Without a spelling model, each unknown unit costs `<unk>`."""
    encode = units.as_modelled if open_vocabulary else units.as_segmented
    scores = TokenScores.by(model, encode(words))
    known_total, known_tokens = scores.known_total(), scores.known_tokens()
    lengths = units.table.lengths
    if open_vocabulary:
        # Unit perplexity is KenLM's on what `segment` prints, which keeps the known units
        # of an OOV word.
        differing = words.sum_by_sentence((units.oov & (lengths > 1))[words.ids]) > 0
        printed = TokenScores.by(model, units.as_segmented(words.select(differing)))
        known_total[differing], known_tokens[differing] = (
            printed.known_total(),
            printed.known_tokens(),
        )
        lengths = np.where(units.oov, 1, lengths)
    is_gap = words.ids == UNKNOWN_ID
    gap_totals = np.zeros(len(words))
    if is_gap.any():
        paid = scores.of_units
        if open_vocabulary:
            paid = open_vocabulary.mix(paid, scores.unknown)
        in_gap = _for_each_unit(is_gap, words, lengths, units.marking)
        gap_totals = scores.units.sum_by_sentence(np.where(in_gap, paid, 0))
    characters = lengths_of(words.vocabulary) + 1
    return SentenceScores(
        log10_probability=(
            open_vocabulary.total(scores, words, units.oov) if open_vocabulary else scores.total()
        ),
        words=words.lengths.astype(np.float64),
        oov_words=words.sum_by_sentence(units.oov[words.ids]),
        units=words.sum_by_sentence(lengths[words.ids]),
        characters=words.sum_by_sentence(characters[words.ids]),
        known_log10_probability=known_total,
        known_tokens=known_tokens,
        signature=signature_of(normalizer, spells_oov=open_vocabulary is not None),
        gaps=words.sum_by_sentence(is_gap),
        gap_log10_probability=gap_totals,
    )


def _for_each_unit(
    flags: NDArray[np.bool_], words: TokenText, lengths: Offsets, marking: Marking
) -> NDArray[np.bool_]:
    """Each word's flag, repeated for its units and for the `<w>` after it."""
    if marking.style != "tag":
        return np.repeat(flags, lengths[words.ids])
    first_words = words.offsets[:-1][words.lengths > 0]
    times = np.insert(lengths[words.ids] + 1, first_words, 1)
    return np.repeat(np.insert(flags, first_words, False), times)
