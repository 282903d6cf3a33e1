"""A language model as an automaton over the words, or the units, of lattices."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from corpora.reading.transcripts.utterance import Origin
from corpora.reserved import RESERVED, SENTENCE_END, SENTENCE_END_ID, SENTENCE_START, UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.tokens import Floats, Offsets, TokenText
from lm_builder.models.model import Model
from lm_builder.models.open_vocabulary import OpenVocabulary, WordUnits
from lm_builder.recognition.rescoring.expansion import Automaton
from lm_builder.recognition.rescoring.spelling import is_unspoken
from lm_builder.recognition.rescoring.steppers import Stepper
from segmentation.units.telling import describe_marking, infer_marking

_NOTHING_READ = -1
_ENOUGH_TO_TELL, _MANY_UNKNOWN, _MOST_UNKNOWN = 20, 0.1, 0.5


@dataclass(frozen=True)
class Entries:
    """What a model makes of each symbol."""

    units: TokenText
    """Sentence `i` holds the units of symbol `i`."""
    log10_spelling: Floats
    open_vocabulary: OpenVocabulary | None = None
    tag: int | None = None
    """The `<w>` that goes before the first word."""

    @classmethod
    def of_units(cls, model: Model, symbols: Sequence[str]) -> "Entries":
        """Each symbol is one unit. Silence and noise are passed over unless the model has them."""
        known = set(model.units) - {SENTENCE_START, SENTENCE_END}
        rows = (
            [] if is_unspoken(symbol) and symbol not in known else [symbol] for symbol in symbols
        )
        return cls(TokenText.from_sentences(rows, model.units), np.zeros(len(symbols)))

    @classmethod
    def of_words(cls, model: Model, symbols: Sequence[str]) -> "Entries":
        """Each symbol is normalised and cut, so that a path costs what `Model.score` says."""
        assert model.tokenizer, "only a model with a segmenter takes words"
        lines = "\n".join("" if is_unspoken(symbol) else symbol for symbol in symbols)
        normalised = model.tokenizer.segmenter.normalizer.normalize(lines).split("\n")
        words = TokenText.from_sentences(line.split(" ") if line else [] for line in normalised)
        cut = WordUnits(model.tokenizer.table(words.vocabulary, model.units), model.marking)
        spelling = np.zeros(len(words.vocabulary))
        if model.open_vocabulary:
            spelled = np.flatnonzero(cut.oov[len(RESERVED) :]) + len(RESERVED)
            spelling[spelled] = model.open_vocabulary.spelling.log10_probabilities(
                [words.vocabulary[word] for word in spelled.tolist()]
            )
        units = cut.as_modelled(words) if model.open_vocabulary else cut.as_segmented(words)
        tag, filled = None, units.lengths > 0
        if model.marking.style == "tag" and filled.any():
            tag = int(units.ids[0])
            ids = np.delete(units.ids, units.offsets[:-1][filled])
            units = TokenText(units.vocabulary, ids, units.offsets - np.cumsum([0, *filled]))
        return cls(units, words.sum_by_sentence(spelling[words.ids]), model.open_vocabulary, tag)


class LmCosts(Automaton):
    """Gives costs in nats. A label is twice a symbol's number, plus 1 if the sentence then ends.

    States that the stepper does not merge itself are merged by their last `history` units.
    """

    start = _NOTHING_READ

    def __init__(self, stepper: Stepper, entries: Entries, history: int):
        self._stepper, self._entries, self._history = stepper, entries, history
        self._lengths = entries.units.lengths

    def read(self, states: Offsets, labels: Offsets) -> tuple[Floats, Offsets]:
        symbols, ends = labels >> 1, np.flatnonzero(labels & 1)
        lengths, units = self._lengths[symbols], self._entries.units
        scores, states = self._entries.log10_spelling[symbols], states.copy()
        going = np.flatnonzero(lengths)
        first = going[states[going] == _NOTHING_READ]
        states[first] = self._stepper.start
        if self._entries.tag is not None:
            self._step(states, scores, first, np.full(len(first), self._entries.tag))
        for place in range(lengths.max(initial=0)):
            going = going[lengths[going] > place]
            self._step(states, scores, going, units.ids[units.offsets[symbols[going]] + place])
        states[ends[states[ends] == _NOTHING_READ]] = self._stepper.start
        self._step(states, scores, ends, np.full(len(ends), SENTENCE_END_ID))
        states[ends] = _NOTHING_READ
        return -math.log(10) * scores, states

    def merge_keys(self, states: Offsets) -> Offsets:
        if self._stepper.exact:
            return states
        keys = self._stepper.merge_keys(np.maximum(states, 0), self._history)
        return np.where(states == _NOTHING_READ, 0, keys)

    def _step(self, states: Offsets, scores: Floats, places: Offsets, units: Offsets) -> None:
        if len(places):
            found, states[places] = self._stepper.step(states[places], units.astype(np.int64))
            opened = self._entries.open_vocabulary
            scores[places] += opened.mix(found, units == UNKNOWN_ID) if opened else found


def check_known(counts: Mapping[str, int], model: Model, origin: Origin) -> None:
    """Refuse tokens that a model with no segmenter would mostly score as `<unk>`."""
    counts, known = (
        {unit: n for unit, n in counts.items() if not is_unspoken(unit)},
        set(model.units),
    )
    unknown = {unit: number for unit, number in counts.items() if unit not in known}
    total = sum(counts.values())
    found, wanted = (describe_marking(infer_marking(units)) for units in ([*counts], model.units))
    allowed = _MOST_UNKNOWN if found == wanted else _MANY_UNKNOWN
    if total >= _ENOUGH_TO_TELL and sum(unknown.values()) > allowed * total:
        raise InputError(
            f"the model lacks {sum(unknown.values()) / total:.0%} of these tokens, such as "
            f"{max(unknown, key=unknown.__getitem__)!r:.40} (they have {found}, and it has "
            f"{wanted}); give a model folder or add --segmenter, so that the words can be cut",
            origin,
        )
