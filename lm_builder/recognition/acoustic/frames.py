"""One utterance's emissions, checked against the tokens and made log probabilities."""

import math
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError
from corpora.support.kernels.compiled import kernel
from corpora.tokens import Offsets
from lm_builder.recognition.acoustic.tokens import AcousticTokens

LogProbabilities = NDArray[np.float32]
"""One row a frame, one column a token, in nats."""

_IMPOSSIBLE = -1e4  # Stands for minus infinity, which would make the decoder's sums undefined.
_NEGLIGIBLE = -16.0
_MAX_SPECIAL_SHARE = 0.25


def log_probabilities(
    given: Any,
    tokens: AcousticTokens,
    name: str = "the utterance",
    path: Path | None = None,
    scaled: bool = True,
) -> tuple[LogProbabilities, Offsets]:
    """Read an array or a tensor of logits, probabilities or their logarithms.

    Also returns how many frames each token wins. A frame whose values are all equal is a batch's
    padding, and becomes a blank. Unless `scaled`, a frame's best token is given 0, which is quicker
    and ranks hypotheses alike.
    """
    array = _as_array(given, name, path)
    if array.ndim == 3 and 1 in array.shape[:2]:
        array = array.reshape(-1, array.shape[2])
    size = len(tokens.symbols)
    if array.dtype.kind != "f" or array.ndim != 2 or not _has_columns(array.shape[1], tokens):
        raise InputError(
            f"{name} holds {array.dtype} of shape {array.shape}, but {_of(tokens)} call for "
            f"floats of shape (frames, {size}); give this acoustic model's own tokens",
            path,
        )
    frames, wins = np.array(array, np.float32, order="C"), np.zeros(array.shape[1], np.int64)
    if not _normalize(frames, tokens.require_blank(), wins, scaled):
        raise InputError(f"{name} holds NaN or infinity; compute its emissions again", path)
    if len(wins) > size and wins[size:].any():
        raise InputError(
            f"{name} has {len(wins)} columns, but {_of(tokens)} are {size}; give this acoustic "
            "model's own tokens, and save arrays as (frames, tokens)",
            path,
        )
    if len(wins) == size:
        return frames, wins
    fitted = np.full((len(frames), size), _IMPOSSIBLE, np.float32)
    fitted[:, : len(wins)] = frames[:, :size]
    return fitted, np.pad(wins, (0, size))[:size]


def check_blank(wins: Offsets, tokens: AcousticTokens, path: Path | None = None) -> None:
    """Tokens of another model, or a misnamed blank, show in which of them win the frames."""
    commonest, blank = int(wins.argmax()), tokens.require_blank()
    if tokens.blank_symbol is not None or wins[commonest] <= 10 * (wins[blank] + 1):
        return
    share = wins[commonest] / wins.sum()
    if share > (0.5 if tokens.texts[commonest] else _MAX_SPECIAL_SHARE):
        raise InputError(
            f"{tokens.symbols[commonest]!r} is the best token in {share:.0%} of the frames, as a "
            f"blank would be, but the blank is {tokens.symbols[blank]!r}; check the order of "
            f"{_of(tokens)}, or name the blank with --blank",
            path,
        )


def greedy_text(frames: LogProbabilities, tokens: AcousticTokens) -> str:
    """What the best token of each frame spells, with no language model."""
    best = (token for token, _ in groupby(frames.argmax(axis=1).tolist()))
    return b"".join(tokens.texts[token] for token in best).decode(errors="ignore").strip()


def _as_array(given: Any, name: str, path: Path | None) -> NDArray[Any]:
    if hasattr(given, "detach"):
        tensor = given.detach().cpu()
        given = tensor.float() if tensor.is_floating_point() else tensor
    try:
        return np.asarray(given)
    except ValueError as error:
        raise InputError(f"{name} is no array of (frames, tokens): {error}", path) from error


def _of(tokens: AcousticTokens) -> str:
    return f"the tokens of {tokens.path}" if tokens.path else "the tokens"


def _has_columns(columns: int, tokens: AcousticTokens) -> bool:
    """A tokenizer may end with symbols such as `<s>` that its acoustic model never learnt."""
    return columns > tokens.require_blank() and not any(tokens.texts[columns:])


@kernel
def _normalize(frames: LogProbabilities, blank: int, wins: Offsets, scaled: bool) -> bool:
    """Take the log softmax in place, and count who wins. Returns whether all is a number."""
    are_probabilities = _are_probabilities(frames)
    for frame in frames:
        best, top, lowest, is_number = 0, frame[0], frame[0], True
        for token in range(len(frame)):
            value = frame[token]
            is_number &= value < np.inf
            lowest = min(lowest, value)
            if value > top:
                best, top = token, value
        if not is_number:
            return False
        if top == lowest:
            frame[:] = _IMPOSSIBLE
            frame[blank] = 0
            continue
        wins[best] += 1
        if are_probabilities:
            for token in range(len(frame)):
                frame[token] = math.log(frame[token]) if frame[token] else _IMPOSSIBLE
            top = frame[best]
        shift = np.float32(_log_total(frame, top) if scaled else 0)
        for token in range(len(frame)):
            frame[token] = max(frame[token] - top - shift, np.float32(_IMPOSSIBLE))
    return True


@kernel
def _log_total(frame: LogProbabilities, top: float) -> float:
    total = 0.0
    for value in frame:
        if value - top > _NEGLIGIBLE:
            total += math.exp(value - top)
    return math.log(total)


@kernel
def _are_probabilities(frames: LogProbabilities) -> bool:
    for frame in frames:
        lowest = frame.min()
        if lowest != frame.max() and (lowest < 0 or abs(frame.sum() - 1) > 0.02):
            return False
    return True
