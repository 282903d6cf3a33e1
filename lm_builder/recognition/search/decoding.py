"""From many utterances' emissions to words, with weights tuned on dev utterances."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from corpora.normalize import Normalizer
from corpora.reading.in_memory import as_source
from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM
from corpora.support.outputs import check_outputs
from corpora.support.progress import log, progress
from lm_builder.models.model import Model
from lm_builder.recognition.acoustic.emissions import GivenEmissions, read_emissions
from lm_builder.recognition.acoustic.frames import LogProbabilities
from lm_builder.recognition.acoustic.tokens import GivenTokens
from lm_builder.recognition.hotwords import GivenHotwords
from lm_builder.recognition.rescoring.second_pass import GivenModel
from lm_builder.recognition.saved_weights import folder_for_weights
from lm_builder.recognition.search.decoder import FRAME_SECONDS, Decoded, Decoder
from lm_builder.recognition.search.stream import Beam
from lm_builder.recognition.search.tuner import Tuner
from lm_builder.recognition.transcripts.timed import (
    Transcript,
    check_output_format,
    transcript_lines,
)
from lm_builder.recognition.transcripts.utterances import Words, read_references, write_lines
from lm_builder.recognition.tuning import Weights, choose_weights, with_utterances

Found = TypeVar("Found")
_BATCH = 256


class Decoding:
    """Emissions, a decoder, and the weights chosen for each utterance.

    `dev_reference` names utterances of `dev_emissions`, or else of `emissions`. A weight that
    is given stays fixed; the others are tuned, or are the decoder's own without dev.
    """

    def __init__(
        self,
        model: Model | Path | str,
        emissions: GivenEmissions,
        tokens: GivenTokens,
        *,
        dev_reference: Path | str | Mapping[str, Any] | None = None,
        dev_emissions: GivenEmissions | None = None,
        lm_weight: float | None = None,
        insertion_penalty: float | None = None,
        letter_bonus: float | None = None,
        hotwords: GivenHotwords = None,
        lexicon: Path | None = None,
        beam: Beam | None = None,
        frame_seconds: float | None = None,
        closed_vocabulary: bool = False,
        acoustic: str | None = None,
        save_weights: bool = False,
        second_pass: GivenModel | None = None,
        second_pass_weight: float | None = None,
    ):
        if dev_emissions is not None and dev_reference is None:
            raise InputError("--dev-emissions needs what was said in them; add --dev-reference")
        self.decoder = decoder = Decoder(
            model,
            tokens,
            lexicon,
            beam,
            frame_seconds=FRAME_SECONDS if frame_seconds is None else frame_seconds,
            closed_vocabulary=closed_vocabulary,
            acoustic=acoustic,
            second_pass=second_pass,
        )
        if save_weights:
            folder_for_weights(decoder.model)
        self._saves_weights, self._knows_frames = save_weights, frame_seconds is not None
        self._inputs = [decoder.model.path, decoder.tokens.path, emissions, lexicon, hotwords]
        self._inputs += [dev_reference, dev_emissions, *decoder.model.other_paths]
        self._inputs.append(decoder.second_pass.model.path if decoder.second_pass else None)
        self._hotwords = decoder.read_hotwords(hotwords)
        self.emissions = self.dev_emissions = read_emissions(emissions, decoder.tokens)
        if dev_emissions is not None:
            self.dev_emissions = read_emissions(dev_emissions, decoder.tokens)
        self.dev_references: Mapping[str, Words] = {}
        if dev_reference is not None:
            normalizer = decoder.model.normalizer or Normalizer()
            listed = read_references(dev_reference, normalizer=normalizer)
            origin = as_source(dev_reference, "the dev references")
            self.dev_references = with_utterances(listed, self.dev_emissions, origin)
        fixed = {
            "lm_weight": lm_weight,
            "insertion_penalty": insertion_penalty,
            "letter_bonus": letter_bonus,
            "second_pass_weight": second_pass_weight,
        }
        self._tuner = Tuner(decoder, self.dev_emissions, self.dev_references, fixed)

    @cached_property
    def dev_weights(self) -> Weights:
        """The best weights for all of dev."""
        weights = self._tuner.tune(sorted(self.dev_references))
        if self._saves_weights:
            self.decoder.save_weights(weights)
        return weights

    @cached_property
    def weights(self) -> dict[str, Weights]:
        """The weights of each utterance, which were never tuned on it."""

        def tune(names: Any) -> Weights:
            is_all = len(names) == len(self.dev_references)
            return self.dev_weights if is_all else self._tuner.tune(names)

        return choose_weights(tune, self.dev_references, self.emissions)

    def transcripts(self) -> Iterator[tuple[str, Transcript]]:
        """Each utterance with its likeliest words, their times and their confidences."""
        return self._each(lambda batch, at: self.decoder.decode_batch(batch, at, self._hotwords))

    def best(self) -> Iterator[tuple[str, Words]]:
        """Each utterance with its likeliest words."""
        return ((name, found.text.split()) for name, found in self.transcripts())

    def nbest(self, size: int) -> Iterator[tuple[str, list[Decoded]]]:
        """Each utterance with at most `size` distinct hypotheses, best first."""
        return self._each(
            lambda batch, at: self.decoder.nbest_batch(batch, at, size, self._hotwords)
        )

    def write(
        self,
        output: Path = STANDARD_STREAM,
        layout: str = "kaldi",
        nbest: int | None = None,
        acoustic_costs: Path | None = None,
        lm_costs: Path | None = None,
    ) -> None:
        """Write transcripts as `kaldi`, `ctm` or `jsonl`; or n-best lists, and their costs."""
        check_output_format(layout)
        check_outputs([output, acoustic_costs, lm_costs], self._inputs)
        if nbest is None:
            if acoustic_costs or lm_costs:
                raise InputError("costs belong to n-best lists; add --nbest N")
            if layout != "kaldi" and not self._knows_frames:
                log.info(f"Times take a frame to last {FRAME_SECONDS} s; see --frame-seconds.")
            write_lines(output, transcript_lines(self.transcripts(), layout))
            return
        if layout != "kaldi":
            raise InputError(f"n-best lists have no times; leave out --nbest or --format {layout}")
        ranked = [
            (f"{name}-{rank}", found)
            for name, listed in self.nbest(nbest)
            for rank, found in enumerate(listed, 1)
        ]
        if acoustic_costs:
            write_lines(acoustic_costs, (f"{key} {one.acoustic_cost:.4f}" for key, one in ranked))
        if lm_costs:
            write_lines(lm_costs, (f"{key} {one.lm_cost:.4f}" for key, one in ranked))
        write_lines(output, (" ".join([key, *one.words]) for key, one in ranked))

    def _each(
        self, search: Callable[[list[LogProbabilities], Weights], Iterable[Found]]
    ) -> Iterator[tuple[str, Found]]:
        names, chosen = list(self.emissions), self.weights
        with progress("Decoding", len(names)) as bar:
            for start in range(0, len(names), _BATCH):
                batch, found = names[start : start + _BATCH], dict[str, Found]()
                for weights in {chosen[name] for name in batch}:
                    alike = [name for name in batch if chosen[name] == weights]
                    results = search([self.emissions[name] for name in alike], weights)
                    found.update(zip(alike, results, strict=True))
                yield from ((name, found[name]) for name in batch)
                bar.advance(len(batch))
