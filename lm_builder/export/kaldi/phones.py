"""Kaldi's phone table, in which a phone carries its position in the word."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpora.support.errors import InputError
from lm_builder.export.units.lexicon import Entry, Lexicon, Place
from lm_builder.recognition.acoustic.tokens import read_tokens
from lm_builder.recognition.acoustic.unit_spellings import Speller, Spelling

POSITIONS = {(True, False): "_B", (False, True): "_E", (False, False): "_I", (True, True): "_S"}
"""By whether a phone is the first, and the last, of its word."""
_NOISE = "SPN"


@dataclass(frozen=True)
class PhoneTable:
    """The lines of `phones.txt`, without disambiguation symbols."""

    symbols: Sequence[str]
    silence: str
    path: Path | None = None

    @classmethod
    def of(cls, lexicon: Lexicon, silence: str) -> "PhoneTable":
        """A new table for a lexicon's phones."""
        if not silence.isalnum():
            raise InputError(f"{silence!r} is no name for a phone; correct --silence-phone")
        spoken = sorted({phone for entry in lexicon.entries for phone in entry.symbols})
        symbols = ["<eps>"]
        for phone in dict.fromkeys([silence, _NOISE, *spoken]):
            symbols += [phone] if phone in (silence, _NOISE) else []
            symbols += [phone + position for position in POSITIONS.values()]
        return cls(symbols, silence)

    @classmethod
    def read(cls, path: Path | str, silence: str) -> "PhoneTable":
        """The table of a trained acoustic model, whose ids L must use."""
        table = cls(read_tokens(path).symbols, silence, Path(path))
        if table.symbols[0] != "<eps>":
            raise InputError("does not start with <eps> 0; give a Kaldi phones.txt", path)
        if silence not in table.symbols:
            raise InputError(f"has no phone {silence}; name silence with --silence-phone", path)
        return table

    @property
    def silence_label(self) -> int:
        """The label of the silence between words."""
        return self._labels[self.silence]

    @cached_property
    def variants(self) -> dict[str, list[int]]:
        """The labels of each phone, in all its positions."""
        variants: dict[str, list[int]] = {}
        for label, symbol in list(enumerate(self.symbols))[1:]:
            phone = symbol[:-2] if symbol[-2:] in POSITIONS.values() else symbol
            variants.setdefault(phone, []).append(label)
        return variants

    @property
    def silent_labels(self) -> list[int]:
        """The labels of silence and noises, which alone are also listed with no position."""
        return sorted(
            label
            for phone, labels in self.variants.items()
            for label in labels
            if phone in (self.silence, self.noise) or (phone in self._labels and len(labels) > 1)
        )

    @cached_property
    def noise(self) -> str:
        """The phone of an unknown word."""
        return next((name for name in (_NOISE, _NOISE.lower()) if self.has(name)), self.silence)

    def has(self, phone: str) -> bool:
        """Whether a phone can stand anywhere in a word."""
        return all(phone + suffix in self._labels for suffix in self._suffixes.values())

    def labels_of(self, entry: Entry) -> tuple[int, ...]:
        """An entry's phones, by their position in the word and not in the morph."""
        first = 0 if entry.source != Place.INSIDE else None
        last = len(entry.symbols) - 1 if entry.target == Place.AFTER else None
        return tuple(
            self._labels.get(phone + self._suffixes[place == first, place == last])
            or self._labels[phone]  # Some tables give silence no positions.
            for place, phone in enumerate(entry.symbols)
        )

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {symbol: label for label, symbol in enumerate(self.symbols)}

    @cached_property
    def _suffixes(self) -> dict[tuple[bool, bool], str]:
        positional = any(symbol.endswith("_B") for symbol in self.symbols)
        return POSITIONS if positional else dict.fromkeys(POSITIONS, "")


class SpellerForKaldi(Speller):
    """Leaves out units with any white space, and spellings that a given phone table lacks."""

    def __init__(self, speller: Speller, phones: PhoneTable | None = None):
        self._speller, self._phones = speller, phones
        self.source = phones.path if phones else speller.source or Path("Kaldi")
        self.max_missing_share = speller.max_missing_share
        self.remedy = (
            "spell the morphs in these phones, in a --lexicon" if phones else speller.remedy
        )

    def spellings(self, unit: str, text: str, first: bool) -> Sequence[Spelling]:
        spellings = self._speller.spellings(unit, text, first) if unit.split() == [unit] else []
        return [
            heard for heard in spellings if not self._phones or all(map(self._phones.has, heard))
        ]

    def cost(self, unit: str, text: str, spelling: Spelling) -> float:
        return self._speller.cost(unit, text, spelling)

    def check_use(self, used: Set[str]) -> None:
        self._speller.check_use(used)
