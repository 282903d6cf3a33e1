"""Graphemes: the places where a word may be cut."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, compress

import numpy as np
import regex
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.tokens import offsets_of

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
_MAY_JOIN = r"\P{Grapheme_Cluster_Break=Other}"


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
        # A plain word has nothing that joins a cluster, and its letters are in lower case. A
        # search for literals is then enough, and far quicker.
        lower = [letter.lower() for letter in self.letters]
        self._around_letters = re.compile(f"({'|'.join(map(re.escape, lower))})").split
        any_case, lower_case = (regex.escape("".join(each)) for each in (self.letters, lower))
        other_case = f"|(?![{lower_case}])(?i:[{any_case}])" if several else ""
        self._is_not_plain = regex.compile(_MAY_JOIN + other_case).search

    def split(self, word: str) -> list[str]:
        """The graphemes of a word."""
        clusters: list[str] = self._clusters(word)
        if _HAS_VOWEL_SIGN(word):
            return [part for cluster in clusters for part in _CLUSTER_PARTS(cluster)]
        return clusters

    def boundaries(self, word: str) -> tuple[int, ...]:
        """The character offsets inside a word at which a cut is allowed."""
        return tuple(accumulate(map(len, self.split(word))))[:-1]

    def starts(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """For each character of `"".join(words)`, whether a grapheme starts there."""
        codes = code_points("".join(words))
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        special = np.flatnonzero(_matching(self._is_not_plain, codes))
        clustered = np.diff(np.searchsorted(special, offsets_of(lengths))) > 0
        in_clustered = np.repeat(clustered, lengths)
        starts = np.ones(len(codes), np.bool_)
        if self.letters:
            pieces = self._around_letters("\0".join(compress(words, (~clustered).tolist())))
            is_letter = np.arange(len(pieces)) % 2 == 1
            starts[~in_clustered] = _piece_starts(pieces, is_letter, lengths[~clustered])
        if clustered.any():
            pieces = self._clusters("\0".join(compress(words, clustered.tolist())))
            starts[in_clustered] = _piece_starts(pieces, True, lengths[clustered])
            starts |= _matching(_HAS_VOWEL_SIGN, codes)
        return starts


def _matching(search: Callable[[str], object], codes: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Which characters match, trying each distinct one once."""
    matches = np.zeros(codes.max(initial=0) + 1, np.bool_)
    matches[codes] = True
    present = np.flatnonzero(matches)
    matches[present] = [bool(search(chr(code))) for code in present.tolist()]
    return matches[codes]


def _piece_starts(
    pieces: list[str], whole: NDArray[np.bool_] | bool, word_lengths: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Grapheme starts in words joined by NUL. A piece that is not `whole` has one a character."""
    lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
    starts = np.repeat(~np.broadcast_to(whole, len(pieces)), lengths)
    starts[offsets_of(lengths)[:-1][lengths > 0]] = True
    return np.delete(starts, offsets_of(word_lengths + 1)[1:-1] - 1)
