"""The file that a decoder loads: how large it is, and the best model that fits a limit."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.export.targets import loaded_bytes
from lm_builder.models.language_model import LanguageModel
from lm_builder.models.model import Model
from lm_builder.ngram.formats.packed_file import PackedModel, pack
from lm_builder.ngram.formats.trie_file import trie_bytes
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.prune.rounds import prune
from lm_builder.pipeline.recipe.target_settings import TargetSettings, ngrams_for
from segmentation.units.tokenizer import Tokenizer

_KENLM_BITS = 6
_FIRST_EXCESS = 1.3
"""Pruning a little further is quick, where training again is not."""
_FULL_ENOUGH = 0.98
_TRIES_TO_FILL = 6


class Sized(NamedTuple):
    """A model as its decoder gets it."""

    model: LanguageModel
    lm_bytes: int | None
    """`None` for a model that the decoder does not load."""
    quantize: int | None = None
    """The bits that the export must be given."""


def first_budget(max_bytes: int, target: TargetSettings | None, units: int) -> int:
    """The number of n-grams with which the search for a size in bytes starts."""
    return max(int(_FIRST_EXCESS * ngrams_for(max_bytes, target)), units)


@dataclass(frozen=True)
class DecoderFile:
    """Without a target, the decoder is our own."""

    target: TargetSettings | None
    tokenizer: Callable[[], Tokenizer]

    def whole(self, model: LanguageModel) -> Sized:
        """A model with its weights as they are."""
        if self.target is None:
            if not isinstance(model, NgramModel):
                return Sized(model, None)
            return Sized(model, trie_bytes(model.units, model.summary()["ngrams_by_order"]))
        if isinstance(model, NgramModel) == self.target.abilities().neural:
            return Sized(model, None)
        return Sized(model, self._exported_bytes(self.target, model, None))

    def within(self, max_bytes: int, train: Callable[[int], NgramModel], units: int) -> Sized:
        """The largest model that fits, from a function that trains to a number of n-grams."""
        wanted = first_budget(max_bytes, self.target, units)
        large = train(wanted)
        while (size := self._least_bytes(large)) < max_bytes and large.ngrams == wanted:
            wanted = int(wanted * _FIRST_EXCESS * max_bytes / size)
            large = train(wanted)
        if size > max_bytes:
            large, size = self._pruned(large, size, max_bytes, units)
        elif ((whole := self.whole(large)).lm_bytes or 0) <= max_bytes:
            return whole
        if self.target is None:
            return Sized(PackedModel(pack(large)), size)
        return Sized(large, size, self._bits)

    def _pruned(
        self, large: NgramModel, size: int, max_bytes: int, units: int
    ) -> tuple[NgramModel, int]:
        """Close in on the limit from both sides, as if bytes grew evenly with n-grams."""
        small, small_size, tries = None, 0, 0
        while small is None or (small_size < _FULL_ENOUGH * max_bytes and tries < _TRIES_TO_FILL):
            if large.ngrams == units:
                raise InputError(
                    f"the {units:,} units alone take {size:,} bytes, and the limit is "
                    f"{max_bytes:,}; raise the size, or use fewer units"
                )
            least, aim = small.ngrams if small else 0, (1 + _FULL_ENOUGH) / 2 * max_bytes
            share = (aim - small_size) / (size - small_size)
            model = prune(large, max(least + int(share * (large.ngrams - least)), units))
            found, tries = self._least_bytes(model), tries + 1
            if found > max_bytes:
                large, size = model, found
            else:
                small, small_size = model, found
        return small, small_size

    @property
    def _bits(self) -> int | None:
        return _KENLM_BITS if self.target and self.target.abilities().loads_kenlm_binary else None

    def _least_bytes(self, model: NgramModel) -> int:
        if self.target is None:
            return len(pack(model))
        return self._exported_bytes(self.target, model, self._bits)

    def _exported_bytes(
        self, target: TargetSettings, inner: LanguageModel, bits: int | None
    ) -> int:
        tokenizer = self.tokenizer()
        model = Model(inner, tokenizer.marking, tokenizer)
        # The export's notes are for files that are kept, and would be repeated for each try.
        log.addFilter(_hide)
        try:
            return loaded_bytes(model, target.to, replace(target.options(), quantize=bits))
        finally:
            log.removeFilter(_hide)


def _hide(_: logging.LogRecord) -> bool:
    return False
