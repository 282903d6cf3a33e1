"""The times of Whisper's words, from where its alignment heads listen."""

from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE
from lm_builder.recognition.acoustic.audio.windows import Window
from lm_builder.recognition.transcripts.timed import TimedWord

_FRAME_SAMPLES = 320
_FRAME_SECONDS = _FRAME_SAMPLES / SAMPLE_RATE
_SMOOTHED_FRAMES = 7
_QUIET_SHARE = 1e-3
"""A frame is a pause if it has this share of the power of the word's loudest."""
_WORD = regex.compile(rb"\S+")
_ONLY_PUNCTUATION = regex.compile(r"[\p{P}\s]*")


def frame_power(window: Window) -> NDArray[np.float32]:
    """The power of each of the encoder's frames that the window fills."""
    samples = np.pad(window.samples, (0, -len(window.samples) % _FRAME_SAMPLES))
    power: NDArray[np.float32] = samples.reshape(-1, _FRAME_SAMPLES).var(axis=1)
    return power


def timed_words(
    pieces: Sequence[bytes],
    log_probabilities: Sequence[float],
    attention: Tensor,
    window: Window,
    power: NDArray[np.float32],
) -> list[TimedWord]:
    """Join tokens into words. `attention` has a row for each token and one for the end."""
    edges = _token_edges(attention)
    token_of = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces]).tolist()
    words = []
    for found in _WORD.finditer(b"".join(pieces)):
        tokens = range(token_of[found.start()], token_of[found.end() - 1] + 1)
        # Punctuation is heard in the pause after a word, and says nothing of whether it is right.
        spoken = [token for token in tokens if not _is_punctuation(pieces[token])] or tokens
        first, end = edges[spoken[0]], edges[spoken[-1] + 1]
        if end > first:
            loud = np.flatnonzero(power[first:end] >= _QUIET_SHARE * power[first:end].max())
            first, end = first + int(loud[0]), first + int(loud[-1]) + 1
        times = [window.start + min(at * _FRAME_SECONDS, window.seconds) for at in (first, end)]
        confidence = float(np.exp(sum(log_probabilities[token] for token in spoken)))
        for word in found[0].decode(errors="ignore").split():
            words.append(TimedWord(word, times[0], times[1], confidence))
    return words


def _is_punctuation(piece: bytes) -> bool:
    return bool(_ONLY_PUNCTUATION.fullmatch(piece.decode(errors="replace")))


def _token_edges(attention: Tensor) -> list[int]:
    """The first frame of each row, on the path through the rows that collects most attention."""
    spread, mean = attention.std(1, correction=0, keepdim=True), attention.mean(1, keepdim=True)
    standard = ((attention - mean) / (spread + 1e-9)).mean(0, keepdim=True)
    smooth = functional.avg_pool1d(standard, _SMOOTHED_FRAMES, 1, _SMOOTHED_FRAMES // 2)
    collected = np.pad(smooth[0].cpu().numpy().astype(np.float64).cumsum(1), ((0, 0), (1, 0)))
    # `starts[row, frame]` is the best total if the row starts there, less its own sum up to there.
    starts = np.zeros_like(collected)
    starts[0, 1:] = -np.inf
    for row in range(1, len(starts)):
        starts[row] = np.maximum.accumulate(starts[row - 1]) + collected[row - 1] - collected[row]
    edges = [starts.shape[1] - 1]
    for scores in starts[::-1]:
        edges.append(int(scores[: edges[-1] + 1].argmax()))
    return edges[:0:-1]
