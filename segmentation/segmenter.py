"""What every segmentation method provides. Marking and the two laws are not its concern."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from corpora.normalize import Normalizer
from corpora.splits import sample_of
from corpora.support.memory.limit import check_memory
from corpora.support.settings import Settings
from corpora.support.training.settings import TrainingSettings
from corpora.tokens import TokenText, lengths_of, offsets_of
from segmentation.graphemes import Graphemes
from segmentation.units.marking import Style
from segmentation.word_types import WordTypes

LEARNED_WORD_TYPES = 1_000_000
"""The rarer words of a larger text are only cut. They would cost much and teach little."""
_LEARNED_RUNNING_WORDS = 10_000_000
_BATCH_WORDS = 1 << 14
"""A network's hypotheses take kilobytes a word."""
_NETWORK_BYTES = 500 << 20
_CHOOSING_BYTES, _COUNT_BYTES = 32, 8

Cuts = tuple[int, ...]
"""Rising character offsets inside a word: `(3, 5)` cuts `házakban` into `ház ak ban`.

Only SentencePiece cuts at 0: the empty morph is its lone `▁`.
"""


Letters = tuple[Annotated[str, Field(pattern=r"^[^\s\x00]{1,20}$")], ...]
"""Letters of several characters that a user adds to those of the language."""


def morphs_at(word: str, cuts: Cuts) -> list[str]:
    """The pieces of a word."""
    return [word[start:end] for start, end in zip((0, *cuts), (*cuts, len(word)), strict=True)]


@dataclass(frozen=True)
class TrainingWords:
    """What a method may learn from. All of it is normalised."""

    counts: Mapping[str, int]
    """The commonest words. Empty when a supervised method learns from its annotations alone."""
    graphemes: Graphemes
    normalizer: Normalizer
    """For words in the method's own files, such as annotations."""
    text: TokenText | None = None
    """The running text, or a sample of a long one. `None` for a list of word counts."""
    seed: int = 0
    checkpoints: Path | None = None
    """A folder that outlives a killed run, for methods that can resume."""
    start: "Segmenter | None" = None
    """What `starts_from` names, if a run has trained it. The result is the same without it."""


class Segmenter(ABC):
    """A trained method."""

    @abstractmethod
    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        """Cut word types at grapheme boundaries, each alike whatever else is in the batch."""

    def cut_mask(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """For each character of `"".join(words)`, whether `cuts` has a cut before it.

        A method that works on arrays can give this without making a tuple for each word.
        """
        batches = (words[at : at + _BATCH_WORDS] for at in range(0, len(words), _BATCH_WORDS))
        cuts = list(chain.from_iterable(map(self.cuts, batches)))
        offsets = offsets_of(lengths_of(words))
        starts = np.repeat(offsets[:-1], lengths_of(cuts))
        mask = np.zeros(offsets[-1], np.bool_)
        mask[starts + np.fromiter(chain.from_iterable(cuts), np.int64, len(starts))] = True
        return mask

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that `SegmenterSettings.load` needs into an existing folder. No pickle."""

    def listed_words(self) -> Collection[str]:
        """Words that must be whole units even if the training text lacks them."""
        return ()

    def labels(self, words: Sequence[str]) -> list[list[str]] | None:
        """A label for each morph of each word, from methods that have labels."""
        return None

    def canonical(self, words: Sequence[str]) -> list[list[str]] | None:
        """The underlying morphemes of each word, from methods that restore them."""
        return None


class SegmenterSettings(Settings, ABC):
    """The settings of one method: the entry in a recipe, and the options of `segmenter train`.

    Import torch and Numba inside `train` and `load`, so that checking a recipe stays quick.
    """

    type: str
    algorithm_version: ClassVar[int] = 1
    """Raise it when the same settings give another result, so that caches are not reused."""
    input_key: ClassVar[str | None] = None
    """The setting that the INPUT of `segmenter train` fills if it is not given otherwise."""
    needs_text: ClassVar[bool] = True
    """False for a method that can be built from its settings alone."""
    bytes_a_word_type: ClassVar[int] = 700
    """The memory that training takes for each word that it learns from."""

    @property
    def default_style(self) -> Style:
        """The marking that the units get unless another is asked for."""
        return "left"

    def needs_case(self) -> bool:
        """Whether capitals may be letters of their own, so that text is not lowered unasked."""
        return False

    def starts_from(self) -> "SegmenterSettings | None":
        """Another segmenter that holds work which several settings of this one can share."""
        return None

    def learned_types(self, word_types: int) -> int:
        """How many of the commonest words of a text the method learns from."""
        return min(word_types, LEARNED_WORD_TYPES)

    def has_network(self) -> bool:
        """Whether the method runs torch."""
        return isinstance(self, TrainingSettings)

    def fixed_bytes(self) -> int:
        """The memory that the method takes however few the words are."""
        return _NETWORK_BYTES * self.has_network()

    def training_bytes(self, word_types: int) -> int:
        """The memory that it takes to choose among so many words, and to learn from them."""
        learning = self.fixed_bytes() + self.bytes_a_word_type * self.learned_types(word_types)
        return max(learning, _CHOOSING_BYTES * word_types) + _COUNT_BYTES * word_types

    def check_training(self, word_types: int) -> None:
        """Refuse so many words if `training_bytes` do not fit the limit."""
        check_memory(
            self.training_bytes(word_types),
            f"training a {self.type} segmenter on {word_types:,} distinct words",
            "limit it with `vocab_size`" * (self.learned_types(word_types) > LEARNED_WORD_TYPES),
        )

    def words_to_learn(
        self, types: WordTypes, text: TokenText | None
    ) -> tuple[dict[str, int], TokenText | None]:
        """`TrainingWords.counts` and `text`, within bounds however long the text is."""
        self.check_training(len(types))
        counts = types.commonest(self.learned_types(len(types)))
        return counts, text and sample_of(text, _LEARNED_RUNNING_WORDS)

    @abstractmethod
    def train(self, words: TrainingWords) -> Segmenter:
        """Learn a segmenter."""

    @abstractmethod
    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        """Read a saved segmenter from `folder` alone."""


class BoundedSettings(SegmenterSettings):
    """For methods with no size control of their own; the shared layer bounds their morphs."""

    vocab_size: PositiveInt | None = None
    """Keep at most this many morphs, and cut rarer ones further."""
