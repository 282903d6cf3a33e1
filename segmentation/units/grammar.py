"""The unit grammar, as arrays: what each unit spells, and where in a word it may stand."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from corpora.reserved import RESERVED, SENTENCE_END_ID, SENTENCE_START_ID
from corpora.tokens import Ids, Mask, TokenText
from segmentation.units.marking import WORD_TAG, Marking, byte_of, joint

GAP = b" "
"""In a spelling, a word boundary that the unit marks."""
END = b"\n"
"""The spelling of the end of a sentence."""

_CLAIMS = (None, False, True)
_PARTS, _CONTRADICTS = np.array(
    [[joint(ends, starts) for starts in _CLAIMS] for ends in _CLAIMS]
).transpose(2, 0, 1)


class UnitGrammar:
    """The units of a vocabulary under one marking. Every array has one value a unit."""

    def __init__(self, units: Sequence[str], marking: Marking):
        self.units, self.marking = units, marking
        parsed = [marking.parse(unit) for unit in units]
        self.texts = [unit.text for unit in parsed]
        """What each unit spells, without marks."""
        self.alone: Mask = np.array([marking.stands_alone(unit) for unit in units], np.bool_)
        """The special symbols, which join no neighbour."""
        self.tag = units.index(WORD_TAG) if marking.style == "tag" and WORD_TAG in units else None
        """The id of `<w>`."""
        self._starts = np.array([_CLAIMS.index(unit.starts_word) for unit in parsed], np.int8)
        self._ends = np.array([_CLAIMS.index(unit.ends_word) for unit in parsed], np.int8)
        self.marks_start: Mask = self._starts == _CLAIMS.index(True)
        self.marks_end: Mask = self._ends == _CLAIMS.index(True)
        self.may_start: Mask = self._starts != _CLAIMS.index(False)
        self.may_end: Mask = (self._ends != _CLAIMS.index(False)) & (
            self.alone | np.array(self.texts, np.object_).astype(np.bool_)
        )
        """SentencePiece's lone word start spells nothing, so it needs a piece after it."""

    @cached_property
    def has_whole_words(self) -> bool:
        """Whether no unit joins another."""
        return self.marking.style != "tag" and bool((self.may_start & self.may_end).all())

    @property
    def first_gap(self) -> bytes:
        """What the units of a sentence spell before its first word."""
        return b"" if self.marking.style == "right" else GAP

    @property
    def gap(self) -> bytes:
        """What they spell after each word, the last one too."""
        return GAP * (2 if self.marking.style == "both" else 1)

    @cached_property
    def spellings(self) -> list[bytes]:
        """Each unit in UTF-8, with a `GAP` for each word boundary that it marks.

        A sequence of units is legal exactly if it spells `first_gap`, words that are each
        followed by `gap`, and `END`. Special symbols that stand for no text spell nothing.
        """
        is_pieces = self.marking.style == "sentencepiece"
        spellings = [
            b""
            if alone
            else GAP * starts + ((is_pieces and byte_of(text)) or text.encode()) + GAP * ends
            for text, alone, starts, ends in zip(
                self.texts,
                *(mask.tolist() for mask in (self.alone, self.marks_start, self.marks_end)),
                strict=True,
            )
        ]
        if self.tag is not None:
            spellings[self.tag] = GAP
        # Where units mark the starts of words, the sentence end stands in for the next start.
        spellings[SENTENCE_END_ID] = END if self.marking.style in ("right", "tag") else GAP + END
        return spellings

    def in_spelling_order(self) -> list[str]:
        """The units, so ordered that those whose spellings start alike stand together."""
        keys = [spelling.replace(GAP, b"\0") or b"\xff" for spelling in self.spellings]
        # Gaps sort first, which puts the units that start with one next to `</s>`.
        order = sorted(range(len(RESERVED), len(keys)), key=keys.__getitem__)
        return [*RESERVED, *(self.units[unit] for unit in order)]

    def word_starts(self, text: TokenText) -> Mask:
        """Which units of a text over these units begin a word, or are a special symbol."""
        before, after = text.ids[:-1], text.ids[1:]
        starts = np.ones(len(text.ids), np.bool_)
        starts[1:] = (
            _PARTS[self._ends[before], self._starts[after]] | self.alone[before] | self.alone[after]
        )
        starts[text.offsets[:-1][text.lengths > 0]] = True
        return starts

    def legal_sentences(self, text: TokenText) -> Mask:
        """Which sentences have a word, no empty word, and no marker that dangles or contradicts."""
        before = np.insert(text.ids, text.offsets[:-1], SENTENCE_START_ID)
        after = np.insert(text.ids, text.offsets[1:], SENTENCE_END_ID)
        faults = np.add.reduceat(self._faults(before, after), text.offsets[:-1] + range(len(text)))
        legal: Mask = (faults == 0) & (text.lengths > (self.marking.style == "tag"))
        return legal

    def _faults(self, before: Ids, after: Ids) -> Mask:
        if self.marking.style == "tag":
            tag_before, tag_after = before == self.tag, after == self.tag
            faults = (tag_before == tag_after) & (self.alone[before] | self.alone[after])
        else:
            faults = _CONTRADICTS[self._ends[before], self._starts[after]]
            faults |= ~self.may_end[before] & self.marks_start[after]
        return np.asarray(faults)
