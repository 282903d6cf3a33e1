"""A trained segmenter with all that it needs to stand alone, and its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import NonNegativeInt

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.files import atomic_folder
from corpora.support.outputs import check_outputs
from corpora.support.settings import WITH_OWN_FIELDS
from corpora.support.stored import Stored
from segmentation.graphemes import Graphemes
from segmentation.methods.sentence_piece import AcousticPieces
from segmentation.methods.word import WordSegmenter
from segmentation.registry import SEGMENTERS
from segmentation.segmenter import (
    BoundedSettings,
    Cuts,
    Letters,
    Segmenter,
    SegmenterSettings,
    TrainingWords,
    morphs_at,
)
from segmentation.units.inventory import Inventory
from segmentation.units.recut import MorphLimit

SEGMENTER_FILE = "segmenter.json"
_INVENTORY_FILE = "inventory.tsv"


class StoredSegmenter(Stored):
    """The content of `segmenter.json`."""

    settings: Annotated[SegmenterSettings, SEGMENTERS.validator(), WITH_OWN_FIELDS]
    normalizer: Normalizer
    letters: Letters
    kept_morphs: dict[str, NonNegativeInt] | None


@dataclass(frozen=True)
class TrainedSegmenter:
    """A method, the normalisation that it was trained with, and the morphs that it gave."""

    settings: SegmenterSettings
    normalizer: Normalizer
    graphemes: Graphemes
    segmenter: Segmenter
    limit: MorphLimit | None
    inventory: Inventory | None
    """`None` for a method that was trained from annotations alone, with no text."""
    inputs: Sequence[Path] = ()
    """The files that it was just trained from, which saving must not replace."""

    @classmethod
    def train(
        cls, settings: SegmenterSettings, words: TrainingWords
    ) -> tuple["TrainedSegmenter", list[Cuts]]:
        """Train a method. Also gives the cuts of the training words, which can be costly."""
        size = settings.vocab_size if isinstance(settings, BoundedSettings) else None
        if size and not words.counts:
            also = f" as INPUT, and --set {settings.input_key}=FILE" if settings.input_key else ""
            raise InputError(f"`vocab_size` counts the morphs of a text; give a text{also}")
        segmenter = settings.train(words)
        cuts = segmenter.cuts(list(words.counts))
        limit = None
        if size:
            limit = MorphLimit.choose(words.counts, cuts, size, words.graphemes)
            cuts = list(map(limit.apply, words.counts, cuts))
        if isinstance(segmenter, WordSegmenter):
            inventory = Inventory.of_whole_words(segmenter.words, words.counts)
        elif isinstance(segmenter, AcousticPieces):
            inventory = Inventory.of_pieces(segmenter.pieces())
        else:
            inventory = Inventory.of_words(words.counts, cuts, segmenter.listed_words())
        known = inventory if inventory.counts else None
        normalizer = words.normalizer.with_own_rules()
        return cls(settings, normalizer, words.graphemes, segmenter, limit, known), cuts

    @property
    def keeps_words_whole(self) -> bool:
        """Whether the units are words."""
        return isinstance(self.segmenter, WordSegmenter)

    @property
    def acoustic_pieces(self) -> AcousticPieces | None:
        """The SentencePiece model, if it is one that the user brought."""
        return self.segmenter if isinstance(self.segmenter, AcousticPieces) else None

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        """Cut normalised words."""
        cuts = self.segmenter.cuts(words) if words else []
        return list(map(self.limit.apply, words, cuts)) if self.limit else cuts

    def morphs(self, text: str) -> list[list[str]]:
        """The unmarked morphs of each word of a raw text."""
        words = self.normalizer.words(text)
        return [list(filter(None, cut)) for cut in map(morphs_at, words, self.cuts(words))]

    def save(self, folder: Path | str) -> None:
        """Write a segmenter folder, whole or not at all."""
        check_outputs([folder], self.inputs)
        stored = StoredSegmenter(
            settings=self.settings,
            normalizer=self.normalizer,
            letters=tuple(self.graphemes.letters),
            kept_morphs=dict(self.limit.kept) if self.limit else None,
        )
        with atomic_folder(Path(folder), SEGMENTER_FILE) as temporary:
            self.segmenter.save(temporary)
            (self.inventory or Inventory({})).save(temporary / _INVENTORY_FILE)
            stored.write(temporary / SEGMENTER_FILE)

    @classmethod
    def load(cls, folder: Path | str) -> "TrainedSegmenter":
        """Read a segmenter folder."""
        folder = Path(folder)
        path = folder / SEGMENTER_FILE
        if not path.is_file():
            raise InputError(
                f"not a segmenter folder: it has no {SEGMENTER_FILE}; make one with "
                "`lm-builder segmenter train`",
                folder,
            )
        stored = StoredSegmenter.read(path)
        settings = stored.settings
        # The letters are stored whole, so a later language table cannot change the cuts.
        graphemes = Graphemes("", stored.letters)
        inventory = Inventory.load(folder / _INVENTORY_FILE)
        return cls(
            settings,
            stored.normalizer,
            graphemes,
            settings.load(folder, graphemes),
            MorphLimit(stored.kept_morphs, graphemes) if stored.kept_morphs else None,
            inventory if inventory.counts else None,
        )
