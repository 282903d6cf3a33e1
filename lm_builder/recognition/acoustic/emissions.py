"""A CTC model's output for each utterance, from `.npz` or `.npy` files."""

import io
import tokenize
import zipfile
import zlib
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.reading.lines import split_tokens
from corpora.support.errors import InputError
from corpora.support.files import open_input
from corpora.support.progress import log
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from segmentation.units.marking import WORD_START

LogProbabilities = NDArray[np.float32]
"""One row a frame, one column a token, in nats."""

_IMPOSSIBLE = -1e4  # Stands for minus infinity, which would make the decoder's sums undefined.
_MAX_SPECIAL_SHARE = 0.25
_DAMAGE = (
    ValueError, EOFError, SyntaxError, TypeError, RuntimeError, OverflowError, OSError,
    zipfile.BadZipFile, zlib.error, tokenize.TokenError,
)  # fmt: skip


def read_emissions(path: Path, tokens: AcousticTokens) -> dict[str, LogProbabilities]:
    """Read logits, probabilities or their logarithms, and check them against the tokens."""
    arrays = _read_arrays(path)
    emissions = {}
    for name in list(arrays):
        if split_tokens(name) != [name]:
            raise InputError(f"the utterance id {name!r:.60} is not one word; rename it", path)
        emissions[name] = _log_probabilities(name, arrays.pop(name), tokens, path)
    if not any(map(len, emissions.values())):
        raise InputError("holds no frames; save one array for each utterance", path)
    _check_best_tokens(emissions.values(), tokens, path)
    return {name: frames[:, : len(tokens.symbols)] for name, frames in emissions.items()}


def greedy_text(frames: LogProbabilities, tokens: AcousticTokens) -> str:
    """What the best token of each frame spells, with no language model."""
    texts = {number: symbol.replace(WORD_START, " ") for symbol, number in tokens.written.items()}
    best = (token for token, _ in groupby(frames.argmax(axis=1).tolist()))
    return "".join(" " if token == tokens.separator else texts.get(token, "") for token in best)


def _read_arrays(path: Path) -> dict[str, NDArray[np.generic]]:
    with open_input(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        loaded = np.load(content, allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            return {name: np.asarray(loaded[name]) for name in loaded.files}
    except _DAMAGE as error:
        raise InputError(
            "not a whole .npz or .npy file of numbers; save it with numpy.savez, one array for "
            "each utterance",
            path,
        ) from error
    name = "_".join(split_tokens(path.stem))
    if loaded.ndim == 3 and len(loaded) > 1:
        return {f"{name}-{number}": frames for number, frames in enumerate(loaded, 1)}
    return {name: loaded}


def _log_probabilities(
    name: str, array: NDArray[np.generic], tokens: AcousticTokens, path: Path
) -> LogProbabilities:
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    size = len(tokens.symbols)
    if array.dtype.kind != "f" or array.ndim != 2 or array.shape[1] < size:
        raise InputError(
            f"{name} holds {array.dtype} of shape {array.shape}, but {tokens.path} calls for "
            f"floats of shape (frames, {size}); give this acoustic model's own tokens",
            path,
        )
    scores = array.astype(np.float32)
    if not np.isfinite(scores.max(axis=1)).all():
        raise InputError(f"{name} holds NaN or infinity; compute its emissions again", path)
    if (scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=0.01):
        scores = np.log(scores, out=np.full_like(scores, _IMPOSSIBLE), where=scores > 0)
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), _IMPOSSIBLE)
    normalized: LogProbabilities = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return normalized


def _check_best_tokens(
    emissions: Iterable[LogProbabilities], tokens: AcousticTokens, path: Path
) -> None:
    """Tokens of another model, or a misnamed blank, show in which columns win the frames."""
    size, blank = len(tokens.symbols), tokens.require_blank()
    emissions = list(emissions)
    wins = np.bincount(np.concatenate([frames.argmax(axis=1) for frames in emissions]), None, size)
    columns = max(frames.shape[1] for frames in emissions)
    if len(wins) > size:
        raise InputError(
            f"has {columns} columns, but {tokens.path} lists {size} tokens; give this acoustic "
            "model's own tokens, and save arrays as (frames, tokens)",
            path,
        )
    if columns > size:
        log.warning(f"Ignoring the last {columns - size} columns: no token, and never the best.")
    commonest = int(wins.argmax())
    is_special = commonest != tokens.separator and tokens.symbols[commonest] not in tokens.written
    too_common = wins[commonest] > (_MAX_SPECIAL_SHARE if is_special else 0.5) * wins.sum()
    if too_common and wins[commonest] > 10 * (wins[blank] + 1) and tokens.blank_symbol is None:
        raise InputError(
            f"{tokens.symbols[commonest]!r} is the best token in {wins[commonest] / wins.sum():.0%}"
            f" of the frames, as a blank would be, but the blank is {tokens.symbols[blank]!r}; "
            f"check the order of {tokens.path}, or name the blank with --blank",
            path,
        )
