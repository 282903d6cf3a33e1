"""A CTC model's output for many utterances, from the files in which people keep it."""

import io
import pickle
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.support.errors import InputError
from corpora.support.files import open_input
from lm_builder.recognition.acoustic.frames import LogProbabilities, check_blank, log_probabilities
from lm_builder.recognition.acoustic.tokens import AcousticTokens

GivenEmissions = Path | str | Mapping[str, Any] | Iterable[Any]
"""A file or a folder; arrays by utterance id; or a list or a padded batch, numbered from 1."""

_TORCH_SUFFIXES = (".pt", ".pth")
_SUFFIXES = (".npy", ".npz", ".safetensors", *_TORCH_SUFFIXES)
_DAMAGE = (
    ValueError, EOFError, SyntaxError, TypeError, RuntimeError, OverflowError, OSError, LookupError,
    zipfile.BadZipFile, zlib.error, tokenize.TokenError, pickle.UnpicklingError,
)  # fmt: skip


def read_emissions(source: GivenEmissions, tokens: AcousticTokens) -> dict[str, LogProbabilities]:
    """Each utterance's log probabilities, checked against the tokens."""
    path = Path(source) if isinstance(source, Path | str) else None
    emissions: dict[str, LogProbabilities] = {}
    wins = np.zeros(len(tokens.symbols), np.int64)
    for name, array in _stored(path) if path else _named(source, ""):
        if split_tokens(name) != [name]:
            raise InputError(f"the utterance id {name!r:.60} is not one word; rename it", path)
        if name in emissions:
            raise InputError(f"holds the utterance {name!r:.60} twice; remove one", path)
        emissions[name], won = log_probabilities(array, tokens, name, path)
        wins += won
    if not wins.any():
        raise InputError("holds no frames; save one array for each utterance", path or "emissions")
    check_blank(wins, tokens, path)
    return emissions


def _stored(path: Path) -> Iterator[tuple[str, Any]]:
    files = [path]
    if path.is_dir():
        listed = sorted(path.iterdir())
        files = [file for file in listed if file.suffix in _SUFFIXES and file.name[0] != "."]
    for file in files:
        with open_input(file) as stream:
            content = io.BytesIO(stream.read())
        try:
            yield from _named(_load(content, file), "_".join(split_tokens(file.stem)))
        except _DAMAGE as error:
            raise InputError(
                "not a whole .npz, .npy, .pt or .safetensors file of numbers; save it with "
                "numpy.savez, one array for each utterance",
                file,
            ) from error


def _load(content: io.BytesIO, path: Path) -> Any:
    """Arrays alone are read: no file can make this run code."""
    if path.suffix in _TORCH_SUFFIXES:
        import torch

        return torch.load(content, map_location="cpu", weights_only=True)
    if path.suffix == ".safetensors":
        from safetensors import SafetensorError
        from safetensors.torch import load

        try:
            return dict(sorted(load(content.getvalue()).items()))
        except SafetensorError as error:
            raise ValueError(str(error)) from error
    return np.load(content, allow_pickle=False)


def _named(held: Any, stem: str) -> Iterator[tuple[str, Any]]:
    if isinstance(held, Mapping):
        yield from ((str(name), held[name]) for name in held)
    elif hasattr(held, "ndim") and (held.ndim != 3 or 1 in held.shape[:2]):
        yield stem or "1", held
    else:
        prefix = f"{stem}-" if stem else ""
        yield from ((f"{prefix}{number}", frames) for number, frames in enumerate(held, 1))
