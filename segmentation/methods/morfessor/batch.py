"""Many words as flat arrays, the form in which the compiled code sees them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count, pairwise

import numpy as np

from corpora.inspection.characters import code_points
from corpora.support.cores.parallel import ordered_map
from corpora.tokens import Ids, Mask, Offsets, lengths_of, offsets_of
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.pieces import Counts, number_pieces
from segmentation.segmenter import Cuts

_BLOCK_WORDS = 1 << 13


@dataclass(frozen=True, eq=False)
class WordBatch:
    """Word `i` is `codes[offsets[i]:offsets[i + 1]]`. Atoms are what is never cut."""

    words: Sequence[str]
    codes: Ids
    offsets: Offsets
    atom_starts: Mask

    @classmethod
    def of(cls, words: Sequence[str], graphemes: Graphemes | None) -> "WordBatch":
        """Without `graphemes`, each character is an atom."""
        codes = code_points("".join(words))
        offsets = offsets_of(lengths_of(words))
        atom_starts = (
            graphemes.starts_in(codes, offsets) if graphemes else np.ones(len(codes), np.bool_)
        )
        return cls(words, codes, offsets, atom_starts)

    def in_threads(self, work: Callable[[Offsets], None]) -> None:
        """Call a kernel with the offsets of each block of words."""
        firsts = range(0, len(self.words), _BLOCK_WORDS)
        blocks = [self.offsets[first : first + _BLOCK_WORDS + 1] for first in firsts]
        list((ordered_map if len(blocks) > 1 else map)(work, blocks))

    def word_starts(self) -> Mask:
        """The segmentation that cuts nothing."""
        starts = np.zeros(len(self.codes) + 1, np.bool_)
        starts[self.offsets] = True
        return starts[:-1]

    def forced_starts(self, characters: str) -> Mask:
        """The segmentation that only sets apart each atom that begins with these characters."""
        forced = np.zeros(len(self.codes), np.bool_)
        for code in code_points(characters):
            forced |= self.codes == code
        places = np.flatnonzero(forced & self.atom_starts)
        starts, atom_starts = np.append(self.word_starts(), True), np.append(self.atom_starts, True)
        starts[places] = True
        while len(places := places + 1):
            starts[places[atom_starts[places]]] = True
            places = places[~atom_starts[places]]
        return starts[:-1]

    def by_character(self, by_atom: Mask) -> Mask:
        """Turn a flag for each atom into one for each character."""
        starts = self.atom_starts.copy()
        starts[self.atom_starts] = by_atom
        return starts

    def cut_only_at(self, fixed: Mapping[str, Cuts]) -> "WordBatch":
        """The same batch, in which the pieces of these words are atoms."""
        atom_starts = self.atom_starts.copy()
        for number in compress(count(), map(fixed.__contains__, self.words)):
            first, last = self.offsets[number : number + 2]
            atom_starts[first + 1 : last] = False
            atom_starts[first:last][list(fixed[self.words[number]])] = True
        return replace(self, atom_starts=atom_starts)

    def piece_offsets(self, starts: Mask) -> Offsets:
        """The number of the first piece of each word, and of all pieces."""
        return np.searchsorted(np.flatnonzero(starts), self.offsets)

    def per_piece(self, starts: Mask, values: Counts) -> Counts:
        """Repeat the value of each word for each of its pieces."""
        return np.repeat(values, np.diff(self.piece_offsets(starts)))

    def cuts(self, starts: Mask) -> list[Cuts]:
        """The offsets inside each word at which pieces start."""
        inner = starts & ~self.word_starts()
        places = tuple((np.flatnonzero(inner) - self.per_piece(inner, self.offsets[:-1])).tolist())
        return [places[first:last] for first, last in pairwise(self.piece_offsets(inner).tolist())]

    def count_pieces(self, starts: Mask, word_counts: Counts) -> dict[str, float]:
        """How often each distinct piece occurs."""
        pieces, ids = number_pieces(self.codes, starts)
        totals = np.bincount(ids, self.per_piece(starts, word_counts))
        return dict(zip(pieces, totals.tolist(), strict=True))

    def number_atoms(self) -> Ids:
        """A small number for each atom in turn, equal for equal atoms."""
        return number_pieces(self.codes, self.atom_starts)[1]
