"""What every segmentation method provides. Marking and the two laws are not its concern."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field, PositiveInt

from corpora.normalize import Normalizer
from corpora.support.settings import Settings
from corpora.tokens import TokenText
from segmentation.graphemes import Graphemes
from segmentation.units.marking import Style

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
    """Empty when a supervised method is trained from its annotations alone."""
    graphemes: Graphemes
    normalizer: Normalizer
    """For words in the method's own files, such as annotations."""
    text: TokenText | None = None
    """The running text, unless the input was a list of word counts."""
    seed: int = 0
    checkpoints: Path | None = None
    """A folder that outlives a killed run, for methods that can resume."""


class Segmenter(ABC):
    """A trained method."""

    @abstractmethod
    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        """Cut word types at grapheme boundaries, each alike whatever else is in the batch."""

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

    @property
    def default_style(self) -> Style:
        """The marking that the units get unless another is asked for."""
        return "left"

    def needs_case(self) -> bool:
        """Whether capitals may be letters of their own, so that text is not lowered unasked."""
        return False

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
