"""Cutting running text into a grammar's forms, which may hold spaces and punctuation."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from corpora.corpus import normalize_blocks
from corpora.normalize import Normalizer
from corpora.orthography.rules import PLAIN_RULES
from corpora.reading.lines import TextBlock
from segmentation.analyzer.rules.grammar import Grammar

CASED = Normalizer(lowercase=False, rules=PLAIN_RULES, drop_events=False)
"""Leaves the spelling to the grammar: capitals tell names apart, and are letters in WX."""
_PUNCTUATED = CASED.model_copy(update={"drop_punctuation": False})
_MAX_PIECES = 30
"""The words, spaces and punctuation marks of one form."""

_Piece = tuple[str, bool]
"""Some text, and whether it is a word."""


def forms_of_lines(block: TextBlock, grammar: Grammar | None) -> list[list[str]]:
    """The words of each line. Where the grammar knows a longer form, that is taken."""
    lines = normalize_blocks([block], CASED).lines
    if grammar is None:
        return list(lines)
    finder = _FormFinder(grammar)
    return [finder.forms(*pair) for pair in zip(block.text.split("\n"), lines, strict=False)]


def _pieces(line: str, words: Sequence[str]) -> list[_Piece]:
    """The words of a line and each character between them."""
    pieces, start = [], 0
    for word in words:
        found = line.find(word, start)
        pieces += [(mark, False) for mark in (line[start:found] if found >= 0 else " ")]
        pieces.append((word, True))
        start = found + len(word) if found >= 0 else start
    return pieces + [(mark, False) for mark in line[start:]]


class _FormFinder:
    def __init__(self, grammar: Grammar):
        characters, multiword = grammar.rules.characters, grammar.rules.multiword
        self._marks = {mark for mark in characters if unicodedata.category(mark)[0] == "P"}
        self._continues = cache(lambda run: multiword and grammar.continues(grammar.native(run)))
        self._knows = cache(lambda run: bool(grammar.analyze(grammar.native(run))))

    def forms(self, line: str, words: list[str]) -> list[str]:
        """From left to right, the longest known form or else one word, as `lt-proc` does."""
        pairs = (f"{first} {second}" for first, second in pairwise(words) if self._continues(first))
        has_multiword = any(self._knows(pair) or self._continues(pair) for pair in pairs)
        if not (has_multiword or any(mark in line for mark in self._marks)):
            return words
        pieces = _pieces(_PUNCTUATED.normalize(line), words)
        forms, start = [], 0
        while start < len(pieces):
            taken = pieces[start : start + self._longest(pieces[start : start + _MAX_PIECES])]
            if any(is_word for _, is_word in taken):
                forms.append("".join(text for text, _ in taken))
            start += len(taken)
        return forms

    def _longest(self, pieces: list[_Piece]) -> int:
        """How many of these pieces the longest known form takes; one if there is none."""
        longest, run = 1, ""
        for length, (text, is_word) in enumerate(pieces, 1):
            if not (
                is_word or text in self._marks or (text == " " and run and self._continues(run))
            ):
                break
            run += text
            if length > 1 and text != " " and self._knows(run):
                longest = length
        return longest
