"""Word vectors of unit length: learned from the training text, or read from a word2vec file."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from corpora.normalize import Normalizer
from corpora.reading.lines import read_lines, split_tokens
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.tokens import Offsets, TokenText
from segmentation.methods.morfessor.semantics import Vectors

Matrix = NDArray[np.float32]

_MIN_COUNT = 5
_MAX_WORDS = 100_000
_MAX_TOKENS = 10_000_000
_WINDOW = 5
_DIMENSIONS = 100
_POWER_STEPS = 3
_HEAD_CHARACTERS = 100
_MAX_VALUE = 1e30


def read_vectors(path: Path, wanted: Collection[str], normalizer: Normalizer) -> Vectors:
    """The vectors of the wanted words; of several spellings, the first. The header is optional."""
    vectors: Vectors = {}
    stated_rows, rows, dimensions = None, 0, None
    for number, line in read_lines(path):
        # A large file has few lines that are wanted, and only these are split and parsed.
        head = split_tokens(line[:_HEAD_CHARACTERS])
        if not head:
            continue
        if dimensions is None:
            if len(head) == 2 and all(field.isdecimal() for field in head):
                stated_rows, dimensions = map(int, head)
                continue
            dimensions = len(split_tokens(line)) - 1
        rows += 1
        word = normalizer.fold(head[0])
        if rows == 1 or (word in wanted and word not in vectors):
            vector = _parse_vector(line, dimensions, path, number)
            if vector.any():
                vectors[word] = (vector / np.linalg.norm(vector)).astype(np.float32)
    if stated_rows not in (None, rows):
        raise InputError(
            f"its first line promises {stated_rows:,} vectors and it has {rows:,}; "
            "fetch it again, or correct that line",
            path,
        )
    if vectors.keys().isdisjoint(wanted):
        raise InputError("has no vector of any training word; give vectors of this language", path)
    return vectors


def _parse_vector(line: str, dimensions: int, path: Path, number: int) -> NDArray[np.float64]:
    try:
        vector = np.array(split_tokens(line)[1:], np.float64)
    except ValueError:
        vector = np.empty(0)
    if not 0 < len(vector) == dimensions or not (np.abs(vector) < _MAX_VALUE).all():
        raise InputError(
            f"expected a word and {dimensions or 'its'} numbers; give vectors in word2vec's "
            "text format",
            path,
            number,
        )
    return vector


def learn_vectors(text: TokenText, seed: int) -> Vectors:
    """Factorise the positive mutual information of common words and their neighbours."""
    if len(text.ids) > _MAX_TOKENS:
        text = text.select(np.arange(0, len(text), -(-len(text.ids) // _MAX_TOKENS)))
    counts = text.counts()
    counts[: len(RESERVED)] = 0
    common = np.argsort(-counts, kind="stable")[:_MAX_WORDS]
    common = common[counts[common] >= _MIN_COUNT]
    information = _mutual_information(text, common)
    # Subspace iteration: each word ends as its row of the matrix in the leading eigenspace.
    shape = (len(common), min(_DIMENSIONS, len(common)))
    product = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(_POWER_STEPS + 1):
        product = information @ np.linalg.qr(product)[0]
    norms = np.linalg.norm(product, axis=1)
    return {
        text.vocabulary[word]: product[row] / norms[row]
        for row, word in enumerate(common.tolist())
        if norms[row]
    }


def _mutual_information(text: TokenText, common: Offsets) -> sparse.csr_array:
    """The positive pointwise mutual information of each pair of common words."""
    shape = (len(common), len(common))
    numbers = np.full(len(text.vocabulary), -1, np.int32)
    numbers[common] = np.arange(len(common))
    tokens = numbers[text.ids]
    sentences = np.repeat(np.arange(len(text)), text.lengths)[tokens >= 0]
    tokens = tokens[tokens >= 0]
    together = sparse.csr_array(shape, dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        near = sentences[distance:] == sentences[:-distance]
        left, right = tokens[:-distance][near], tokens[distance:][near]
        together += sparse.csr_array((np.ones(len(left), np.float32), (left, right)), shape)
    pairs = (together + together.T).tocoo()
    totals = pairs.sum(axis=1)
    pairs.data = np.log(pairs.data * totals.sum() / (totals[pairs.row] * totals[pairs.col])).clip(0)
    return pairs.tocsr()
