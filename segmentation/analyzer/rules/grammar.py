"""A grammar file of any kind, with its transducer."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np

from corpora.reading.in_memory import Source
from corpora.reading.lines import read_blocks
from corpora.support.errors import InputError
from corpora.tokens import Mask
from segmentation.analyzer import wx
from segmentation.analyzer.analysis import BOUNDARY, Analysis, lemma_of
from segmentation.analyzer.rules.att import Side, parse_att
from segmentation.analyzer.rules.dix import Dictionary, parse_dix
from segmentation.analyzer.rules.dix_compiler import compile_dix
from segmentation.analyzer.rules.tables import compile_table, parse_table

Kind = Literal["dix", "att", "tsv"]
BUNDLED = {"kannada": Path(__file__).parent.parent / "grammars" / "kannada.dix"}
_FEWEST_TO_SIFT = 50
_CONVERTERS = {
    ".bin": "lt-print, or foma's `write att`",
    **dict.fromkeys((".hfst", ".hfstol"), "hfst-fst2txt"),
    **dict.fromkeys((".fst", ".foma", ".fomabin", ".lexc", ".xfst"), "foma's `write att`"),
}


def read_source(path: Source) -> str:
    """The text of a grammar or table, with accents composed as they are in normalised words."""
    return unicodedata.normalize("NFC", "".join(block.text for block in read_blocks(path)))


class Grammar:
    """Rules that analyse and generate. The source is kept, since that is what gets saved."""

    def __init__(
        self, text: str, path: Path, boundary: str = BOUNDARY, surface: Side | None = None
    ):
        self.text, self.path, self.boundary, self.surface = text, path, boundary, surface
        self.kind = _kind_of(text, path)
        self.dictionary: Dictionary | None = None
        if self.kind == "dix":
            self.dictionary = parse_dix(text, path)
            self.rules = compile_dix(self.dictionary)
        elif self.kind == "att":
            self.rules = parse_att(text, path, boundary, surface)
        else:
            self.rules = compile_table(parse_table(text, path), path)

    @classmethod
    def read(cls, path: Path, boundary: str = BOUNDARY, surface: Side | None = None) -> Self:
        """Read a `.dix`, an AT&T file or a form table."""
        if path.suffix in _CONVERTERS:
            raise InputError(
                f"a grammar is a .dix, AT&T text or a table; convert this one with "
                f"{_CONVERTERS[path.suffix]}",
                path,
            )
        return cls(read_source(path), path, boundary, surface)

    @cached_property
    def takes_wx(self) -> bool:
        """Whether the forms are in Kannada script, so that Latin words may be WX."""
        letters = [character for character in self.rules.characters if character.isalpha()]
        return 3 * sum("\u0c80" <= letter <= "\u0cff" for letter in letters) > len(letters)

    def native(self, text: str) -> str:
        """WX in Kannada script, if that is the grammar's; anything else as it is."""
        return wx.to_kannada(text) if self.takes_wx and wx.is_wx(text) else text

    def all_native(self, texts: Sequence[str]) -> Sequence[str]:
        """The same for many texts."""
        has_wx = self.takes_wx and wx.has_latin("".join(texts))
        return list(map(self.native, texts)) if has_wx else texts

    def analyze(self, word: str) -> list[Analysis]:
        """The readings of a word. As in `lt-proc`, a capital also stands for its small letter."""
        analyses = self.rules.analyze(word)
        for variant in _smaller_cases(word):
            known = {analysis.reading for analysis in analyses}
            found = self.rules.analyze(variant)
            analyses += [a._replace(form=word) for a in found if a.reading not in known]
        return analyses

    def analyze_lowered(self, word: str) -> list[Analysis]:
        """The readings of a lower-cased word: its own, or else those of a name."""
        analyses, name = self.analyze(word), word.capitalize()
        if analyses or name == word or len(name) != len(word):
            return analyses
        return [analysis._replace(form=word) for analysis in self.rules.analyze(name)]

    def analyze_all(self, words: Sequence[str], lowered: bool = False) -> list[list[Analysis]]:
        """What `analyze` or `analyze_lowered` gives for each word."""
        passed = self.sift(words, whole=True)
        if lowered:
            passed |= self.sift([word.capitalize() for word in words], whole=True)
        look_up = self.analyze_lowered if lowered else self.analyze
        pairs = zip(words, passed.tolist(), strict=True)
        return [look_up(word) if may_be_known else [] for word, may_be_known in pairs]

    def sift(self, texts: Sequence[str], whole: bool) -> Mask:
        """Which texts may be `whole` forms, or else begin one. None that is known fails."""
        if len(texts) < _FEWEST_TO_SIFT:
            return np.ones(len(texts), np.bool_)
        passed = self.rules.sift(texts, whole)
        if (joined := "".join(texts)) != joined.lower():
            others = [
                (at, other) for at, text in enumerate(texts) for other in _smaller_cases(text)
            ]
            places = np.array([at for at, _ in others], np.int64)
            passed[places[self.rules.sift([other for _, other in others], whole)]] = True
        return passed

    def continues(self, words: str) -> bool:
        """Whether a multiword form may begin with these words."""
        return any(map(self.rules.continues, [words, *_smaller_cases(words)]))

    def generate(self, reading: str) -> list[str]:
        """The forms of a reading such as `xevi<n><sg><loc><f>`, in the script of its lemma."""
        reading = unicodedata.normalize("NFC", reading)
        if self.takes_wx and wx.is_wx(lemma_of(reading)):
            return list(map(wx.to_wx, self.rules.generate(wx.respell_reading(reading, wx=False))))
        return self.rules.generate(reading)


def _smaller_cases(word: str) -> list[str]:
    if word == word.lower():
        return []
    titled = [word.title()] if word.isupper() else []
    variants = dict.fromkeys((word[0] + word[1:].lower(), *titled, word.lower()))
    return [variant for variant in variants if variant != word and len(variant) == len(word)]


def _kind_of(text: str, path: Path) -> Kind:
    if ".dix" in path.suffixes or re.match(r"\s*<(?:[?!]|dictionary)", text):
        return "dix"
    return "att" if ".att" in path.suffixes or re.match(r"\s*\d+[\t ]\d+[\t ]", text) else "tsv"
