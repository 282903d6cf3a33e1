"""The two kinds of acoustic model, each joined to a language model, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Generic, TypeVar

from corpora.support.errors import InputError
from lm_builder.models.model import Model
from lm_builder.recognition.acoustic.audio.recording import Recording
from lm_builder.recognition.acoustic.pretrained.ctc import CtcModel, Frames
from lm_builder.recognition.acoustic.pretrained.whisper import Whisper
from lm_builder.recognition.fusion.beam import DEFAULT_WEIGHTS, weights_from
from lm_builder.recognition.fusion.pools import GivenWeights, Hypothesis, pool_tuner, ranked
from lm_builder.recognition.fusion.whisper_search import Search, search_recordings
from lm_builder.recognition.fusion.written_text import WrittenScorer
from lm_builder.recognition.hotwords import GivenHotwords
from lm_builder.recognition.rescoring.second_pass import SecondPass, usual_weights, weights_name
from lm_builder.recognition.search.decoder import Decoded, Decoder
from lm_builder.recognition.search.stream import Beam
from lm_builder.recognition.search.tuner import Tuner
from lm_builder.recognition.transcripts.timed import Transcript
from lm_builder.recognition.transcripts.utterances import Words
from lm_builder.recognition.tuning import Weights

Heard = TypeVar("Heard")
"""What is kept of a recording once the acoustic model has run: emissions, or hypotheses."""
Tune = Callable[[Sequence[str]], Weights]

_WHISPER_BEAMS = 5
_TUNING_SCALES = (0.4, 1.0, 1.8)


class Recognizer(ABC, Generic[Heard]):
    """Hears each recording once, and then gives its words under any weights."""

    weights_name: str
    """Under which its weights are saved."""
    weights: Weights
    """Those that were given, and for the rest the saved ones or the defaults."""

    @abstractmethod
    def hear(
        self, recordings: Sequence[Recording], weights: Weights | None
    ) -> Iterator[tuple[str, Heard | InputError]]:
        """Run the acoustic model. `weights` are None while they are still to be tuned."""

    @abstractmethod
    def tuner(self, heard: Mapping[str, Heard], references: Mapping[str, Words]) -> Tune:
        """What gives the best weights for any of these utterances."""

    @abstractmethod
    def best(self, heard: Heard, weights: Weights) -> Transcript:
        """The likeliest words."""

    @abstractmethod
    def nbest(self, heard: Heard, weights: Weights, size: int) -> list[Decoded]:
        """At most `size` hypotheses with their costs, best first."""


class WhisperRecognizer(Recognizer[list[Hypothesis]]):
    """Whisper with shallow fusion."""

    def __init__(
        self,
        whisper: Whisper,
        model: Model,
        given: GivenWeights,
        beams: int | None = None,
        hotwords: GivenHotwords = None,
        second_pass: SecondPass | None = None,
    ):
        self._whisper, self._given, self._beams = whisper, given, beams or _WHISPER_BEAMS
        self._scorer, self._second_pass = WrittenScorer(model, hotwords), second_pass
        self.weights_name = weights_name(whisper.name, second_pass)
        usual = usual_weights(model, whisper.name, second_pass, DEFAULT_WEIGHTS)
        self.weights = weights_from(given, usual)

    def searches(self, weights: Weights | None) -> list[Search]:
        """One search; or for tuning, several that span the likely weights and share the network."""
        spread = [
            weights_from(
                self._given, weights_from({"lm_weight": scale * DEFAULT_WEIGHTS.lm_weight})
            )
            for scale in _TUNING_SCALES
        ]
        tried = [weights] if weights else dict.fromkeys(spread)
        return [Search(self._scorer, one, self._beams, self._second_pass) for one in tried]

    def hear(
        self, recordings: Sequence[Recording], weights: Weights | None
    ) -> Iterator[tuple[str, list[Hypothesis] | InputError]]:
        for name, lists in search_recordings(self._whisper, recordings, self.searches(weights)):
            yield name, lists if isinstance(lists, InputError) else list(chain(*lists))

    def tuner(self, heard: Mapping[str, list[Hypothesis]], references: Mapping[str, Words]) -> Tune:
        return pool_tuner(heard, references, self._scorer.normalizer, self._given, self.weights)

    def best(self, heard: list[Hypothesis], weights: Weights) -> Transcript:
        return ranked(heard, weights)[0].transcript

    def nbest(self, heard: list[Hypothesis], weights: Weights, size: int) -> list[Decoded]:
        distinct: dict[str, Decoded] = {}
        for transcript, cost, score in ranked(heard, weights):
            found = Decoded(transcript.text.split(), cost, -score.mixed(weights))
            distinct.setdefault(transcript.text, found)
        return list(distinct.values())[:size]


class CtcRecognizer(Recognizer[Frames]):
    """A CTC model with our decoder."""

    def __init__(
        self,
        ctc: CtcModel,
        model: Model,
        given: GivenWeights,
        beams: int | None = None,
        hotwords: GivenHotwords = None,
        second_pass: SecondPass | None = None,
    ):
        self._ctc, self._given = ctc, given
        self._decoder = Decoder(
            model,
            ctc.tokens,
            beam=replace(Beam(), max_active=beams) if beams else None,
            frame_seconds=ctc.frame_seconds,
            acoustic=ctc.name,
            second_pass=second_pass,
        )
        self.weights_name = self._decoder.weights_name
        self._hotwords = self._decoder.read_hotwords(hotwords)
        self.weights = self._decoder.weights.with_given(given)

    def hear(
        self, recordings: Sequence[Recording], weights: Weights | None
    ) -> Iterator[tuple[str, Frames | InputError]]:
        return self._ctc.emissions(recordings)

    def tuner(self, heard: Mapping[str, Frames], references: Mapping[str, Words]) -> Tune:
        return Tuner(self._decoder, heard, references, self._given).tune

    def best(self, heard: Frames, weights: Weights) -> Transcript:
        return self._decoder.decode(heard, weights, self._hotwords)

    def nbest(self, heard: Frames, weights: Weights, size: int) -> list[Decoded]:
        return self._decoder.nbest(heard, weights, size, self._hotwords)
