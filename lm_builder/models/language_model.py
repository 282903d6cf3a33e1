"""What every kind of language model provides. It sees unit ids, never words or marks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from corpora.support.cores.shards import Sharded
from corpora.support.settings import Settings
from corpora.tokens import Floats, TokenText
from segmentation.units.marking import Marking

_BYTES_PER_UNIT = 180
MAX_SAMPLED_UNITS = 10_000
"""A sampled sentence ends here at the latest."""


@dataclass(frozen=True)
class TrainingUnits:
    """What a model may learn from. All texts share one vocabulary: the model's units."""

    train: TokenText
    dev: TokenText
    marking: Marking
    dev_words: int
    """The number of words in `dev`, to show perplexity by word during training."""
    sources: Mapping[str, TokenText] = field(default_factory=dict)
    """The parts of `train`, when the recipe names several corpora."""
    seed: int = 0
    checkpoints: Path | None = None
    """A folder that outlives a killed run, for shards and for models that can resume."""
    source_weights: Mapping[str, float] = field(default_factory=dict)
    """The shares that the recipe gives to some of the `sources`."""


class LanguageModel(ABC):
    """A distribution over the next unit, given the sentence so far."""

    units: Sequence[str]
    """The vocabulary in id order, from `<unk>`, `<s>`, `</s>`."""

    @abstractmethod
    def log10_probabilities(self, text: TokenText) -> Floats:
        """Score ids of `units`: for each sentence, one value a token and then one for `</s>`."""

    @abstractmethod
    def start(self) -> Any:
        """The state after `<s>`. States are never changed, so hypotheses can share them."""

    @abstractmethod
    def advance(self, state: Any, unit: int) -> tuple[float, Any]:
        """The log10 probability of a unit in a state, and the state after it."""

    @abstractmethod
    def next_log10_probabilities(self, state: Any) -> Floats:
        """The log10 probability of every unit in a state. `<s>` is never predicted."""

    @abstractmethod
    def sample(self, sentences: int, seed: int) -> TokenText:
        """Draw sentences of units."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What a row of results says of the model: `ngrams` or `parameters`, and more."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that `ModelSettings.load` needs into an existing folder. No pickle."""


class ModelSettings(Settings, ABC):
    """The settings of one kind of model: the entry in a recipe.

    Import torch and Numba inside `train` and `load`, so that checking a recipe stays quick.
    """

    type: str
    algorithm_version: ClassVar[int] = 1
    """Raise it when the same settings give another result, so that caches are not reused."""
    distributed: ClassVar[bool] = False
    """Whether every process of a `torchrun` takes part in training."""
    max_word_vocabulary: ClassVar[int | None] = None
    """The `vocab_size` that a `word` segmenter gets with this model when it states none."""

    def parts(self) -> Mapping[str, "ModelSettings"]:
        """Models that this one is built from. Each is a cached step, shared between rows."""
        return {}

    def table_bytes(self, training_units: int, vocabulary_size: int) -> int:
        """A guess at the memory of training, by which steps are held back under `--jobs`."""
        return _BYTES_PER_UNIT * training_units

    def check_early(self, training_words: int) -> None:
        """Refuse a model that will not fit memory, before its text is segmented."""

    def shards(self, units: TrainingUnits) -> Sharded[Any]:
        """Work below `units.checkpoints` that other processes may do before `train`."""
        yield from ()

    @abstractmethod
    def train(self, units: TrainingUnits, parts: Mapping[str, LanguageModel]) -> LanguageModel:
        """Learn a model over exactly `units.train.vocabulary`, in that order."""

    @abstractmethod
    def load(self, folder: Path, units: Sequence[str]) -> LanguageModel:
        """Read a saved model from `folder` alone."""
