"""Graphemes: the places where a word may be cut."""

from collections.abc import Iterable
from itertools import accumulate

import regex

LETTERS_OF_SEVERAL_CHARACTERS = {
    ("hu", "hun"): "cs dz dzs gy ly ny sz ty zs",
    ("ess", "esu", "ypk"): "gg ggw gh ghh ghhw ghw kw ll mm ng ngng ngngw ngw nn qw rr wh",
    ("cs", "ces"): "ch",
    ("sk", "slk"): "ch dz dž",
    ("hr", "hrv", "bs", "bos"): "dž lj nj",
    ("cy", "cym"): "ch dd ff ng ll ph rh th",
    ("sq", "sqi"): "dh gj ll nj rr sh th xh zh",
}
# Suffixes begin at a vowel sign in Indic scripts, so one may start a grapheme.
_VOWEL_SIGN = r"\p{Indic_Syllabic_Category=Vowel_Dependent}"
_MARK = r"[\p{Grapheme_Cluster_Break=Extend}\p{Grapheme_Cluster_Break=SpacingMark}\u200d]"
_CLUSTER_PARTS = regex.compile(f"(?s).(?:(?!{_VOWEL_SIGN}).)*").findall
_HAS_VOWEL_SIGN = regex.compile(_VOWEL_SIGN).search


class Graphemes:
    """Unicode clusters, plus a language's letters of several characters."""

    def __init__(self, language: str = "", extra_letters: Iterable[str] = ()):
        letters = set(extra_letters)
        for codes, listed in LETTERS_OF_SEVERAL_CHARACTERS.items():
            if language in codes:
                letters.update(listed.split())
        self.letters = sorted(letters, key=lambda letter: (-len(letter), letter))
        several = "|".join(map(regex.escape, self.letters))
        self._clusters = regex.compile(f"(?i:{several}){_MARK}*|\\X" if several else r"\X").findall

    def split(self, word: str) -> list[str]:
        """The graphemes of a word."""
        clusters: list[str] = self._clusters(word)
        if _HAS_VOWEL_SIGN(word):
            return [part for cluster in clusters for part in _CLUSTER_PARTS(cluster)]
        return clusters

    def boundaries(self, word: str) -> tuple[int, ...]:
        """The character offsets inside a word at which a cut is allowed."""
        return tuple(accumulate(map(len, self.split(word))))[:-1]
