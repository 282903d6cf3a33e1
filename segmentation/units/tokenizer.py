"""Words to marked units, under the two laws: rejoining is exact, and every word is spelled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count

import numpy as np

from corpora.corpus import ChunkNormalizer
from corpora.joining import Joiner
from corpora.reading.in_memory import PathOrLines, as_source
from corpora.reading.lines import TextBlock, read_blocks
from corpora.reserved import RESERVED, UNKNOWN, UNKNOWN_ID
from corpora.support.cores.threads import one_ahead
from corpora.support.progress import log
from corpora.tokens import Ids, TokenText, lengths_of, offsets_of
from corpora.word_list import WordList
from segmentation.trained import TrainedSegmenter
from segmentation.units.grammar import UnitGrammar
from segmentation.units.marking import WORD_START, WORD_TAG, Marking
from segmentation.units.placed import AFTER_LONE_MARK, FIRST, LAST, morph_and_place
from segmentation.units.recut import cheapest_cuts, unigram_costs

_REMEMBERED_MORPHS = 1 << 18


class _MarkedMorphs(dict[str, str]):
    """The units of each morph in one place of a word, worked out on first use."""

    def __init__(self, mark: Callable[[str, bool, bool], str], first: bool, last: bool):
        self._mark, self._first, self._last = mark, first, last

    def __missing__(self, morph: str) -> str:
        self[morph] = units = self._mark(morph, self._first, self._last)
        return units


class Tokenizer:
    """A trained segmenter under one marking."""

    def __init__(self, segmenter: TrainedSegmenter, marking: Marking | None = None):
        self.segmenter = segmenter
        self.marking = marking or Marking(segmenter.settings.default_style)
        self._exact_pieces = (
            segmenter.acoustic_pieces if self.marking.style == "sentencepiece" else None
        )
        self._first, self._inner, self._last = (
            _MarkedMorphs(self._mark_morph, first, last)
            for first, last in ((True, False), (False, False), (False, True))
        )

    @cached_property
    def units(self) -> list[str]:
        """All units in id order: the reserved ones, then the others by their spelling."""
        tags = [WORD_TAG] if self.marking.style == "tag" else []
        units = self._exact_pieces.pieces() if self._exact_pieces else [*tags, *self._costs]
        return UnitGrammar([*dict.fromkeys([*RESERVED, *units])], self.marking).in_spelling_order()

    def mark_words(self, words: Sequence[str]) -> list[str]:
        """The units of each normalised word, parted by spaces and without `<w>`."""
        first, inner, last = self._first, self._inner, self._last
        drops_lone_mark = self.marking.style != "sentencepiece"
        marked = []
        for word, offsets in zip(words, self.segmenter.cuts(words), strict=True):
            if offsets and not offsets[0] and drops_lone_mark:
                offsets = offsets[1:]
            if not offsets or word == UNKNOWN:
                marked.append(self._mark_uncut(word))
                continue
            start = offsets[0]
            units = first[word[:start]]
            for end in offsets[1:]:
                units = f"{units} {inner[word[start:end]]}"
                start = end
            marked.append(f"{units} {last[word[start:]]}")
        return marked

    def table(
        self,
        vocabulary: Sequence[str],
        units: Sequence[str],
        cut_blocks: Iterable[TokenText] | None = None,
    ) -> TokenText:
        """The ids in `units` of each word of a vocabulary, and of its reserved entries.

        `cut_blocks` saves cutting the words again.
        """
        index = dict(zip(units, count()))

        @lru_cache(_REMEMBERED_MORPHS)
        def ids_of(placed: str) -> tuple[int, ...]:
            marked = self._mark_placed(*morph_and_place(placed))
            return tuple([index.get(unit, UNKNOWN_ID) for unit in marked])

        def in_units(block: TokenText) -> TokenText:
            ids = list(map(ids_of, block.vocabulary))
            flat = np.fromiter(chain.from_iterable(ids), np.int32)
            return block.expand(TokenText(units, flat, offsets_of(lengths_of(ids))))

        def whole(words: list[str]) -> TokenText:
            ids = [index.get(unit, UNKNOWN_ID) for unit in map(self._mark_uncut, words)]
            return TokenText(units, np.array(ids, np.int32), np.arange(len(ids) + 1))

        if self.segmenter.keeps_words_whole:
            blocks = map(whole, WordList.of(vocabulary).batches(len(RESERVED)))
        else:
            cut_blocks = cut_blocks or self.segmenter.cut_blocks(vocabulary, len(RESERVED))
            blocks = map(in_units, cut_blocks)
        reserved = TokenText.from_sentences([[token] for token in RESERVED], units)
        return TokenText.of_blocks(units, chain([reserved], blocks))

    def segment(self, line: str) -> str:
        """One raw line as marked units."""
        words = self.mark_words(self.segmenter.normalizer.words(line))
        return " ".join(self.marking.sentence([[word] for word in words]))

    def segment_lines(self, text: PathOrLines) -> Iterator[str]:
        """The same for each line of a file or a list, many times as fast."""
        for block in self.segment_blocks(read_blocks(as_source(text))):
            yield from block.decode().split("\n")[:-1]

    def segment_blocks(self, blocks: Iterable[TextBlock]) -> Iterator[bytes]:
        """Stream raw text as marked units in UTF-8, line for line, cutting each word type once."""
        tag = f"{WORD_TAG} " if self.marking.style == "tag" else ""
        marked, unknown = Joiner(["\n"]), 0
        for ids, new_words in one_ahead(self._numbered(blocks)):
            marked.extend([f"{units} {tag}" for units in self.mark_words(new_words)])
            text = marked.join(ids).replace(b" \n", b"\n")
            if tag:
                text = b"\n".join([line and tag.encode() + line for line in text.split(b"\n")])
            unknown += text.count(UNKNOWN.encode()) if self.segmenter.acoustic_pieces else 0
            yield text
        if unknown:
            log.info(f"Wrote {UNKNOWN} for {unknown:,} words that the pieces cannot spell.")

    def _numbered(self, blocks: Iterable[TextBlock]) -> Iterator[tuple[Ids, list[str]]]:
        """The word ids of each block, and the words that are new in it."""
        chunker, known = ChunkNormalizer(self.segmenter.normalizer), 1
        for block in blocks:
            yield chunker.number(block), chunker.normalized[known:]
            known = len(chunker.normalized)

    @cached_property
    def _costs(self) -> dict[str, float]:
        inventory = self.segmenter.inventory
        return unigram_costs(inventory.unit_counts(self.marking)) if inventory else {}

    def _mark_placed(self, morph: str, place: int) -> list[str]:
        """The units of a morph that the method gave."""
        if self.marking.style != "sentencepiece":
            if not morph and not place & LAST:
                return []
            place |= FIRST if place & AFTER_LONE_MARK else 0
        limit = self.segmenter.limit
        marked = [
            self._mark_uncut(piece)
            if at & FIRST and at & LAST
            else self._mark_morph(piece, bool(at & FIRST), bool(at & LAST))
            for piece, at in (limit.pieces(morph, place) if limit else [(morph, place)])
        ]
        return " ".join(marked).split(" ")

    def _mark_uncut(self, word: str) -> str:
        if word == UNKNOWN:
            return word
        pieces = self.segmenter.acoustic_pieces
        other = pieces and pieces.uncut_units(word, self.marking.style == "sentencepiece")
        return other or self._mark_morph(word, True, True)

    def _mark_morph(self, morph: str, first: bool, last: bool) -> str:
        """One unit, or several if the morph is no unit in this place."""
        unit = self.marking.unit(morph, first, last)
        if self._exact_pieces:
            piece = WORD_START * first + morph
            return piece if self.marking.parse(piece) == self.marking.parse(unit) else unit
        segmenter = self.segmenter
        closed = segmenter.keeps_words_whole or segmenter.acoustic_pieces or not segmenter.inventory
        if closed or unit in self._costs or not morph:
            return unit

        def mark(start: int, end: int) -> str:
            return self.marking.unit(
                morph[start:end], first and not start, last and end == len(morph)
            )

        cuts = cheapest_cuts(
            morph, segmenter.graphemes, lambda start, end: self._costs.get(mark(start, end))
        )
        return " ".join(map(mark, (0, *cuts), (*cuts, len(morph))))
