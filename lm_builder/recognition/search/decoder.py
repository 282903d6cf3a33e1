"""Beam search of CTC emissions in HLG, through kaldi-decoder."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.support.errors import InputError, import_extra
from corpora.support.progress import log
from lm_builder.export.kaldi.hlg import CtcGraph, Fst, backoff_label, kaldifst, word_label
from lm_builder.export.lexicon import build_lexicon
from lm_builder.export.unit_model import UnitModel
from lm_builder.models.model import Model
from lm_builder.recognition.acoustic.emissions import LogProbabilities
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.lattice import best_paths
from lm_builder.recognition.transcripts.utterances import Words
from lm_builder.recognition.tuning import Weights

# Kept however bad they look, so that a word outside the lexicon does not end the search.
_MIN_ACTIVE = 50
_RICH_STATES_PER_FRAME = 50


@dataclass(frozen=True)
class Beam:
    """How widely to search. Widths are in nats, and grow with an LM weight above 1."""

    width: float = 14.0
    max_active: int = 2000
    lattice_width: float = 8.0
    """How much worse than the best an n-best hypothesis may be."""

    def __post_init__(self) -> None:
        if not (0 < self.width <= 1000 and 0 < self.lattice_width <= 1000):
            raise InputError("a beam must be above 0 and at most 1000; 14 is usual")
        if not _MIN_ACTIVE < self.max_active < 2**31:
            raise InputError(f"--max-active must be above {_MIN_ACTIVE}; 2000 is usual")


class Decoded(NamedTuple):
    """One hypothesis. Costs are in nats and not weighted."""

    words: Words
    acoustic_cost: float
    lm_cost: float


class Decoder:
    """A model's graph, built once and searched under any weights."""

    def __init__(
        self,
        model: Model,
        tokens: AcousticTokens,
        lexicon: Path | None = None,
        beam: Beam | None = None,
    ):
        self._library = import_extra("kaldi_decoder", "decode")
        self._beam = beam or Beam()
        units = UnitModel(model)
        spelled = build_lexicon(units, units.speller(tokens, lexicon))
        log.info(f"Building the decoding graph from {units.ngram.ngrams:,} n-grams.")
        self._graph = CtcGraph(spelled, tokens, units.ngram, weight=1).for_tuning()
        # What each output label spells, with a space wherever it marks a word boundary.
        self._texts = ["", *[" "] * backoff_label(units.ngram)]
        for unit, (text, starts_word, ends_word) in units.parsed.items():
            self._texts[word_label(unit)] = " " * bool(starts_word) + text + " " * bool(ends_word)

    def best(self, frames: LogProbabilities, weights: Weights) -> Words:
        """The likeliest words."""
        if not len(frames):
            return []
        options = self._library.FasterDecoderOptions(
            _scaled(self._beam.width, weights), self._beam.max_active, _MIN_ACTIVE
        )
        search = self._library.FasterDecoder(self._graph, options)
        search.decode(self._decodable(frames, weights))
        _, path = search.get_best_path()
        _, _, labels, _ = kaldifst().get_linear_symbol_sequence(path)
        return split_tokens("".join(self._texts[label] for label in labels))

    def nbest(self, frames: LogProbabilities, weights: Weights, size: int) -> list[Decoded]:
        """At most `size` distinct word sequences, best first."""
        if not len(frames):
            return [Decoded([], 0.0, 0.0)]
        lattice = self._lattice(frames, weights)
        hypotheses = []
        for route in islice(best_paths(lattice.to_str(), self._texts), size):
            words = split_tokens(route.text)
            penalty = weights.insertion_penalty * len(words)
            acoustic_cost = route.acoustic_cost * weights.lm_weight - penalty
            hypotheses.append(Decoded(words, acoustic_cost, route.graph_cost))
        return hypotheses

    def _lattice(self, frames: LogProbabilities, weights: Weights) -> Fst:
        """The lattice search has no limit on active states, so widen it only while it is thin."""
        for share in (0.3, 0.6, 1):
            width = share * self._beam.width
            options = self._library.LatticeSimpleDecoderConfig(
                _scaled(width, weights), _scaled(min(width, self._beam.lattice_width), weights)
            )
            search = self._library.LatticeSimpleDecoder(self._graph, options)
            search.decode(self._decodable(frames, weights))
            _, lattice = search.get_raw_lattice()
            if lattice.num_states > _RICH_STATES_PER_FRAME * len(frames):
                break
        return lattice

    def _decodable(self, frames: LogProbabilities, weights: Weights) -> Any:
        """The graph stays as it is: dividing all else by the LM weight ranks paths alike."""
        columns = np.hstack([frames, frames - weights.insertion_penalty]) / weights.lm_weight
        return self._library.DecodableCtc(columns.astype(np.float32))


def _scaled(width: float, weights: Weights) -> float:
    """A width in the decoder's costs, which are divided by the LM weight."""
    weights.require_lm()
    return width / min(weights.lm_weight, 1)
