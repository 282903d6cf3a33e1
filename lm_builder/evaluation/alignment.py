"""Aligning hypotheses with references word by word, as NIST's sclite does.

sclite charges 4 for a substitution and 3 for an insertion or a deletion. That is the same as
seeking the highest gain, where a correct word gains 3, a substitution 1 and the others nothing.
Many utterances are aligned at once, each within a band of diagonals that holds its best paths.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from corpora.support.errors import InputError
from corpora.tokens import lengths_of

CORRECT, SUBSTITUTION, INSERTION, DELETION = "CSID"
MAX_CELLS = 500_000_000
"""One byte each: enough for 40,000 words in one utterance, a fifth of them wrong."""

Texts = Sequence[Sequence[str]]
_Integers = NDArray[np.int64]

_CORRECT, _SUBSTITUTION, _INSERTION, _DELETION, _START = range(5)
_LETTERS = np.frombuffer(b"CSID ", np.uint8)
_BATCH_CELLS = 1 << 20
_FEW_CELLS = 100_000
_LONG_UTTERANCE = 1000


def align(references: Texts, hypotheses: Texts) -> list[str]:
    """The edits that turn each reference into its hypothesis, such as `CCSID`."""
    if len(references) != len(hypotheses):
        raise InputError(f"{len(references):,} references have {len(hypotheses):,} hypotheses")
    edits = [CORRECT * len(reference) for reference in references]
    distances = np.fromiter(map(_distance, references, hypotheses), np.int64, len(references))
    wrong = np.flatnonzero(distances)
    rows, columns = lengths_of(references)[wrong], lengths_of(hypotheses)[wrong]
    # Straying by one more diagonal costs 6, and sclite pays at most 4 for each of the edits.
    surplus = columns - rows
    stray = 2 * (distances[wrong] - np.abs(surplus)) // 3
    lowest, widths = np.minimum(surplus, 0) - stray, np.abs(surplus) + 2 * stray + 1
    if len(wrong) and (rows * widths).max() > MAX_CELLS:
        raise _too_long(int(rows[(rows * widths).argmax()]))
    for batch in _batches(rows, widths):
        places = wrong[batch].tolist()
        found = _align_batch(
            [references[place] for place in places],
            [hypotheses[place] for place in places],
            lowest[batch],
            int(widths[batch].max()),
        )
        for place, path in zip(places, found, strict=True):
            edits[place] = path
    return edits


def sclite_cost(edits: str) -> int:
    """What `align` minimises."""
    return 3 * (len(edits) - edits.count(CORRECT)) + edits.count(SUBSTITUTION)


def _distance(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    if len(reference) < _LONG_UTTERANCE:
        return Levenshtein.distance(reference, hypothesis)
    most = MAX_CELLS // len(reference)
    distance = Levenshtein.distance(reference, hypothesis, score_cutoff=most)
    if distance > most:
        raise _too_long(len(reference))
    return distance


def _too_long(words: int) -> InputError:
    return InputError(
        f"an utterance of {words:,} words has too many errors to be aligned; cut it into "
        "segments, as an stm file does"
    )


def _batches(rows: _Integers, widths: _Integers) -> Iterator[_Integers]:
    """Utterances of like length and width, so that little of a batch is padding."""
    if not len(rows):
        return
    if len(rows) * (rows.max() + 1) * widths.max() <= _FEW_CELLS:
        yield np.arange(len(rows))
        return
    kinds = 64 * np.frexp(rows)[1] + np.frexp(widths)[1]
    for kind in set(kinds.tolist()):
        members = np.flatnonzero(kinds == kind)
        size = max(_BATCH_CELLS // int((rows[members].max() + 1) * widths[members].max()), 1)
        yield from np.split(members, range(size, len(members), size))


def _align_batch(references: Texts, hypotheses: Texts, lowest: _Integers, width: int) -> list[str]:
    """Cell `[row, diagonal]` stands for `row` words said and `row + lowest + diagonal` heard."""
    rows, columns, size = lengths_of(references), lengths_of(hypotheses), len(references)
    height = int(rows.max())
    said = _side_by_side(references, np.zeros_like(lowest), height)
    heard = _side_by_side(hypotheses, -lowest, height + width)
    # A pairing with the padding before a hypothesis must never be taken.
    pairing_gain = np.where(np.arange(height + width)[:, None] >= -lowest, 1, -1).astype(np.int32)
    moves = np.full((height + 1, width, size), _INSERTION, np.uint8)
    gains = np.zeros((width, size), np.int32)
    for row in range(height):
        differs = heard[row : row + width] != said[row]
        paired = gains + np.where(differs, pairing_gain[row : row + width], 3)
        unpaired = gains[1:]
        gains = paired.copy()
        np.maximum(gains[:-1], unpaired, out=gains[:-1])
        np.maximum.accumulate(gains, out=gains)
        # Among equal paths sclite prefers a pairing, and then an insertion.
        move = moves[row + 1]
        move[0] = _DELETION
        move[1:] += gains[1:] != gains[:-1]
        np.copyto(move, differs, where=paired == gains)
    # Before the first word that was heard, only deletions remain.
    row_of, member = np.nonzero(np.arange(height + 1)[:, None] <= -lowest)
    moves[row_of, -lowest[member] - row_of, member] = np.where(row_of, _DELETION, _START)
    return _trace_back(moves, rows, columns - rows - lowest)


def _side_by_side(texts: Texts, shifts: _Integers, height: int) -> _Integers:
    """The hashes of each text's words as a column, which starts in row `shift`."""
    lengths = lengths_of(texts)
    table = np.zeros((len(texts), height), np.int64)
    places = np.arange(height) - shifts[:, None]
    table[(places >= 0) & (places < lengths[:, None])] = np.fromiter(
        map(hash, chain.from_iterable(texts)), np.int64, lengths.sum()
    )
    return table.T.copy()


def _trace_back(moves: NDArray[np.uint8], rows: _Integers, diagonals: _Integers) -> list[str]:
    height, width, size = moves.shape
    back = np.array([-width * size, -width * size, -size, (1 - width) * size, 0])
    cells, flat = (rows * width + diagonals) * size + np.arange(size), moves.ravel()
    steps: list[NDArray[np.uint8]] = []
    while len(steps) < height or (steps[-1] != _START).any():
        steps.append(flat[cells])
        cells += back[steps[-1]]
    # Each path is padded with at least one space, and none is empty.
    return _LETTERS[np.array(steps[::-1]).T].tobytes().decode().split()
