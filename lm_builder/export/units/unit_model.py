"""A model as decoders need it: n-grams, and what each unit spells."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from corpora.normalize import Normalizer
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from lm_builder.export.pieces.capitals import CapitalPieceSpeller, in_capitals
from lm_builder.models.model import Model
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import (
    LetterSpeller,
    ListedSpeller,
    PieceSpeller,
    Speller,
)
from lm_builder.recognition.pronunciations.lexicon_file import LexiconSource
from segmentation.units.grammar import UnitGrammar
from segmentation.units.marking import WORD_START
from segmentation.units.telling import settle_marking


class UnitModel:
    """An n-gram model whose marking has been checked against its units."""

    def __init__(self, model: Model):
        if not isinstance(model.language_model, NgramModel):
            raise InputError(
                "this takes an n-gram model, from a model folder or an ARPA file; use a neural "
                "model with `lm-builder rescore`, or export it to onnx"
            )
        self.ngram = model.language_model
        self.units, self.marking = model.units, model.marking
        self.segmenter = model.tokenizer.segmenter if model.tokenizer else None
        self.normalizer = model.normalizer
        self.grammar = UnitGrammar(self.units, self.marking)
        self.texts = {
            unit: self.grammar.texts[unit] for unit in np.flatnonzero(~self.grammar.alone).tolist()
        }
        """What each unit spells, by id. Special symbols are left out."""
        self.has_whole_words = self.grammar.has_whole_words or bool(
            self.segmenter and self.segmenter.keeps_words_whole
        )
        if not self.segmenter:
            self._check_marking(model.path or Path("the model"))

    def fold(self, text: str) -> str:
        """Text in lower case, by the rules of the model's language."""
        return self._caseless.fold(text)

    def speller(self, tokens: AcousticTokens, lexicon: LexiconSource | None = None) -> Speller:
        """What spells the units in an acoustic model's tokens."""
        if lexicon:
            return ListedSpeller(lexicon, self.fold, tokens)
        if tokens.has_pieces:
            is_lower = "".join(self.texts.values()).islower()
            recased = is_lower and in_capitals(tokens)
            return CapitalPieceSpeller(tokens, self.fold) if recased else PieceSpeller(tokens)
        if tokens.separator is None:
            raise InputError(
                f"no token parts words (|, <space>, a space or {WORD_START}); if these are phones, "
                "spell the morphs in a --lexicon",
                tokens.path,
            )
        return self.letter_speller(tokens)

    def letter_speller(self, tokens: AcousticTokens) -> LetterSpeller:
        """What spells the units letter by letter."""
        return LetterSpeller(tokens, self.fold, self.texts.values())

    def renamed(self, names: Mapping[int, str]) -> NgramModel:
        """The n-grams under a decoder's names."""
        return NgramModel(self.names(names), self.ngram.checked())

    def names(self, names: Mapping[int, str]) -> list[str]:
        """A decoder's name for each unit. Those not given get names that it never asks for."""
        owners: dict[str, int] = {}
        for unit, name in names.items():
            if owners.setdefault(name, unit) != unit:
                raise InputError(
                    f"the units {self.units[owners[name]]!r} and {self.units[unit]!r} are both "
                    f"{name!r} to this decoder; train on text in one letter case"
                )
        others = range(len(RESERVED), len(self.units))
        return [*RESERVED, *(names.get(unit, f"<unspelled-{unit}>") for unit in others)]

    @cached_property
    def _caseless(self) -> Normalizer:
        language = self.normalizer.language if self.normalizer else None
        return Normalizer(language=language, drop_invisible=False)

    def _check_marking(self, path: Path) -> None:
        """A bare model has only the user's word for how it is marked."""
        grammar, spelling = self.grammar, list(self.texts)
        if (
            settle_marking(self.units, self.marking, path) != self.marking
            or (self.marking.style == "tag" and grammar.tag is None)
            or not (grammar.may_start[spelling].any() and grammar.may_end[spelling].any())
        ):
            raise InputError(
                f"its units make no words under {self.marking.style} marking; correct --marking",
                path,
            )
