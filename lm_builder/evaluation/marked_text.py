"""Scoring text that is already cut and marked, with a model that has no spelling."""

import numpy as np

from corpora.reserved import UNKNOWN_ID
from corpora.tokens import TokenText
from lm_builder.evaluation.measures import SentenceScores, signature_of
from lm_builder.models.language_model import LanguageModel
from lm_builder.models.open_vocabulary import TokenScores
from segmentation.units.grammar import UnitGrammar
from segmentation.units.marking import Marking


def score_marked(text: TokenText, marking: Marking, model: LanguageModel) -> SentenceScores:
    """Score units as they are; each unknown one costs `<unk>`."""
    scores = TokenScores.by(model, text.in_vocabulary(model.units))
    grammar = UnitGrammar(text.vocabulary, marking)
    spelled = np.array([len(spelling) for spelling in grammar.texts], np.int32)[text.ids]
    is_tag = grammar.alone[text.ids] & (spelled == 0)
    starts = np.flatnonzero(grammar.word_starts(text))
    word_starts = TokenText(
        text.vocabulary, text.ids[starts], np.searchsorted(starts, text.offsets)
    )
    is_word = np.add.reduceat(spelled, starts) > 0
    is_oov = np.logical_or.reduceat(scores.unknown, starts) & is_word
    words = word_starts.sum_by_sentence(is_word)
    is_gap = np.zeros(len(text.ids), bool)
    is_gap[starts] = (word_starts.ids == UNKNOWN_ID) & (np.diff(starts, append=len(is_gap)) == 1)
    in_gap = is_gap | (is_tag & np.roll(is_gap, 1))
    return SentenceScores(
        log10_probability=scores.total(),
        words=words,
        oov_words=word_starts.sum_by_sentence(is_oov),
        units=text.sum_by_sentence(~is_tag),
        characters=text.sum_by_sentence(spelled) + words,
        known_log10_probability=scores.known_total(),
        known_tokens=scores.known_tokens(),
        signature=signature_of(None, spells_oov=False),
        gaps=text.sum_by_sentence(is_gap),
        gap_log10_probability=text.sum_by_sentence(np.where(in_gap, scores.of_units, 0)),
    )
