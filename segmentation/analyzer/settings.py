"""The settings of the `hybrid` segmenter."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PositiveInt,
)

from corpora.support.settings import InputFile, resolve_input
from segmentation.analyzer.rules.att import Side
from segmentation.analyzer.rules.grammar import BUNDLED
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.settings import MorfessorSettings
from segmentation.networks.settings import EncoderDecoderSettings
from segmentation.segmenter import BoundedSettings, Segmenter, TrainingWords


def _bundled_path(name: Any) -> Any:
    return BUNDLED.get(name, name) if isinstance(name, str) else name


def _stored_name(path: Path) -> str:
    return path.stem if path in BUNDLED.values() else path.name


GrammarFile = Annotated[
    Path,
    BeforeValidator(_bundled_path),
    AfterValidator(resolve_input),
    PlainSerializer(_stored_name, return_type=str, when_used="json"),
]


class FallbackSettings(EncoderDecoderSettings):
    """The encoder-decoder that answers where the rules are silent."""

    forms: Annotated[int, Field(ge=1, le=5_000_000)] = 30_000
    """The most generated forms to train on."""
    units: Literal["characters", "graphemes"] = "characters"
    """What the model reads."""
    beam: Annotated[int, Field(ge=1, le=64)] = 8
    """The hypotheses that the search follows."""
    epochs: PositiveInt | None = None
    """The passes over the forms. Unset, there is one, or as many as read about 30,000 forms."""
    ngram_buckets: Annotated[int, Field(ge=0, le=1 << 22)] | None = 0
    """The size of a hash table of n-grams. The default is none: they would memorise stems."""


class HybridSettings(BoundedSettings):
    """A grammar's own cuts; a neural model's for other stems; Morfessor's where that is unsure."""

    algorithm_version: ClassVar[int] = 2
    type: Literal["hybrid"] = "hybrid"
    grammar: GrammarFile
    """A `.dix`, an AT&T transducer, a form table, a built folder, or the bundled `kannada`."""
    stems: InputFile | None = None
    """More stems for a `.dix`: on each line a lemma and its paradigm."""
    grow: bool = False
    """Add to a `.dix` the stems whose paradigm the training words bear out."""
    grow_forms: Annotated[int, Field(ge=2)] = 3
    """How many of its forms a new stem must show."""
    boundary: Annotated[str, Field(min_length=1)] = "^"
    """The symbol that marks a morph boundary in an AT&T transducer."""
    surface: Side | None = None
    """The side of an AT&T transducer that spells words. Unset, it is the one without tags."""
    fallback: Literal["neural", "guesser", "morfessor"] = "neural"
    """The stage that follows the rules. Morfessor always comes last."""
    confidence: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The probability that the fallback must give its cuts, or Morfessor cuts the word."""
    neural: FallbackSettings = Field(default_factory=FallbackSettings)
    """The neural model and its training."""
    morfessor: MorfessorSettings = Field(default_factory=MorfessorSettings)
    """The last stage."""
    needs_text: ClassVar[bool] = False

    def has_network(self) -> bool:
        return self.fallback == "neural"

    def needs_case(self) -> bool:
        from segmentation.analyzer.build import load_analyzer

        return load_analyzer(self.grammar, False, self.boundary, self.surface).grammar.takes_wx

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.analyzer.build import build_analyzer

        return build_analyzer(self, words)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.analyzer.chain import Analyzer

        return Analyzer.load(folder, self, graphemes)
