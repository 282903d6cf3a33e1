"""Sentences as integer arrays: the form in which text passes between steps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED, UNKNOWN_ID
from corpora.support.files import read_json, write_json

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]


def offsets_of(lengths: "NDArray[np.integer] | Sequence[int]") -> Offsets:
    """Where each run of these lengths starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_positions(starts: Offsets, lengths: Offsets, step: int = 1) -> Offsets:
    """The positions in all these runs, one run after the other."""
    offsets = offsets_of(lengths) * step
    positions = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(0, offsets[-1], step)
    return positions


def numbering() -> defaultdict[str, int]:
    """A mapping that gives each new token the next id, after the reserved ones."""
    return defaultdict(count(len(RESERVED)).__next__, zip(RESERVED, count()))


@dataclass(frozen=True, eq=False)
class TokenText:
    """Sentences of words or units. Sentence `i` is `ids[offsets[i]:offsets[i + 1]]`.

    The vocabulary starts with `<unk>`, `<s>` and `</s>`; the last two never occur in `ids`.
    It may list tokens that do not occur.
    """

    vocabulary: Sequence[str]
    ids: Ids
    offsets: Offsets

    @classmethod
    def from_sentences(
        cls, sentences: Iterable[Sequence[str]], vocabulary: Sequence[str] | None = None
    ) -> "TokenText":
        """Number tokens by first appearance, or by `vocabulary` with `<unk>` for the rest."""
        sentences = list(sentences)
        offsets = offsets_of([len(sentence) for sentence in sentences])
        index = numbering()
        ids = np.fromiter(map(index.__getitem__, chain.from_iterable(sentences)), np.int32)
        text = cls(list(index), ids, offsets)
        return text if vocabulary is None else text.in_vocabulary(vocabulary)

    @classmethod
    def concatenate(cls, texts: Sequence["TokenText"]) -> "TokenText":
        """All sentences in order, over the union of the vocabularies."""
        if len(texts) == 1:
            return texts[0]
        vocabulary = list(dict.fromkeys(chain.from_iterable(text.vocabulary for text in texts)))
        return cls(
            vocabulary,
            np.concatenate([text.in_vocabulary(vocabulary).ids for text in texts]),
            offsets_of(np.concatenate([text.lengths for text in texts])),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        for start, end in pairwise(self.offsets.tolist()):
            yield [self.vocabulary[token] for token in self.ids[start:end].tolist()]

    @property
    def lengths(self) -> Offsets:
        """The number of tokens in each sentence."""
        return np.diff(self.offsets)

    @property
    def predicted_tokens(self) -> int:
        """How many tokens a model predicts: all of them, and each sentence's end."""
        return len(self.ids) + len(self)

    def counts(self) -> NDArray[np.int64]:
        """How often each vocabulary entry occurs."""
        return np.bincount(self.ids, minlength=len(self.vocabulary))

    def type_counts(self) -> dict[str, int]:
        """The count of every token that occurs, reserved ones left out."""
        pairs = zip(self.vocabulary, self.counts().tolist(), strict=True)
        return {token: number for token, number in pairs if number and token not in RESERVED}

    def in_vocabulary(self, vocabulary: Sequence[str]) -> "TokenText":
        """The same sentences numbered by another vocabulary, with `<unk>` for what it lacks."""
        if vocabulary is self.vocabulary:
            return self
        index = dict(zip(vocabulary, count()))
        renumbered = np.array([index.get(token, UNKNOWN_ID) for token in self.vocabulary], np.int32)
        return TokenText(vocabulary, renumbered[self.ids], self.offsets)

    def select(self, sentences: "NDArray[np.integer] | NDArray[np.bool_]") -> "TokenText":
        """The sentences with these numbers, or those that a mask keeps."""
        starts, lengths = self.offsets[:-1][sentences], self.lengths[sentences]
        ids = self.ids[run_positions(starts, lengths)]
        return TokenText(self.vocabulary, ids, offsets_of(lengths))

    def expand(self, table: "TokenText") -> "TokenText":
        """Replace each token `i` by sentence `i` of `table`, as words by their units."""
        tokens = table.select(self.ids)
        return TokenText(table.vocabulary, tokens.ids, tokens.offsets[self.offsets])

    def sum_by_sentence(self, values: "NDArray[np.number] | NDArray[np.bool_]") -> Floats:
        """Add up one value a token."""
        sums, filled = np.zeros(len(self)), self.lengths > 0
        sums[filled] = np.add.reduceat(values, self.offsets[:-1][filled], dtype=np.float64)
        return sums

    def save(self, folder: Path, name: str) -> None:
        """Write `name.json`, `name.ids.npy` and `name.offsets.npy`."""
        write_json(folder / f"{name}.json", list(self.vocabulary))
        np.save(folder / f"{name}.ids.npy", self.ids)
        np.save(folder / f"{name}.offsets.npy", self.offsets)

    @classmethod
    def load(cls, folder: Path, name: str) -> "TokenText":
        """Read what `save` wrote."""
        return cls(
            read_json(folder / f"{name}.json"),
            np.load(folder / f"{name}.ids.npy"),
            np.load(folder / f"{name}.offsets.npy"),
        )
