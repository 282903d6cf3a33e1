"""Finding where words begin and end, on whole arrays."""

import re
import sys
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.orthography.rules import WordMarks
from corpora.reserved import UNKNOWN
from corpora.tokens import Mask

ZWNJ, ZWJ = "\u200c", "\u200d"
_ZERO_WIDTH_SPACE, _MALAYALAM_VIRAMA = "\u200b", "\u0d4d"
_ASCII_SPACES = " \t\r\v\f"
_USUAL_PUNCTUATION = ".,;:!?()\"'-–—„“”«»…।"
_SHORT_TEXT = 1_000

# What a character does. A mark or a joiner stays only where its neighbours allow.
_NOT_MET, _LETTER, _SEPARATOR, _MARK, _JOINER, _LINE_END = range(6)

Codes = NDArray[np.int32]
Roles = NDArray[np.uint8]


class WordEdges:
    """Parts words by one space, and drops what belongs to no word."""

    def __init__(self, dropped: str, word_marks: Sequence[WordMarks], unicode_spaces: bool):
        """`dropped` holds the first letters of Unicode categories, such as `P` for punctuation."""
        self._dropped, self._word_marks = dropped, word_marks
        self._unicode_spaces = unicode_spaces
        # Both tables are by code point, and are filled in as characters are met.
        self._roles = np.zeros(sys.maxunicode + 1, np.uint8)
        # Bit `i` says that the character fits rule `i`: as the mark, on its left, on its right.
        self._fits = np.zeros((3, sys.maxunicode + 1), np.uint32)
        self._letters: set[str] = set()
        at_edges = [rule for rule in word_marks if None in (rule.after, rule.before)]
        self._edge_rules = sum(1 << word_marks.index(rule) for rule in at_edges)
        self._never_at_edges = "".join(
            mark
            for mark in _USUAL_PUNCTUATION
            if "P" in dropped and not any(mark in rule.marks for rule in at_edges)
        )

    def words(self, text: str) -> str:
        """The words and the line ends of a text."""
        if len(text) < _SHORT_TEXT:
            # Most single lines are known letters with a little punctuation, and need no arrays.
            words = [chunk.strip(self._never_at_edges) for chunk in text.split(" ")]
            if self._letters.issuperset("".join(words)):
                return " ".join(filter(None, words))
        text = f"\n{text}\n"  # Every character of the text now has two neighbours.
        codes = code_points(text)
        roles = self._roles_of(codes)
        if "S" in self._dropped:
            for token in re.finditer(UNKNOWN, text):
                roles[token.start() : token.end()] = _LETTER
        return _spell_words(codes, self._in_words(codes, roles), roles == _LINE_END)[1:-1]

    def _roles_of(self, codes: Codes) -> Roles:
        roles = self._roles.take(codes)
        if roles.all():
            return roles
        for code in np.flatnonzero(np.bincount(codes[roles == _NOT_MET])).tolist():
            role = self._role(chr(code))
            self._fits[:, code] = self._fitting_rules(chr(code), role)
            self._roles[code] = role
            if role == _LETTER:
                self._letters.add(chr(code))
        return self._roles.take(codes)

    def _role(self, character: str) -> int:
        if character == "\n":
            return _LINE_END
        if character in (ZWNJ, ZWJ):
            return _JOINER
        if character.isspace() or character == _ZERO_WIDTH_SPACE:
            return _SEPARATOR if self._unicode_spaces or character in _ASCII_SPACES else _LETTER
        if unicodedata.category(character)[0] not in self._dropped:
            return _LETTER
        return _MARK if any(character in rule.marks for rule in self._word_marks) else _SEPARATOR

    def _fitting_rules(self, character: str, role: int) -> list[int]:
        bits = [0, 0, 0]
        for number, rule in enumerate(self._word_marks):
            bits[0] |= (character in rule.marks) << number
            # A mark at the edge of a word must rest on a letter, which is sure to stay.
            roles = (_LETTER,) if None in (rule.after, rule.before) else (_LETTER, _MARK)
            for side, allowed in enumerate((rule.after, rule.before), 1):
                if allowed is None or (role in roles and re.match(f"[{allowed}]", character)):
                    bits[side] |= 1 << number
        return bits

    def _in_words(self, codes: Codes, roles: Roles) -> Mask:
        """Which characters are part of a word."""
        kept: Mask = roles == _LETTER
        joiners = np.flatnonzero(roles == _JOINER)
        if not len(joiners):
            marks = np.flatnonzero(roles == _MARK)
            left, right = marks - 1, marks + 1
            as_mark, as_left, as_right = self._fits
            fitting = as_mark[codes[marks]] & as_left[codes[left]] & as_right[codes[right]]
            kept[marks] = fitting & self._edge_rules
            kept[marks] |= (fitting > 0) & kept[left] & kept[right]
            return kept
        # Decide the rest as if the joiners were not there, then keep those that it encloses.
        others = np.flatnonzero(roles != _JOINER)
        kept[others] = self._in_words(codes[others], roles[others])
        following = np.searchsorted(others, joiners)
        # Malayalam spells a word-final chillu letter as a virama and ZWJ.
        ends_chillu = (codes[joiners] == ord(ZWJ)) & (codes[joiners - 1] == ord(_MALAYALAM_VIRAMA))
        kept[joiners] = kept[others[following - 1]] & kept[others[following]] | ends_chillu
        return kept


def _spell_words(codes: Codes, in_word: Mask, line_ends: Mask) -> str:
    """The words and the line ends, with one space between the words of a line."""
    kept = in_word | line_ends
    spelled = np.where(kept, codes, np.int32(ord(" ")))
    kept[1:] |= in_word[:-1]
    return str(spelled[kept].data, "utf-32-le", "surrogatepass").replace(" \n", "\n")
