"""A trained segmenter with all that it needs to stand alone, and its folder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import NonNegativeInt

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.files import atomic_folder
from corpora.support.outputs import check_outputs
from corpora.support.settings import WITH_OWN_FIELDS
from corpora.support.stored import Stored
from corpora.tokens import TokenText
from corpora.word_list import WordList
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
from segmentation.units.placed import placed_morphs
from segmentation.units.recut import MorphLimit
from segmentation.word_types import Counts, WordTypes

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
        cls, settings: SegmenterSettings, words: TrainingWords, types: WordTypes | None = None
    ) -> "TrainedSegmenter":
        """Train a method. `types` has all training words, if `words` has only the commonest."""
        types = types or WordTypes.of_counts(words.counts)
        learned, places = cls.learn(settings, words), np.flatnonzero(types.counts)
        blocks = learned.cut_blocks(types.words.take(places))
        return learned.with_morphs_of(blocks, types.counts[places])

    @classmethod
    def learn(cls, settings: SegmenterSettings, words: TrainingWords) -> "TrainedSegmenter":
        """The first half of `train`: a method that can cut, but may have no units yet."""
        if _size_limit(settings) and not words.counts:
            also = f" as INPUT, and --set {settings.input_key}=FILE" if settings.input_key else ""
            raise InputError(f"`vocab_size` counts the morphs of a text; give a text{also}")
        segmenter = settings.train(words)
        inventory = None
        if isinstance(segmenter, WordSegmenter):
            inventory = Inventory.of_whole_words(segmenter.words, words.counts)
        elif isinstance(segmenter, AcousticPieces):
            inventory = Inventory.of_pieces(segmenter.pieces())
        normalizer = words.normalizer.with_own_rules()
        return cls(settings, normalizer, words.graphemes, segmenter, None, inventory)

    def with_morphs_of(self, blocks: Iterable[TokenText], counts: Counts) -> "TrainedSegmenter":
        """The second half: the units that follow from the training words, as `cut_blocks` cut."""
        if self.keeps_words_whole or self.acoustic_pieces:
            return self
        inventory, limit = Inventory.of_cut_words(blocks, counts), None
        if size := _size_limit(self.settings):
            limit = MorphLimit.choose(inventory, size, self.graphemes)
            inventory = limit.bounded(inventory)
        listed = Inventory.of_whole_words(self.segmenter.listed_words(), {})
        characters = Inventory.of_characters("".join(inventory.morphs))
        inventory = inventory.completed_by(characters).completed_by(listed)
        return replace(self, limit=limit, inventory=inventory if inventory.counts else None)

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

    def cut_blocks(
        self, words: Sequence[str], first: int = 0, end: int | None = None
    ) -> Iterator[TokenText]:
        """The placed morphs of `words[first:end]`, before `limit` cuts them further."""
        for some in WordList.of(words).batches(first, end):
            yield placed_morphs(some, self.segmenter.cut_mask(some))

    def morphs(self, text: str) -> list[list[str]]:
        """The unmarked morphs of each word of a raw text."""
        words = self.normalizer.words(text)
        return [list(filter(None, cut)) for cut in map(morphs_at, words, self.cuts(words))]

    def save(self, folder: Path | str) -> None:
        """Write a segmenter folder, whole or not at all."""
        check_outputs([folder], self.inputs)
        with atomic_folder(Path(folder), SEGMENTER_FILE) as temporary:
            self.segmenter.save(temporary)
            self.save_beside_method(temporary)

    def save_beside_method(self, folder: Path) -> None:
        """Write the rest into a folder that holds the method's own files."""
        (self.inventory or Inventory({})).save(folder / _INVENTORY_FILE)
        StoredSegmenter(
            settings=self.settings,
            normalizer=self.normalizer,
            letters=tuple(self.graphemes.letters),
            kept_morphs=dict(self.limit.kept) if self.limit else None,
        ).write(folder / SEGMENTER_FILE)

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


def _size_limit(settings: SegmenterSettings) -> int | None:
    return settings.vocab_size if isinstance(settings, BoundedSettings) else None
