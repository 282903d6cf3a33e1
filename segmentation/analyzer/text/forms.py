"""Cutting running text into a grammar's forms, which may hold spaces and punctuation."""

import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpora.corpus import ChunkNormalizer
from corpora.interning import LINE_END_ID
from corpora.normalize import Normalizer
from corpora.orthography.rules import PLAIN_RULES
from corpora.reading.lines import TextBlock
from corpora.tokens import Ids, Mask, Offsets
from segmentation.analyzer.rules.grammar import Grammar

CASED = Normalizer(lowercase=False, rules=PLAIN_RULES, drop_events=False)
"""Leaves the spelling to the grammar: capitals tell names apart, and are letters in WX."""
_PUNCTUATED = CASED.model_copy(update={"drop_punctuation": False})
_MAX_PIECES = 30
"""The words, spaces and punctuation marks of one form."""
_REMEMBERED_FORMS = 500_000

_Piece = tuple[str, bool]
"""Some text, and whether it is a word."""


class FormBlock(NamedTuple):
    """Some lines, with a number for each distinct form, so that each is looked up only once."""

    ids: list[int]
    """The forms in order, and 0 for each line end."""
    first_new: int
    """The numbers below this one mean what they did in the block before."""
    new_forms: list[str]


def form_blocks(blocks: Iterable[TextBlock], grammar: Grammar | None) -> Iterator[FormBlock]:
    """The words of each line. Where the grammar knows a longer form, that is taken."""
    numbering = _Numbering(grammar)
    for block in blocks:
        if len(numbering.forms) > _REMEMBERED_FORMS:
            numbering = _Numbering(grammar)
        first_new = len(numbering.forms)
        yield FormBlock(numbering.number(block), first_new, numbering.forms[first_new:])


class _Numbering:
    def __init__(self, grammar: Grammar | None):
        self.forms = ["\n"]
        self._chunker, self._finder = ChunkNormalizer(CASED), grammar and _FormFinder(grammar)
        self._id_of_word, self._begins_multiword = array("i", [LINE_END_ID]), bytearray(1)
        self._of_finder: dict[str, int] = {}

    def number(self, block: TextBlock) -> list[int]:
        words = self._chunker.number(block)
        new = self._chunker.normalized[len(self._id_of_word) :]
        self._id_of_word.extend(range(len(self.forms), len(self.forms) + len(new)))
        self.forms += new
        ids: list[int] = np.frombuffer(self._id_of_word, np.int32)[words].tolist()
        if not self._finder:
            return ids
        self._begins_multiword += self._finder.may_begin([f"{word} " for word in new]).tobytes()
        ends = np.flatnonzero(words == LINE_END_ID)
        doubtful = set(ends.searchsorted(self._multiword_starts(self._finder, words)).tolist())
        if not (doubtful or self._finder.has_marks(block.text)):
            return ids
        found: list[int] = []
        lines = zip(block.text.split("\n"), pairwise([-1, *ends.tolist()]), strict=False)
        for number, (line, (before, end)) in enumerate(lines):
            own = ids[before + 1 : end]
            if number in doubtful or self._finder.has_marks(line):
                own = self._with_longer_forms(self._finder, line, own)
            found += [*own, LINE_END_ID]
        return found

    def _multiword_starts(self, finder: "_FormFinder", words: Ids) -> Offsets:
        """The places where a word and the next may begin one form."""
        places = np.flatnonzero(np.frombuffer(self._begins_multiword, np.bool_)[words])
        spelled = self._chunker.normalized
        pairs = zip(words[places].tolist(), words[places + 1].tolist(), strict=True)
        return places[finder.may_begin([f"{spelled[one]} {spelled[two]}" for one, two in pairs])]

    def _with_longer_forms(self, finder: "_FormFinder", line: str, ids: list[int]) -> list[int]:
        words = [self.forms[word] for word in ids]
        self._of_finder.update(zip(words, ids, strict=True))
        forms = finder.forms(line, words)
        for form in forms:
            if self._of_finder.setdefault(form, len(self.forms)) == len(self.forms):
                self.forms.append(form)
        return [self._of_finder[form] for form in forms]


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
        self._grammar = grammar
        self._continues = cache(lambda run: multiword and grammar.continues(grammar.native(run)))
        self._knows = cache(lambda run: bool(grammar.analyze(grammar.native(run))))

    def may_begin(self, runs: Sequence[str]) -> Mask:
        """Which of these texts with a space in them may be the start of a form."""
        if not self._grammar.rules.multiword:
            return np.zeros(len(runs), np.bool_)
        return self._grammar.sift(self._grammar.all_native(runs), whole=False)

    def has_marks(self, text: str) -> bool:
        """Whether a text holds punctuation that some form has."""
        return any(mark in text for mark in self._marks)

    def forms(self, line: str, words: list[str]) -> list[str]:
        """From left to right, the longest known form or else one word, as `lt-proc` does."""
        pairs = (f"{first} {second}" for first, second in pairwise(words) if self._continues(first))
        has_multiword = any(self._knows(pair) or self._continues(pair) for pair in pairs)
        if not (has_multiword or self.has_marks(line)):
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
