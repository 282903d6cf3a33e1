"""Scoring with KenLM's binary models, through the `kenlm` package."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import RESERVED, SENTENCE_START_ID, UNKNOWN
from corpora.support.errors import InputError, import_extra
from corpora.support.files import open_input
from corpora.tokens import Floats, TokenText
from lm_builder.models.language_model import LanguageModel

_MAGIC = b"mmap lm http://kheafield.com/code"
_HEADER = struct.Struct("=88xB11x?7x")
"""The order, and whether the file ends in its vocabulary. A 64-bit count an order follows."""


def is_kenlm_binary(path: Path) -> bool:
    """Whether `build_binary` wrote a file. A pipe is left unread."""
    if not path.is_file():
        return False
    with open_input(path) as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


class KenlmBinaryModel(LanguageModel):
    """A model that can be queried, but neither listed nor changed."""

    def __init__(self, path: Path):
        self._path = path
        self._kenlm = import_extra("kenlm", "kenlm")
        try:
            self._model = self._kenlm.Model(str(path))
            self._sizes, listed = _read_sizes_and_units(path)
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(
                f"kenlm cannot load this binary model ({cause:.400}); give its ARPA file", path
            ) from error
        self.units = list(dict.fromkeys([*RESERVED, *listed]))

    def log10_probabilities(self, text: TokenText) -> Floats:
        scores = (
            score
            for sentence in text
            for score, _, _ in self._model.full_scores(" ".join(sentence))
        )
        return np.fromiter(scores, np.float64)

    def start(self) -> Any:
        state = self._kenlm.State()
        self._model.BeginSentenceWrite(state)
        return state

    def advance(self, state: Any, unit: int) -> tuple[float, Any]:
        after = self._kenlm.State()
        return self._model.BaseScore(state, self.units[unit], after), after

    def next_log10_probabilities(self, state: Any) -> Floats:
        scores = np.array([self.advance(state, unit)[0] for unit in range(len(self.units))])
        scores[SENTENCE_START_ID] = -np.inf
        return scores

    def sample(self, sentences: int, seed: int) -> TokenText:
        raise self._needs_arpa("sampled from")

    def summary(self) -> dict[str, Any]:
        return {"ngrams": sum(self._sizes), "ngrams_by_order": self._sizes}

    def save(self, folder: Path) -> None:
        raise self._needs_arpa("converted")

    def _needs_arpa(self, action: str) -> InputError:
        return InputError(f"a KenLM binary cannot be {action}; give its ARPA file", self._path)


def _read_sizes_and_units(path: Path) -> tuple[list[int], list[str]]:
    """`kenlm` lists no units, but the file ends in them, from `<unk>`, each with a NUL."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[: len(_MAGIC)] != _MAGIC:
            raise ValueError("it is compressed")
        order, has_vocabulary = _HEADER.unpack_from(data)
        sizes = list(struct.unpack_from(f"={order}Q", data, _HEADER.size))
        start = len(data)
        while has_vocabulary and (start := data.rfind(f"{UNKNOWN}\0".encode(), 0, start)) > 0:
            if len(units := data[start:].split(b"\0")[:-1]) >= sizes[0]:
                return sizes, [unit.decode() for unit in units]
    raise ValueError("it does not end in its whole vocabulary")
