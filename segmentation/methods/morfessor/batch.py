"""Many words as flat arrays, the form in which the compiled code sees them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count, pairwise

import numpy as np
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.tokens import Ids, Offsets, offsets_of
from segmentation.graphemes import Graphemes
from segmentation.segmenter import Cuts

Mask = NDArray[np.bool_]
"""One flag for each character of a batch: whether an atom, a part or a morph starts there."""
Counts = NDArray[np.int64]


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
        offsets = offsets_of(np.fromiter(map(len, words), np.int64, len(words)))
        atom_starts = graphemes.starts(words) if graphemes else np.ones(len(codes), np.bool_)
        return cls(words, codes, offsets, atom_starts)

    def word_starts(self) -> Mask:
        """The segmentation that cuts nothing."""
        starts = np.zeros(len(self.codes) + 1, np.bool_)
        starts[self.offsets] = True
        return starts[:-1]

    def forced_starts(self, characters: str) -> Mask:
        """The segmentation that only sets apart each atom that begins with these characters."""
        atoms = np.flatnonzero(self.atom_starts)
        forced = np.isin(self.codes[atoms], code_points(characters))
        starts = self.word_starts()
        starts[atoms[forced]] = starts[atoms[1:][forced[:-1]]] = True
        return starts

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
        bounds = np.append(np.flatnonzero(self.atom_starts), len(self.codes))
        atoms = self.codes[bounds[:-1]]
        several = np.diff(bounds) > 1
        in_several = np.repeat(several, np.diff(bounds))
        _, ids = number_pieces(self.codes[in_several], self.atom_starts[in_several])
        atoms[several] = ids + self.codes.max(initial=0) + 1
        numbers = np.cumsum(np.bincount(atoms) > 0, dtype=np.int32) - np.int32(1)
        numbered: Ids = numbers[atoms]
        return numbered

    def joined(self, starts: Mask, separator: str) -> list[str]:
        """Each training word with a separator between its pieces."""
        places = np.flatnonzero(starts)
        marks = np.where(self.word_starts()[places], 0, ord("\n"))
        return _text(np.insert(self.codes, places, marks)).replace("\n", separator).split("\0")[1:]


def number_pieces(codes: Ids, starts: Mask) -> tuple[list[str], Ids]:
    """The distinct pieces of training words, and the number of each piece in turn."""
    pieces = _text(np.insert(codes, np.flatnonzero(starts), 0)).split("\0")[1:]
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, pieces), np.int32, len(pieces))
    return list(numbers), ids


def _text(codes: Ids) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")
