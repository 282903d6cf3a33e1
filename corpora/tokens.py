"""Sentences as integer arrays: the form in which text passes between steps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import RESERVED, SENTENCE_END_ID, UNKNOWN_ID
from corpora.support.files import read_json, write_json
from corpora.support.memory.disk_arrays import Column, array_blocks, map_array, release, save_array
from corpora.word_list import WordList

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_BLOCK_TOKENS = 1 << 20


def lengths_of(items: Sequence[Sized]) -> Offsets:
    """The length of each word, or of each list."""
    return np.fromiter(map(len, items), np.int64, len(items))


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
    It may list tokens that do not occur. A long text is mapped from disk. The methods here then
    hold a block of it at a time, and so should any code that goes through `ids`.
    """

    vocabulary: Sequence[str]
    ids: Ids
    offsets: Offsets
    saved_as: tuple[Path, str, range] | None = field(default=None, init=False)
    """A text that was loaded, or a part of one, goes to another process by its name alone."""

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
        vocabulary = texts[0].vocabulary
        if any(text.vocabulary is not vocabulary for text in texts):
            vocabulary = list(dict.fromkeys(chain.from_iterable(t.vocabulary for t in texts)))
        blocks = (block for text in texts for block in text.in_vocabulary(vocabulary).blocks())
        return cls.of_blocks(vocabulary, blocks)

    @classmethod
    def of_blocks(cls, vocabulary: Sequence[str], blocks: Iterable["TokenText"]) -> "TokenText":
        """Join blocks that are all numbered by `vocabulary`. A long result goes to disk."""
        ids, offsets = Column(np.int32), Column(np.int64)
        offsets.append([0])
        for block in blocks:
            offsets.append(block.offsets[1:] + len(ids))
            ids.append(block.ids)
        return cls(vocabulary, ids.mapped(), offsets.mapped())

    def __reduce__(self) -> tuple[Any, ...]:
        if self.saved_as:
            return TokenText.load, self.saved_as
        return TokenText, (self.vocabulary, self.ids, self.offsets)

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

    def part(self, first: int, end: int) -> "TokenText":
        """A run of sentences, whose ids are not copied."""
        offsets = self.offsets[first : end + 1]
        ids = self.ids[offsets[0] : offsets[-1]]
        part = TokenText(self.vocabulary, ids, offsets - offsets[0] if first else offsets)
        if self.saved_as:
            folder, name, sentences = self.saved_as
            object.__setattr__(part, "saved_as", (folder, name, sentences[first:end]))
        return part

    def blocks(self, tokens: int = _BLOCK_TOKENS) -> Iterator["TokenText"]:
        """One or more parts of about so many tokens. A mapped text is released behind them."""
        first = 0
        while True:
            end = max(int(self.offsets.searchsorted(self.offsets[first] + tokens)), first + 1)
            yield self.part(first, min(end, len(self)))
            release(self.ids, self.offsets)
            if (first := end) >= len(self):
                return

    def counts(self) -> NDArray[np.int64]:
        """How often each vocabulary entry occurs."""
        counts = np.zeros(len(self.vocabulary), np.int64)
        for ids in array_blocks(self.ids):
            np.add.at(counts, ids, 1)
        return counts

    def predicted_counts(self) -> NDArray[np.int64]:
        """`counts`, with a `</s>` for each sentence."""
        counts = self.counts()
        counts[SENTENCE_END_ID] = len(self)
        return counts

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
        return self.renumbered(vocabulary, renumbered)

    def renumbered(self, vocabulary: Sequence[str], new_ids: Ids) -> "TokenText":
        """The same sentences with each token `i` as `new_ids[i]` of another vocabulary."""
        ids = Column(np.int32)
        for block in array_blocks(self.ids):
            ids.append(new_ids.take(block))
        return TokenText(vocabulary, ids.mapped(), self.offsets)

    def compacted(self) -> tuple["TokenText", Offsets]:
        """The text over a list of the tokens that it holds, and the old id of each of them."""
        is_used = self.counts() > 0
        is_used[: len(RESERVED)] = True
        if len(used := np.flatnonzero(is_used)) == len(is_used):
            return self, used
        new_ids = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
        return self.renumbered(list(WordList.of(self.vocabulary).take(used)), new_ids), used

    def select(self, sentences: "NDArray[np.integer] | NDArray[np.bool_]") -> "TokenText":
        """The sentences that a mask keeps; or, held in memory, those with these numbers."""
        if sentences.dtype == np.bool_:
            if sentences.all():
                return self
            return TokenText.of_blocks(self.vocabulary, self.kept_blocks(sentences))
        starts = self.offsets[:-1][sentences]
        lengths = self.offsets[1:][sentences] - starts
        ids = self.ids[run_positions(starts, lengths)]
        return TokenText(self.vocabulary, ids, offsets_of(lengths))

    def kept_blocks(self, kept: NDArray[Any]) -> Iterator["TokenText"]:
        """The sentences that a mask keeps, block by block."""
        first = 0
        for block in self.blocks():
            own, first = kept[first : first + len(block)], first + len(block)
            if own.any():
                ids = block.ids[np.repeat(own, block.lengths)]
                yield TokenText(self.vocabulary, ids, offsets_of(block.lengths[own]))

    def expand(self, table: "TokenText") -> "TokenText":
        """Replace each token `i` by sentence `i` of `table`, as words by their units."""

        def expanded(block: TokenText) -> TokenText:
            tokens = table.select(block.ids)
            return TokenText(table.vocabulary, tokens.ids, tokens.offsets[block.offsets])

        return TokenText.of_blocks(table.vocabulary, map(expanded, self.blocks()))

    def sum_by_sentence(self, values: "NDArray[np.number] | NDArray[np.bool_]") -> Floats:
        """Add up one value a token."""
        sums, filled = np.zeros(len(self)), self.lengths > 0
        sums[filled] = np.add.reduceat(values, self.offsets[:-1][filled], dtype=np.float64)
        return sums

    def save(self, folder: Path, name: str) -> None:
        """Write the vocabulary, the ids and the offsets, in files that start with `name`."""
        if isinstance(self.vocabulary, WordList):
            self.vocabulary.save(folder, name)
        else:
            write_json(folder / f"{name}.json", list(self.vocabulary))
        save_array(folder / f"{name}.ids.npy", self.ids)
        save_array(folder / f"{name}.offsets.npy", self.offsets)

    @classmethod
    def load(cls, folder: Path, name: str, sentences: range | None = None) -> "TokenText":
        """Map what `save` wrote, or a run of its sentences."""
        listed = folder / f"{name}.json"
        text = cls(
            read_json(listed) if listed.exists() else WordList.load(folder, name),
            map_array(folder / f"{name}.ids.npy"),
            map_array(folder / f"{name}.offsets.npy"),
        )
        object.__setattr__(text, "saved_as", (folder, name, range(len(text))))
        return text if sentences is None else text.part(sentences.start, sentences.stop)
