"""A text as one stream of ids, and as rows that hold the last few units at each position."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError
from corpora.tokens import Ids, Offsets, TokenText
from lm_builder.ngram.counting.sorting import Field, Rows
from lm_builder.ngram.counting.storage import Column, Workspace
from lm_builder.ngram.scoring import padded_ids, sentence_blocks
from lm_builder.ngram.trie import MAX_NODES


@dataclass(frozen=True, eq=False)
class UnitStream:
    """Sentences one after another, each between `<s>` and `</s>`."""

    ids: Column
    vocabulary_size: int
    workspace: Workspace

    @classmethod
    def of(cls, text: TokenText, workspace: Workspace) -> Self:
        """Pad a text, a block at a time."""
        check_length(len(text.ids) + 2 * len(text))
        ids = workspace.column()
        for block in sentence_blocks(text, workspace.block_rows):
            ids.append(padded_ids(block))
        return cls(ids, len(text.vocabulary), workspace)

    @cached_property
    def unit_counts(self) -> Offsets:
        """How often each unit occurs."""
        counts = np.zeros(self.vocabulary_size, np.int64)
        for block in self.workspace.blocks(len(self.ids)):
            counts += np.bincount(self.ids[block], minlength=len(counts))
        return counts

    def windows(self, block: slice, order: int) -> Ids:
        """For each position, its unit and those before it, newest first.

        The stream is a ring: the first `<s>` follows the last sentence.
        """
        ids = self.ids[max(block.start - order + 1, 0) : block.stop]
        if (missing := order - 1 - block.start) > 0:
            ids = np.concatenate([np.pad(self.ids[-missing:], (missing, 0))[-missing:], ids])
        return np.lib.stride_tricks.sliding_window_view(ids, order)[:, ::-1]


def check_length(tokens: int) -> None:
    """Refuse a text whose positions cannot be numbered."""
    if tokens > MAX_NODES:
        raise InputError(
            f"the text has over {MAX_NODES:,} units and sentence marks, which is the limit; "
            "train on parts of it and join the models with `lm-builder ngram mix`"
        )


class Packing:
    """Windows in as few 32-bit words as hold them. No unit has all bits set."""

    def __init__(self, vocabulary_size: int, order: int):
        bits = vocabulary_size.bit_length()
        per_word = 32 // bits
        self.fields = [
            Field(age // per_word, age % per_word * bits, (1 << bits) - 1) for age in range(order)
        ]
        """The place of the newest unit, then of the one before it, and so on."""
        self.width = self.fields[-1].word + 1

    def pack(self, windows: Ids) -> Rows:
        """One row for each window."""
        rows = np.zeros((len(windows), self.width), np.uint32)
        for field, units in zip(self.fields, windows.view(np.uint32).T, strict=True):
            rows[:, field.word] |= units << field.shift
        return rows

    def context_masks(self, order: int) -> NDArray[np.uint32]:
        """For each word, the bits of the `order - 1` units before the newest."""
        masks = np.zeros(self.width, np.uint32)
        for field in self.fields[1:order]:
            masks[field.word] |= field.mask << field.shift
        return masks
