"""Scoring text that is already cut and marked, with a model that has no spelling."""

import numpy as np
from numpy.typing import NDArray

from corpora.tokens import TokenText
from lm_builder.evaluation.measures import SentenceScores
from lm_builder.models.language_model import LanguageModel
from lm_builder.models.open_vocabulary import TokenScores
from segmentation.units.marking import Marking, Unit


def score_marked(text: TokenText, marking: Marking, model: LanguageModel) -> SentenceScores:
    """Score units as they are; each unknown one costs `<unk>`."""
    scores = TokenScores.by(model, text.in_vocabulary(model.units))
    parsed = [marking.parse(unit) for unit in text.vocabulary]
    spelled = np.array([len(unit.text) for unit in parsed], np.int32)[text.ids]
    is_tag = np.array([unit == Unit("", True, True) for unit in parsed])[text.ids]
    starts = np.flatnonzero(_word_starts(text, marking, parsed))
    word_starts = TokenText(
        text.vocabulary, text.ids[starts], np.searchsorted(starts, text.offsets)
    )
    is_word = np.add.reduceat(spelled, starts) > 0
    is_oov = np.logical_or.reduceat(scores.unknown, starts) & is_word
    words = word_starts.sum_by_sentence(is_word)
    return SentenceScores(
        log10_probability=scores.total(),
        words=words,
        oov_words=word_starts.sum_by_sentence(is_oov),
        units=text.sum_by_sentence(~is_tag),
        characters=text.sum_by_sentence(spelled) + words,
        known_log10_probability=scores.known_total(),
        known_tokens=scores.known_tokens(),
    )


def _word_starts(text: TokenText, marking: Marking, parsed: list[Unit]) -> NDArray[np.bool_]:
    """`Marking.rejoin_units`'s rule, for a whole text at once."""
    alone = np.array([marking.stands_alone(unit) for unit in text.vocabulary])[text.ids]
    starts = alone.copy()
    starts[1:] |= alone[:-1]
    if marking.style != "tag":
        joins_left = np.array([unit.starts_word is False for unit in parsed])[text.ids]
        joins_right = np.array([unit.ends_word is False for unit in parsed])[text.ids]
        starts[1:] |= ~(joins_left[1:] | joins_right[:-1])
    starts[text.offsets[:-1][text.lengths > 0]] = True
    return starts
