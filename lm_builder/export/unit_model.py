"""A model as decoders need it: n-grams, and what each unit spells."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from corpora.normalize import Normalizer
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from lm_builder.models.model import Model
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import (
    LetterSpeller,
    ListedSpeller,
    PieceSpeller,
    Speller,
)
from lm_builder.recognition.transcripts.rejoin import check_marks
from segmentation.units.marking import WORD_START, WORD_TAG, Unit


class UnitModel:
    """An n-gram model whose marking has been checked against its units."""

    def __init__(self, model: Model):
        if not isinstance(model.language_model, NgramModel):
            raise InputError(
                "decoders take n-gram models, from a model folder or an ARPA file; use a neural "
                "model with `lm-builder rescore`, on the n-best lists of an n-gram model"
            )
        self.ngram = model.language_model
        self.units, self.marking = model.units, model.marking
        self.segmenter = model.tokenizer.segmenter if model.tokenizer else None
        self.normalizer = model.normalizer
        self.parsed: dict[int, Unit] = {
            number: self.marking.parse(unit)
            for number, unit in enumerate(self.units)
            if not self.marking.stands_alone(unit)
        }
        """The units that spell something, by id."""
        if not self.segmenter:
            self._check_marking()

    @cached_property
    def has_whole_words(self) -> bool:
        """Whether no unit joins another."""
        if self.segmenter and self.segmenter.keeps_words_whole:
            return True
        return self.marking.style != "tag" and not any(
            unit.starts_word is False or unit.ends_word is False for unit in self.parsed.values()
        )

    @cached_property
    def own_pieces(self) -> AcousticTokens | None:
        """All pieces in id order, if the segmenter is an acoustic model's own SentencePiece."""
        if not (self.segmenter and self.segmenter.acoustic_pieces):
            return None
        processor = self.segmenter.acoustic_pieces.processor
        return AcousticTokens(tuple(map(processor.id_to_piece, range(len(processor)))))

    def fold(self, text: str) -> str:
        """Text in lower case, by the rules of the model's language."""
        return self._caseless.fold(text)

    def speller(self, tokens: AcousticTokens, lexicon: Path | None = None) -> Speller:
        """What spells the units in an acoustic model's tokens."""
        if lexicon:
            return ListedSpeller(lexicon, self.fold, tokens)
        if tokens.has_pieces:
            return PieceSpeller(tokens)
        if tokens.separator is None:
            raise InputError(
                f"no token parts words (|, <space>, a space or {WORD_START}); if these are phones, "
                "spell the morphs in a --lexicon",
                tokens.path,
            )
        return self.letter_speller(tokens)

    def letter_speller(self, tokens: AcousticTokens) -> LetterSpeller:
        """What spells the units letter by letter."""
        return LetterSpeller(tokens, self.fold, [unit.text for unit in self.parsed.values()])

    def renamed(self, names: Mapping[int, str]) -> NgramModel:
        """The n-grams under a decoder's names. Other units get names that it never asks for."""
        owners: dict[str, int] = {}
        for unit, name in names.items():
            if owners.setdefault(name, unit) != unit:
                raise InputError(
                    f"the units {self.units[owners[name]]!r} and {self.units[unit]!r} are both "
                    f"{name!r} to this decoder; train on text in one letter case"
                )
        others = range(len(RESERVED), len(self.units))
        units = [*RESERVED, *(names.get(unit, f"<unspelled-{unit}>") for unit in others)]
        return NgramModel(units, self.ngram.levels)

    @cached_property
    def _caseless(self) -> Normalizer:
        language = self.normalizer.language if self.normalizer else None
        return Normalizer(language=language, drop_invisible=False)

    def _check_marking(self) -> None:
        """A bare ARPA file has only the user's word for how it is marked."""
        check_marks(self.units, self.marking, Path("the model"))
        style, parsed = self.marking.style, self.parsed.values()
        if (
            (style == "tag" and WORD_TAG not in self.units)
            or (style != "tag" and WORD_TAG in self.units)
            or all(unit.starts_word is False for unit in parsed)
            or all(unit.ends_word is False for unit in parsed)
        ):
            raise InputError(
                f"the model's units do not make words under {style} marking; correct --marking"
            )
