"""An acoustic model's output, kept in a folder so that many language models can be tried on it."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from corpora.support.errors import InputError
from corpora.support.files import read_json, write_json
from corpora.support.progress import log
from lm_builder.recognition.acoustic.audio.recording import Recording
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.fusion.beam import NO_MODEL
from lm_builder.recognition.fusion.pools import Hypothesis
from lm_builder.recognition.fusion.written_text import WrittenScorer
from lm_builder.recognition.transcripts.timed import TimedWord, Transcript

Heard = TypeVar("Heard")

EMISSIONS_FILE, LISTS_FILE = "emissions.npz", "lists.json"
_TOKENS_FILE = "tokens.json"


def store_output(
    acoustic: str, language: str | None, beams: int, recordings: Sequence[Recording], folder: Path
) -> None:
    """Write a CTC model's emissions and tokens, or Whisper's n-best lists."""
    from lm_builder.recognition.acoustic.pretrained.acoustic_model import load_acoustic_model
    from lm_builder.recognition.acoustic.pretrained.whisper import Whisper
    from lm_builder.recognition.fusion.whisper_search import Search, search_recordings

    model = load_acoustic_model(acoustic, language)
    if isinstance(model, Whisper):
        found = search_recordings(model, recordings, [Search(WrittenScorer(None), NO_MODEL, beams)])
        lists = {
            name: [(one.transcript.words, one.acoustic_cost) for one in listed]
            for name, [listed] in _readable(found)
        }
        write_json(folder / LISTS_FILE, lists)
        return
    write_json(folder / _TOKENS_FILE, [model.tokens.symbols, model.tokens.blank_symbol])
    with zipfile.ZipFile(folder / EMISSIONS_FILE, "w") as archive:
        for name, frames in _readable(model.emissions(recordings)):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, frames.astype(np.float16))


def stored_tokens(folder: Path) -> AcousticTokens:
    """The tokens of stored emissions."""
    symbols, blank = read_json(folder / _TOKENS_FILE)
    return AcousticTokens(tuple(symbols), blank_symbol=blank)


def scored_lists(folder: Path, scorer: WrittenScorer) -> dict[str, list[Hypothesis]]:
    """Whisper's stored lists, in its own order, with a language model's scores."""

    def scored(words: list[list[Any]], cost: float) -> Hypothesis:
        transcript = Transcript(list(map(TimedWord._make, words)))
        return Hypothesis(transcript, cost, scorer.score(transcript.text))

    lists = read_json(folder / LISTS_FILE)
    return {name: [scored(*entry) for entry in listed] for name, listed in lists.items()}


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
