"""From a file of emissions to words, with weights tuned on dev utterances."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from corpora.normalize import Normalizer
from corpora.support.progress import progress
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.models.model import Model
from lm_builder.recognition.acoustic.emissions import LogProbabilities, read_emissions
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.decoder import Beam, Decoded, Decoder
from lm_builder.recognition.transcripts.utterances import Words, read_references
from lm_builder.recognition.tuning import Weights, choose_weights, with_utterances

# Each from the default outwards, since ties go to the earlier.
_LM_WEIGHTS = (Weights.lm_weight, 0.3, 0.8, 0.15, 1.2, 2.0)
_PENALTIES = (Weights.insertion_penalty, -1.5, 1.5, -3.0)


class Decoding:
    """Emissions, a model's graph, and the weights chosen for each utterance.

    `dev_reference` names utterances of `dev_emissions`, or else of `emissions`. A weight that
    is given stays fixed; the others are tuned, or keep their defaults without dev.
    """

    def __init__(
        self,
        model: Model,
        emissions: Path | str,
        tokens: AcousticTokens,
        *,
        dev_reference: Path | None = None,
        dev_emissions: Path | None = None,
        lm_weight: float | None = None,
        insertion_penalty: float | None = None,
        lexicon: Path | None = None,
        beam: Beam | None = None,
    ):
        self._lm_weights = _LM_WEIGHTS if lm_weight is None else [lm_weight]
        self._penalties = _PENALTIES if insertion_penalty is None else [insertion_penalty]
        Weights(self._lm_weights[0], self._penalties[0]).require_lm()
        self.emissions = read_emissions(Path(emissions), tokens)
        self._dev = read_emissions(dev_emissions, tokens) if dev_emissions else self.emissions
        self._normalizer = model.normalizer or Normalizer()
        self._references: Mapping[str, Words] = {}
        if dev_reference:
            listed = read_references(dev_reference, normalizer=self._normalizer)
            self._references = with_utterances(listed, self._dev, dev_reference)
        self._decoder = Decoder(model, tokens, lexicon, beam)
        self._dev_errors: dict[tuple[str, Weights], int] = {}
        self.weights = choose_weights(self._tune, self._references, self.emissions)

    def best(self) -> Iterator[tuple[str, Words]]:
        """Each utterance with its likeliest words."""
        for name, frames in self._utterances():
            yield name, self._decoder.best(frames, self.weights[name])

    def nbest(self, size: int) -> Iterator[tuple[str, list[Decoded]]]:
        """Each utterance with at most `size` distinct hypotheses, best first."""
        for name, frames in self._utterances():
            yield name, self._decoder.nbest(frames, self.weights[name], size)

    def _utterances(self) -> Iterator[tuple[str, LogProbabilities]]:
        with progress("Decoding", len(self.emissions)) as bar:
            for utterance in self.emissions.items():
                yield utterance
                bar.advance()

    def _tune(self, names: Sequence[str]) -> Weights:
        """The LM weight and then the penalty: each try costs a search, so not every pair."""
        passes = len(self._lm_weights) + len(self._penalties)
        with progress("Tuning", passes) as bar:

            def errors(weights: Weights) -> int:
                bar.advance()
                return sum(self._errors(name, weights) for name in names)

            first = min(
                (Weights(scale, self._penalties[0]) for scale in self._lm_weights), key=errors
            )
            return min((Weights(first.lm_weight, cost) for cost in self._penalties), key=errors)

    def _errors(self, name: str, weights: Weights) -> int:
        if (name, weights) not in self._dev_errors:
            found = self._normalizer.words(" ".join(self._decoder.best(self._dev[name], weights)))
            self._dev_errors[name, weights] = word_errors([self._references[name]], [found])[0]
        return self._dev_errors[name, weights]
