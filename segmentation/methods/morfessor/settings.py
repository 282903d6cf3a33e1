"""The settings of the `morfessor` segmenter."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationInfo, model_validator

from corpora.support.settings import InputFile, is_stored
from segmentation.graphemes import Graphemes
from segmentation.segmenter import Segmenter, SegmenterSettings, TrainingWords

_Weight = Annotated[float, Field(gt=0, le=1e6)]
_NEEDS = {
    "annotation_weight": "annotations",
    "affix_perplexity": "categories",
    "vectors": "semantic",
    "semantic_threshold": "semantic",
}
_TRAINING_KEYS = ("corpus_weight", "dampening", "force_split", "engine", "annotations")


class MorfessorSettings(SegmenterSettings):
    """Morfessor Baseline: the morphs that describe the training words most briefly."""

    algorithm_version: ClassVar[int] = 3
    bytes_a_word_type: ClassVar[int] = 450

    type: Literal["morfessor"] = "morfessor"
    corpus_weight: _Weight | None = None
    """Higher gives more and longer morphs. It is 1 unless `vocab_size` steers it."""
    vocab_size: PositiveInt | None = None
    """At most this many unmarked morphs, single characters included, and close to it."""
    dampening: Literal["ones", "log", "none"] = "ones"
    """How a word counts: once, by the logarithm of its count, or by its count."""
    force_split: str = "-"
    """Characters that are always morphs of their own."""
    never_split: tuple[str, ...] = ()
    """Words that stay whole."""
    never_split_file: InputFile | None = None
    """More words that stay whole, one on each line."""
    atoms: Literal["graphemes", "characters"] = "graphemes"
    """What is never cut. The `morfessor` command has `characters`."""
    seed: NonNegativeInt | None = None
    """The seed of the word order, in place of the run's."""
    engine: Literal["compiled", "reference"] = "compiled"
    """`reference` trains with the much slower `morfessor` package."""
    path: InputFile | None = None
    """A Morfessor text segmentation file to take the morphs from, in place of training."""
    annotations: InputFile | None = None
    """Segmented words to learn from as well, in any gold layout."""
    annotation_weight: _Weight = 1
    """How many times as much as the corpus the annotations weigh together."""
    categories: bool = False
    """Tell prefixes, stems and suffixes apart, in the manner of FlatCat."""
    affix_perplexity: Annotated[float, Field(ge=1)] = 10
    """With `categories`: how varied a morph's neighbours must be for it to be an affix."""
    semantic: bool = False
    """Undo a cut where a word and its stem are unrelated in meaning, in the manner of MORSE."""
    vectors: InputFile | None = None
    """With `semantic`: a word2vec text file, in place of vectors from the training text."""
    semantic_threshold: Annotated[float, Field(ge=-1, le=1)] = 0.2
    """With `semantic`: the cosine below which a word and its stem are unrelated."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self, info: ValidationInfo) -> Self:
        if is_stored(info):
            return self
        fields = MorfessorSettings.model_fields
        given = {key for key in fields if getattr(self, key) != fields[key].default}
        if {"corpus_weight", "vocab_size"} <= given:
            raise ValueError("`vocab_size` chooses the `corpus_weight`; give only one of the two")
        for key, needed in _NEEDS.items():
            if key in given and needed not in given:
                raise ValueError(f"`{key}` has no effect without `{needed}`; set that too")
        for key in _TRAINING_KEYS:
            if self.path and key in given:
                raise ValueError(f"`path` is a trained model, so `{key}` has no effect; remove one")
        return self

    def atoms_by(self, graphemes: Graphemes) -> Graphemes | None:
        """What finds the atoms; `None` if each character is one."""
        return graphemes if self.atoms == "graphemes" else None

    def train(self, words: TrainingWords) -> Segmenter:
        from segmentation.methods.morfessor.training import train_morfessor

        return train_morfessor(self, words)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        from segmentation.methods.morfessor.segmenter import MorfessorSegmenter

        return MorfessorSegmenter.load(folder, self.atoms_by(graphemes))
