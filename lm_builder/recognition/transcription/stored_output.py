"""An acoustic model's output, kept in a folder so that many language models can be tried on it."""

import math
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from corpora.support.errors import InputError
from corpora.support.files import read_json, write_json
from corpora.support.progress import log
from lm_builder.models.model import Model
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.acoustic.audio.recording import Recording
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.asr import Outcome, evaluate_emissions, normalizer_of, summary_of
from lm_builder.recognition.fusion.beam import DEFAULT_WEIGHTS, NO_MODEL
from lm_builder.recognition.fusion.pools import Hypothesis, pool_tuner, ranked
from lm_builder.recognition.fusion.written_text import Score, WrittenScorer
from lm_builder.recognition.transcripts.timed import TimedWord, Transcript
from lm_builder.recognition.transcripts.utterances import Words, read_references
from lm_builder.recognition.tuning import Weights, choose_weights, with_utterances

Heard = TypeVar("Heard")

_Lists = dict[str, list[Hypothesis]]
_EMISSIONS_FILE, _TOKENS_FILE, _LISTS_FILE = "emissions.npz", "tokens.json", "lists.json"


def store_output(
    acoustic: Path | str,
    language: str | None,
    beams: int,
    recordings: Sequence[Recording],
    folder: Path,
) -> None:
    """Write a CTC model's emissions and tokens, or Whisper's n-best lists."""
    from lm_builder.recognition.acoustic.pretrained.acoustic_model import load_acoustic_model
    from lm_builder.recognition.acoustic.pretrained.whisper import Whisper
    from lm_builder.recognition.fusion.whisper_search import Search, search_recordings

    model = load_acoustic_model(acoustic, language)
    if isinstance(model, Whisper):
        found = search_recordings(model, recordings, [Search(WrittenScorer(None), NO_MODEL, beams)])
        lists = {
            name: [(one.transcript.text, one.acoustic_cost) for one in listed]
            for name, [listed] in _readable(found)
        }
        write_json(folder / _LISTS_FILE, lists)
        return
    write_json(folder / _TOKENS_FILE, [model.tokens.symbols, model.tokens.blank_symbol])
    with zipfile.ZipFile(folder / _EMISSIONS_FILE, "w") as archive:
        for name, frames in _readable(model.emissions(recordings)):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, frames.astype(np.float16))


def evaluate_stored(
    model: Model, test: tuple[Path, Path], dev: tuple[Path, Path] | None
) -> dict[str, Any]:
    """A model's error rates; `test` and `dev` are a folder of stored output and references."""
    if (test[0] / _LISTS_FILE).exists():
        return _evaluate_lists(model, test, dev)
    symbols, blank = read_json(test[0] / _TOKENS_FILE)
    return evaluate_emissions(
        model,
        AcousticTokens(tuple(symbols), blank_symbol=blank),
        (test[0] / _EMISSIONS_FILE, test[1]),
        dev and (dev[0] / _EMISSIONS_FILE, dev[1]),
    )


def _evaluate_lists(
    model: Model, test: tuple[Path, Path], dev: tuple[Path, Path] | None
) -> dict[str, Any]:
    """No utterance is ranked with weights that were tuned on it."""
    normalizer = normalizer_of(model)
    score = _scoring(model)

    def read(folder: Path, references: Path) -> tuple[_Lists, dict[str, Words]]:
        stored = read_json(folder / _LISTS_FILE)
        entries = [entry for listed in stored.values() for entry in listed]
        scores = iter(score([text for text, _ in entries]))
        lists = {
            name: [Hypothesis(_untimed(text), cost, next(scores)) for text, cost in listed]
            for name, listed in stored.items()
        }
        said = read_references(references, normalizer=normalizer)
        return lists, with_utterances(said, lists, references)

    def outcome(lists: _Lists, said: dict[str, Words], chosen: Mapping[str, Weights]) -> Outcome:
        found = {name: ranked(lists[name], chosen[name])[0].transcript.text for name in said}
        return Outcome(said, found, {name: lists[name][0].transcript.text for name in said})

    lists, said = read(*test)
    dev_lists, dev_said = read(*dev) if dev else (lists, said)
    tune = pool_tuner(dev_lists, dev_said, normalizer, {}, DEFAULT_WEIGHTS)
    chosen = choose_weights(tune, dev_said, said)
    on_test = on_dev = outcome(lists, said, chosen)
    if dev:
        on_dev = outcome(dev_lists, dev_said, dict.fromkeys(dev_said, tune(sorted(dev_said))))
    return summary_of(on_test, on_dev, chosen.values(), normalizer)


def _scoring(model: Model) -> Callable[[list[str]], list[Score]]:
    """An n-gram model scores as it does in fusion. Any other scores whole sentences."""
    if isinstance(model.language_model, NgramModel):
        scorer = WrittenScorer(model)
        return lambda texts: list(map(scorer.score, texts))

    def score(texts: list[str]) -> list[Score]:
        sentences = list(map(normalizer_of(model).words, texts))
        totals = math.log(10) * model.score(list(map(" ".join, sentences))).log10_probability
        return [
            Score(total, len(words), sum(map(len, words)))
            for total, words in zip(totals.tolist(), sentences, strict=True)
        ]

    return score


def _untimed(text: str) -> Transcript:
    return Transcript([TimedWord(word, 0, 0, 1) for word in text.split()])


def _readable(found: Iterable[tuple[str, Heard | InputError]]) -> Iterator[tuple[str, Heard]]:
    is_any_read = False
    for name, heard in found:
        if isinstance(heard, InputError):
            log.warning(f"Left out {name}: {heard}")
        else:
            is_any_read = True
            yield name, heard
    if not is_any_read:
        raise InputError("none of the recordings could be read")
