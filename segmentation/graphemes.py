"""Graphemes: the places where a word may be cut."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import regex
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.tokens import Ids, Mask, Offsets, lengths_of, offsets_of, run_positions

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
_IS_MARK = regex.compile(_MARK).match
_MAY_JOIN = regex.compile(r"\P{Grapheme_Cluster_Break=Other}").match
# Bits for a character: it joins the one before it, it starts a grapheme all the same, and its word
# needs the regular expression.
_JOINS, _STARTS, _SPECIAL = 1, 2, 4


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
        lower = [letter.lower() for letter in self.letters]
        self._plain_letters = [code_points(letter) for letter in lower if len(letter) > 1]
        any_case, lower_case = (regex.escape("".join(each)) for each in (self.letters, lower))
        other_case = f"(?![{lower_case}])(?i:[{any_case}])" if several else "(?!)"
        self._is_other_case = regex.compile(other_case).match

    def split(self, word: str) -> list[str]:
        """The graphemes of a word."""
        clusters: list[str] = self._clusters(word)
        if _HAS_VOWEL_SIGN(word):
            return [part for cluster in clusters for part in _CLUSTER_PARTS(cluster)]
        return clusters

    def boundaries(self, word: str) -> tuple[int, ...]:
        """The character offsets inside a word at which a cut is allowed."""
        return tuple(accumulate(map(len, self.split(word))))[:-1]

    def starts(self, words: Sequence[str]) -> Mask:
        """For each character of `"".join(words)`, whether a grapheme starts there."""
        lengths = lengths_of(words)
        return self.starts_in(code_points("".join(words)), offsets_of(lengths))

    def starts_in(self, codes: Ids, offsets: Offsets) -> Mask:
        """The same, for word `i` as `codes[offsets[i]:offsets[i + 1]]`."""
        bits = self._bits_of(codes)
        starts = np.append(bits & _JOINS == 0, True)
        starts[offsets] = True
        starts = starts[:-1]
        bits[self._join_plain_letters(codes, offsets, starts)] |= _SPECIAL
        # Most words are done by now, and the regular expression takes many times as long.
        special = offsets.searchsorted(np.flatnonzero(bits >= _SPECIAL), "right") - 1
        special = special[np.diff(special, prepend=-1) > 0]
        if len(special):
            lengths = offsets[special + 1] - offsets[special]
            places = run_positions(offsets[special], lengths)
            starts[places] = self._cluster_starts(codes[places], offsets_of(lengths))
        starts |= bits & _STARTS != 0
        return starts

    def _bits_of(self, codes: Ids) -> NDArray[np.uint8]:
        """Look at each distinct character once."""
        bits = np.zeros(codes.max(initial=0) + 1, np.uint8)
        bits[codes] = 1
        present = np.flatnonzero(bits)
        bits[present] = [self._bits(chr(code)) for code in present.tolist()]
        return bits[codes]

    def _bits(self, character: str) -> int:
        bits = _STARTS if _HAS_VOWEL_SIGN(character) else 0
        if self._is_other_case(character):
            return bits | _SPECIAL
        if not _MAY_JOIN(character):
            return bits
        # A virama may tie two consonants together, and a joiner two pictures.
        ties = any(len(self._clusters(base + character + base)) == 1 for base in "क👩")
        is_plain = _IS_MARK(character) and not ties and character not in "".join(self.letters)
        return bits | (_JOINS if is_plain else _SPECIAL)

    def _join_plain_letters(self, codes: Ids, offsets: Offsets, starts: Mask) -> Offsets:
        """Clear `starts` inside each letter. Gives the places where two cross, as in `szs`."""
        if not self._plain_letters:
            return np.empty(0, np.int64)
        word_starts = np.zeros(len(codes) + 1, np.bool_)
        word_starts[offsets] = True
        sizes = np.zeros(len(codes), np.int8)
        for letter in reversed(self._plain_letters):
            places = np.flatnonzero((codes[:-1] == letter[0]) & (codes[1:] == letter[1]))
            for step, code in enumerate(letter[1:], 1):
                places = places[~word_starts[places + step]]
                places = places[codes[places + step] == code]
            sizes[places] = len(letter)
        places = np.flatnonzero(sizes)
        ends = places + sizes[places]
        for step in range(1, sizes.max(initial=0)):
            starts[places[places + step < ends] + step] = False
        reached = np.maximum.accumulate(ends)[:-1]
        return places[1:][(places[1:] < reached) & (ends[1:] > reached)]

    def _cluster_starts(self, codes: Ids, offsets: Offsets) -> Mask:
        # No cluster goes on over a NUL.
        text = str(np.insert(codes, offsets[1:-1], 0).data, "utf-32-le", "surrogatepass")
        clusters = self._clusters(text)
        starts = np.zeros(len(text), np.bool_)
        starts[offsets_of(lengths_of(clusters))[:-1]] = True
        return np.delete(starts, offsets[1:-1] + np.arange(len(offsets) - 2))
