"""Words to marked units, under the two laws: rejoining is exact, and every word is spelled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from corpora.corpus import ChunkNormalizer
from corpora.joining import Joiner
from corpora.reading.lines import TextBlock
from corpora.reserved import RESERVED, UNKNOWN
from corpora.support.progress import log
from corpora.support.threads import one_ahead
from corpora.tokens import Ids, TokenText, offsets_of
from segmentation.segmenter import Cuts
from segmentation.trained import TrainedSegmenter
from segmentation.units.grammar import UnitGrammar
from segmentation.units.marking import WORD_START, WORD_TAG, Marking
from segmentation.units.recut import cheapest_cuts, unigram_costs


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
        self._whole, self._first, self._inner, self._last = (
            _MarkedMorphs(self._mark_morph, first, last)
            for first, last in ((True, True), (True, False), (False, False), (False, True))
        )
        self._whole[UNKNOWN] = UNKNOWN

    @cached_property
    def units(self) -> list[str]:
        """All units in id order: the reserved ones, then the others by their spelling."""
        tags = [WORD_TAG] if self.marking.style == "tag" else []
        units = self._exact_pieces.pieces() if self._exact_pieces else [*tags, *self._costs]
        return UnitGrammar([*dict.fromkeys([*RESERVED, *units])], self.marking).in_spelling_order()

    def mark_words(self, words: Sequence[str], cuts: Sequence[Cuts] | None = None) -> list[str]:
        """The units of each normalised word, parted by spaces and without `<w>`."""
        whole, first, inner, last = self._whole, self._first, self._inner, self._last
        drops_lone_mark = self.marking.style != "sentencepiece"
        pieces, marked = self.segmenter.acoustic_pieces, []
        for word, offsets in zip(words, cuts or self.segmenter.cuts(words), strict=True):
            if offsets and not offsets[0] and drops_lone_mark:
                offsets = offsets[1:]
            if not offsets or word == UNKNOWN:
                other = pieces and pieces.uncut_units(word, with_bytes=not drops_lone_mark)
                marked.append(other if other and word != UNKNOWN else whole[word])
                continue
            start = offsets[0]
            units = first[word[:start]]
            for end in offsets[1:]:
                units = f"{units} {inner[word[start:end]]}"
                start = end
            marked.append(f"{units} {last[word[start:]]}")
        return marked

    def table(
        self, vocabulary: Sequence[str], units: Sequence[str], cuts: Sequence[Cuts] | None = None
    ) -> TokenText:
        """The ids in `units` of each word of a vocabulary; `cuts` omits its reserved entries."""
        marked = [*RESERVED, *self.mark_words(vocabulary[len(RESERVED) :], cuts)]
        # One long sentence, since a list for each word keeps the garbage collector busy.
        ids = TokenText.from_sentences([" ".join(marked).split(" ")], units).ids
        return TokenText(units, ids, offsets_of([word.count(" ") + 1 for word in marked]))

    def segment(self, line: str) -> str:
        """One raw line as marked units."""
        words = self.mark_words(self.segmenter.normalizer.words(line))
        return " ".join(self.marking.sentence([[word] for word in words]))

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
