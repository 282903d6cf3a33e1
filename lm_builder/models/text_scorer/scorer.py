"""The text scorer: state and more text give a log probability and a state."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corpora.reserved import SENTENCE_END_ID, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.kernels.compiled import kernel
from corpora.tokens import Floats, Offsets, lengths_of, offsets_of
from lm_builder.models.model import Model
from lm_builder.models.text_scorer.cuts import (
    CUT,
    STATE_ROOM,
    Bytes,
    Pool,
    TextModel,
    new_pool,
    read_text,
)
from lm_builder.models.text_scorer.prefix_mass import Records
from lm_builder.models.text_scorer.prefix_tree import TOP, highest_below, prefix_tree
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.renumbering import renumbered
from lm_builder.ngram.trie import ROOT
from segmentation.units.grammar import END, GAP, UnitGrammar

START = 0
"""The state, in every pool of a scorer, before the first word."""
_UNKNOWN_WORD, _UNKNOWN_LETTER = -4.0, -2.5
_LN_10 = math.log(10)


class Scored(NamedTuple):
    """What `TextScorer.advance` gives."""

    log_probability: float
    """In nats."""
    state: bytes
    unspelled: int
    """How many letters and word ends the model's units could not spell."""


class TextScorer:
    """An n-gram model in any marking as a model of normalised text, read in pieces of any length.

    The probability of a text is the sum over all the ways to cut it into units. States are
    immutable and hashable, and one scorer serves many threads.
    """

    def __init__(self, model: Model):
        if not isinstance(model.language_model, NgramModel):
            raise InputError(
                "a search needs an n-gram model, from a model folder or an ARPA file; give a "
                "neural model beside one, as --second-pass, or use it with `lm-builder rescore`"
            )
        self.normalizer = model.normalizer
        """What makes raw text into the text that the model knows, if the model says."""
        self.grammar = UnitGrammar(model.units, model.marking)
        ordered = self.grammar.in_spelling_order()
        if ordered != list(model.units):
            self.grammar = UnitGrammar(ordered, model.marking)
        self.ngram = renumbered(model.language_model, ordered)
        whole = bool(model.tokenizer and model.tokenizer.segmenter.keeps_words_whole)
        self.has_whole_words = whole or self.grammar.has_whole_words
        self.text_model = _text_model(self.ngram, self.grammar, whole)
        """The model as the kernels take it."""
        self._local = threading.local()
        self._make_first_states(model)

    @cached_property
    def letters(self) -> frozenset[str]:
        """The characters that the units hold."""
        texts = zip(self.grammar.texts, self.grammar.alone.tolist(), strict=True)
        return frozenset("".join(text for text, alone in texts if not alone))

    def start(self) -> bytes:
        """The state before a sentence."""
        return b""

    def advance(self, state: bytes, text: str | bytes) -> Scored:
        """Read more of a sentence. A space ends a word, and bytes may end inside a letter.

        The score is the probability that the sentence goes on so, whatever follows.
        """
        data = (text.encode() if isinstance(text, str) else text).replace(END, GAP)
        if not state and not data.strip(GAP):
            return Scored(0.0, state, 0)
        found = self._read(state, data)
        return found if state else found._replace(log_probability=found[0] + self.start_score)

    def end(self, state: bytes) -> float:
        """The log probability that the sentence ends here, and its last word with it."""
        return self._read(state, GAP + END).log_probability if state else self.empty_score

    def score(self, sentences: Sequence[str]) -> Floats:
        """The log probability of each whole sentence, in nats."""
        encoded = [" ".join(sentence.split()).encode() for sentence in sentences]
        text = np.frombuffer(bytearray(b"".join(line + GAP + END for line in encoded)), np.uint8)
        lengths = lengths_of(encoded)
        pool = self._pool()
        scores = _score_lines(self.text_model, pool, text, offsets_of(lengths + len(GAP + END)))
        return np.where(lengths, scores + self.start_score, self.empty_score)

    def new_pool(self, size: int) -> Pool:
        """Room for the states of one thread's compiled search."""
        return new_pool(self.first_states, size + len(self.first_states))

    def _pool(self) -> Pool:
        if not hasattr(self._local, "pool"):
            self._local.pool = self.new_pool(2 * STATE_ROOM)
        pool: Pool = self._local.pool
        pool.used[0] = len(self.first_states)
        return pool

    def _read(self, state: bytes, data: bytes) -> Scored:
        pool, place = self._pool(), START
        if state:
            records, place = np.frombuffer(state, CUT), len(self.first_states)
            if not _is_state(self.text_model, records):
                raise ValueError("this state is not one of this scorer's")
            pool.records[place : place + len(records)] = records
            pool.used[0] += len(records)
        text = np.frombuffer(bytearray(data), np.uint8)
        score, new, unspelled = _read_line(self.text_model, pool, place, text, 0, len(text))
        return Scored(score, pool.records[new : pool.used[0]].tobytes(), unspelled)

    def _make_first_states(self, model: Model) -> None:
        """The states before a word: at the start, and after a word that cannot be spelled."""
        gap = np.frombuffer(bytearray(self.grammar.first_gap), np.uint8)
        single_gap = self.text_model._replace(gap_length=1)
        states, scores = [], []
        for context in (self.ngram.start(), self.ngram.advance(ROOT, UNKNOWN_ID)[1]):
            pool = new_pool(np.array([(1, False, 0), (context, TOP, 1)], CUT), 2 + STATE_ROOM)
            score, new, unspelled = _read_line(single_gap, pool, 0, gap, 0, len(gap))
            if unspelled or not (self.grammar.may_end & ~self.grammar.alone).any():
                raise self._no_words(model)
            pool.records[new]["prefix"] = True
            states.append(pool.records[new : pool.used[0]])
            scores.append(score)
        self.first_states = np.concatenate(states)
        self.text_model = self.text_model._replace(after_unknown=len(states[0]))
        self.start_score = scores[0]
        """The log probability that a sentence has a first word, which `START` takes as given."""
        self.empty_score = _LN_10 * self.ngram.advance(self.ngram.start(), SENTENCE_END_ID)[0]

    def _no_words(self, model: Model) -> InputError:
        return InputError(
            f"the model's units make no words under {model.marking.style} marking; "
            "correct --marking",
            model.path,
        )


def _text_model(ngram: NgramModel, grammar: UnitGrammar, whole_words: bool) -> TextModel:
    tree = prefix_tree(grammar.spellings)
    # The symbols that spell nothing are no prefix's whole unit.
    tree.spans[TOP, 0] = tree.spans[TOP, 1]
    ids = np.arange(len(grammar.units), dtype=np.float64)
    ranges = np.column_stack([-highest_below(tree, -ids), highest_below(tree, ids) + 1])
    return TextModel(
        ngram.linked,
        tree,
        ranges.astype(np.int32),
        len(grammar.gap),
        not (whole_words and grammar.tag is not None),
        START,
        _UNKNOWN_WORD,
        _UNKNOWN_LETTER,
    )


@kernel
def _is_state(model: TextModel, records: Records) -> bool:
    sound = 0 < len(records) <= STATE_ROOM and records[0].context == len(records) - 1
    for cut in records[1:]:
        sound &= 0 <= cut.context < len(model.trie.log10_backoff)
        sound &= 0 <= cut.prefix < len(model.tree.symbols)
    return bool(sound)


@kernel
def _read_line(
    model: TextModel, pool: Pool, state: int, text: Bytes, start: int, end: int
) -> tuple[float, int, int]:
    return read_text(model, pool, state, text, start, end, 0.0)


@kernel
def _score_lines(model: TextModel, pool: Pool, text: Bytes, offsets: Offsets) -> Floats:
    scores, used = np.empty(len(offsets) - 1), pool.used[0]
    for line in range(len(scores)):
        start, end = offsets[line], offsets[line + 1]
        scores[line] = _read_line(model, pool, int(np.int64(START)), text, start, end)[0]
        pool.used[0] = used
    return scores
