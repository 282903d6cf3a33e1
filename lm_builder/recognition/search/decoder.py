"""A CTC beam search over any n-gram model, with no graph."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, overload

from corpora.support.cores.parallel import ordered_map
from corpora.support.errors import InputError
from lm_builder.models.model import Model, load_model
from lm_builder.models.text_scorer.scorer import TextScorer
from lm_builder.recognition.acoustic.frames import LogProbabilities, check_blank, log_probabilities
from lm_builder.recognition.acoustic.tokens import GivenTokens, read_tokens
from lm_builder.recognition.hotwords import GivenHotwords, read_hotwords
from lm_builder.recognition.rescoring.second_pass import (
    USUAL_SHARE,
    GivenModel,
    SecondPass,
    second_pass_of,
    usual_weights,
    weights_name,
)
from lm_builder.recognition.saved_weights import save_weights
from lm_builder.recognition.search.hotword_tree import HotwordTree, hotword_tree
from lm_builder.recognition.search.nbest import best_texts
from lm_builder.recognition.search.revision import revised
from lm_builder.recognition.search.spellings import spellings_for
from lm_builder.recognition.search.stream import Beam, Setup, Stream
from lm_builder.recognition.transcripts.timed import Transcript
from lm_builder.recognition.tuning import Weights

DEFAULT_WEIGHTS = Weights(0.8, 0.5, letter_bonus=1.5)
_PIECE_WEIGHTS = replace(DEFAULT_WEIGHTS, letter_bonus=1.0)
"""One frame's token can earn the bonus of a whole word, which must not pay for inventing it."""
FRAME_SECONDS = 0.02
"""That of wav2vec2, HuBERT and MMS."""
_ACTIVE_PER_LISTED, _MOST_ACTIVE, _LIST_MARGIN = 2, 500, 4
_SECOND_PASS_LIST = 48
_SECOND_PASS_MARGIN, _SECOND_PASS_ACTIVE = 4, 300
"""A second pass can lift a hypothesis from further behind."""
_UTTERANCES_AT_ONCE = 64


class Decoded(NamedTuple):
    """One hypothesis. Costs are in nats and not weighted."""

    words: list[str]
    acoustic_cost: float
    lm_cost: float


class Decoder:
    """A model joined to an acoustic model's tokens. One decoder serves many threads.

    Frames are an array or a tensor of (frames, tokens): logits, probabilities or their logarithms.
    `acoustic` names the acoustic model for saved weights; without it, its tokens identify it.
    `second_pass` is a stronger model that chooses among the best hypotheses.
    """

    def __init__(
        self,
        model: Model | Path | str,
        tokens: GivenTokens,
        lexicon: Path | str | None = None,
        beam: Beam | None = None,
        *,
        frame_seconds: float = FRAME_SECONDS,
        closed_vocabulary: bool = False,
        acoustic: str | None = None,
        second_pass: GivenModel | SecondPass | None = None,
    ):
        if not 0 < frame_seconds <= 10:
            raise InputError(f"a frame cannot last {frame_seconds} seconds; 0.02 is usual")
        self.model = model if isinstance(model, Model) else load_model(model)
        self.tokens, self.beam = read_tokens(tokens), beam or Beam()
        self.scorer = TextScorer(self.model)
        spellings = spellings_for(self.scorer, self.tokens, Path(lexicon) if lexicon else None)
        closed = closed_vocabulary or lexicon is not None
        self._setup = Setup(self.scorer, self.tokens, spellings, closed, frame_seconds, [])
        listed = "\n".join(self.tokens.symbols).encode(errors="replace")
        usual = _PIECE_WEIGHTS if self.tokens.marks_word_starts else DEFAULT_WEIGHTS
        acoustic = acoustic or f"tokens-{hashlib.sha256(listed).hexdigest()[:16]}"
        self.second_pass = second_pass_of(second_pass)
        self.weights_name = weights_name(acoustic, self.second_pass)
        self.weights = usual_weights(self.model, acoustic, self.second_pass, usual)
        """What a call uses if it gives none: the weights saved with the model, or the defaults."""
        self._no_hotwords = hotword_tree({}, 0)

    def decode(
        self, frames: Any, weights: Weights | None = None, hotwords: GivenHotwords = None
    ) -> Transcript:
        """The likeliest words, with their times and confidences."""
        weights = weights or self.weights
        hot = self._hotwords(hotwords, weights)
        if self.second_pass:
            return next(self._revised([frames], weights, hot))
        return self._decode(frames, weights, hot)

    @overload
    def decode_batch(
        self, batch: Mapping[str, Any], weights: Weights | None = ..., hotwords: GivenHotwords = ...
    ) -> dict[str, Transcript]: ...

    @overload
    def decode_batch(
        self, batch: Iterable[Any], weights: Weights | None = ..., hotwords: GivenHotwords = ...
    ) -> list[Transcript]: ...

    def decode_batch(
        self, batch: Iterable[Any], weights: Weights | None = None, hotwords: GivenHotwords = None
    ) -> list[Transcript] | dict[str, Transcript]:
        """Decode a list, a padded batch or a mapping of utterances, on all cores."""
        weights = weights or self.weights
        hot = self._hotwords(hotwords, weights)
        utterances = batch.values() if isinstance(batch, Mapping) else batch
        if self.second_pass:
            found = list(self._revised(utterances, weights, hot))
        else:
            found = list(ordered_map(lambda frames: self._decode(frames, weights, hot), utterances))
        return dict(zip(batch, found, strict=True)) if isinstance(batch, Mapping) else found

    def stream(self, weights: Weights | None = None, hotwords: GivenHotwords = None) -> Stream:
        """Begin an utterance whose frames will come in chunks."""
        if self.second_pass:
            raise InputError("a second pass needs whole utterances; stream with a decoder without")
        weights = weights or self.weights
        return Stream(self._setup, self.beam, weights, self._hotwords(hotwords, weights))

    def best(self, frames: Any, weights: Weights | None = None) -> list[str]:
        """The likeliest words alone."""
        return [word.word for word in self.decode(frames, weights).words]

    def nbest(
        self,
        frames: Any,
        weights: Weights | None = None,
        size: int = 10,
        hotwords: GivenHotwords = None,
    ) -> list[Decoded]:
        """At most `size` distinct word sequences, best first."""
        weights = weights or self.weights
        hot = self._hotwords(hotwords, weights)
        if self.second_pass:
            return next(self._rescored_lists([frames], weights, size, hot))
        return self._nbest(frames, weights, size, hot)

    def nbest_batch(
        self,
        batch: Iterable[Any],
        weights: Weights | None = None,
        size: int = 10,
        hotwords: GivenHotwords = None,
    ) -> Iterator[list[Decoded]]:
        """The n-best list of each utterance, made on all cores."""
        weights = weights or self.weights
        hot = self._hotwords(hotwords, weights)
        lists = self._rescored_lists if self.second_pass else self._lists
        return lists(batch, weights, size, hot)

    def first_pass_lists(
        self, batch: Iterable[Any], weights: Weights, size: int
    ) -> Iterator[list[Decoded]]:
        """The lists that a second pass would choose from, which can be longer than `size`."""
        return self._lists(batch, weights, size, self._no_hotwords)

    def save_weights(self, weights: Weights) -> None:
        """Keep weights in the model's folder, as the default for this acoustic model."""
        save_weights(self.model, self.weights_name, weights)
        self.weights = weights

    def read_hotwords(self, given: GivenHotwords) -> dict[str, float]:
        """Each hotword as the model writes it, with its boost."""
        hotwords = read_hotwords(given, self.scorer.normalizer)
        if hotwords and self.scorer.normalizer is None and "".join(self.scorer.letters).islower():
            return {phrase.lower(): boost for phrase, boost in hotwords.items()}
        return hotwords

    def _hotwords(self, given: GivenHotwords, weights: Weights) -> HotwordTree:
        hotwords = self.read_hotwords(given)
        return hotword_tree(hotwords, weights.lm_weight) if hotwords else self._no_hotwords

    def _searched(self, frames: Any, stream: Stream, with_costs: bool = False) -> Stream:
        checked, wins = log_probabilities(frames, self.tokens, scaled=with_costs)
        check_blank(wins, self.tokens)
        stream.advance(checked)
        return stream

    def _decode(self, frames: Any, weights: Weights, hot: HotwordTree) -> Transcript:
        stream = Stream(self._setup, self.beam, weights, hot)
        return Transcript(self._searched(frames, stream).finish())

    def _revised(
        self, batch: Iterable[Any], weights: Weights, hot: HotwordTree
    ) -> Iterator[Transcript]:
        def first_pass(frames: Any) -> tuple[LogProbabilities, Transcript]:
            return log_probabilities(frames, self.tokens)[0], self._decode(frames, weights, hot)

        def best_words(pieces: list[LogProbabilities]) -> Iterator[list[str]]:
            return (best.words for [best] in self._rescored_lists(pieces, weights, 1, hot))

        decoded = ordered_map(first_pass, batch)
        while some := list(islice(decoded, _UTTERANCES_AT_ONCE)):
            yield from revised(some, self._setup.frame_seconds, best_words)

    def _rescored_lists(
        self, batch: Iterable[Any], weights: Weights, size: int, hot: HotwordTree
    ) -> Iterator[list[Decoded]]:
        """The LM cost of each hypothesis is the two models' weighted mean."""
        assert self.second_pass
        share = USUAL_SHARE if weights.second_pass_weight is None else weights.second_pass_weight
        lists = self._lists(batch, weights, size, hot)
        while some := list(islice(lists, _UTTERANCES_AT_ONCE)):
            texts = [" ".join(one.words) for listed in some for one in listed]
            costs = iter(self.second_pass.costs(texts).tolist())
            for listed in some:
                mixed = [
                    one._replace(lm_cost=(1 - share) * one.lm_cost + share * next(costs))
                    for one in listed
                ]
                yield _ranked(mixed, weights)[:size]

    def _lists(
        self, batch: Iterable[Any], weights: Weights, size: int, hot: HotwordTree
    ) -> Iterator[list[Decoded]]:
        return ordered_map(lambda frames: self._nbest(frames, weights, size, hot), batch)

    def _list_beam(self, size: int) -> Beam:
        """The hypotheses that lose must stay in the beam until they have met the winner."""
        reach, active = self.beam.lattice_width, min(_ACTIVE_PER_LISTED * size, _MOST_ACTIVE)
        if self.second_pass:
            reach, active = min(reach + _SECOND_PASS_MARGIN, 1000), max(active, _SECOND_PASS_ACTIVE)
        width = max(self.beam.width, min(reach + _LIST_MARGIN, 1000))
        return Beam(width, max(self.beam.max_active, active), reach)

    def _nbest(self, frames: Any, weights: Weights, size: int, hot: HotwordTree) -> list[Decoded]:
        if size < 1:
            raise InputError(f"an n-best list cannot have {size} hypotheses")
        if self.second_pass:
            size = max(size, _SECOND_PASS_LIST)
        stream = Stream(self._setup, self._list_beam(size), weights, hot, keeps_rivals=True)
        self._searched(frames, stream, with_costs=True).end()
        texts = best_texts(self._setup.spellings, stream.room, size)
        stream.release()
        found = [
            Decoded(text.split(), -heard, -score)
            for (text, heard), score in zip(
                texts.items(), self.scorer.score(list(texts)).tolist(), strict=True
            )
        ]
        return _ranked(found, weights)


def _ranked(listed: list[Decoded], weights: Weights) -> list[Decoded]:
    return sorted(listed, key=lambda one: weights.cost(one.acoustic_cost, one.lm_cost, one.words))
