"""Naming the kind of each error, with rich morphology in mind."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from rapidfuzz.distance import Indel, Prefix

from lm_builder.evaluation.alignment import CORRECT, DELETION, INSERTION

Kind = Literal["wrong_ending", "split", "joined", "substitution", "deletion", "insertion"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_RUNS = re.compile(f"{CORRECT}+|[^{CORRECT}]+").findall
_SIDES_IN_PIECES: tuple[tuple[Kind, int], ...] = (("split", 1), ("joined", 0))
_SHORTEST_STEM = 3
_MOST_PIECES = 5
_LONGEST_REPAIRED_RUN = 30


class Pair(NamedTuple):
    """One column of an alignment. A word that is absent is empty."""

    reference: str
    hypothesis: str
    kind: Kind | None = None
    """Nothing for a correct word."""


class Mistake(NamedTuple):
    """One thing that went wrong. A word that was split or joined takes several columns."""

    kind: Kind
    pairs: list[Pair]

    @property
    def words(self) -> tuple[str, str]:
        """What was said, and what was recognised."""
        said, heard, _ = zip(*self.pairs, strict=True)
        return " ".join(filter(None, said)), " ".join(filter(None, heard))


def pieces(
    reference: Sequence[str], hypothesis: Sequence[str], edits: str
) -> Iterator[Mistake | str]:
    """The correct words and the errors of an alignment, in their order."""
    for is_correct, said, heard in _stretches(reference, hypothesis, edits):
        yield from said if is_correct else _mistakes_in(said, heard)


def mistakes(reference: Sequence[str], hypothesis: Sequence[str], edits: str) -> Iterator[Mistake]:
    """The errors of an alignment."""
    for is_correct, said, heard in _stretches(reference, hypothesis, edits):
        if not is_correct:
            yield from _mistakes_in(said, heard)


def _stretches(
    reference: Sequence[str], hypothesis: Sequence[str], edits: str
) -> Iterator[tuple[bool, Sequence[str], Sequence[str]]]:
    said = heard = 0
    for run in _RUNS(edits):
        said_end = said + len(run) - run.count(INSERTION)
        heard_end = heard + len(run) - run.count(DELETION)
        yield run[0] == CORRECT, reference[said:said_end], hypothesis[heard:heard_end]
        said, heard = said_end, heard_end


def _mistakes_in(said: Sequence[str], heard: Sequence[str]) -> Iterator[Mistake]:
    """The errors between two correct words."""
    is_longer = len(said) > len(heard)
    if is_longer:
        columns = _pair_by_spelling(said, heard)
    else:
        columns = [(ours, theirs) for theirs, ours in _pair_by_spelling(heard, said)]
    place = 0
    while place < len(columns):
        kind, width = _kind_of(*columns[place]), 1
        if len(columns) > 1 and (found := _respaced(columns[place : place + _MOST_PIECES])):
            kind, width = found
        yield Mistake(kind, [Pair(*column, kind) for column in columns[place : place + width]])
        place += width


def _pair_by_spelling(longer: Sequence[str], shorter: Sequence[str]) -> list[tuple[str, str]]:
    """Which words stay unpaired does not change the counts, so pair those that look most alike."""
    spare = len(longer) - len(shorter)
    if not (spare and shorter) or len(longer) > _LONGEST_REPAIRED_RUN:
        return list(zip(longer, [""] * spare + list(shorter), strict=True))
    # A word that was split goes with its first piece, and its later pieces stay unpaired.
    with_next = [_bare(before + after) for before, after in pairwise(longer)] + [" "]
    spelling = _bare(" ".join(shorter))
    is_piece = [False, *(joined in spelling for joined in with_next)]
    # The best likeness, and its partners, for each number of words that were passed over.
    best: list[tuple[float, list[str]]] = [(0, [""] * skipped) for skipped in range(spare + 1)]
    for place, word in enumerate(shorter):
        for skipped, (likeness, partners) in enumerate(best):
            likeness += Indel.normalized_similarity(longer[place + skipped], word)
            likeness += _bare(word).startswith(with_next[place + skipped])
            likeness -= is_piece[place + skipped]
            best[skipped] = likeness, [*partners, word]
            if skipped and best[skipped - 1][0] >= likeness:
                best[skipped] = best[skipped - 1][0], [*best[skipped - 1][1], ""]
    return list(zip(longer, best[-1][1], strict=True))


def _respaced(columns: list[tuple[str, str]]) -> tuple[Kind, int] | None:
    """In how many of the first columns one side's words add up to a word of the other."""
    for kind, side in _SIDES_IN_PIECES:
        spelling, wholes = columns[0][side], [_bare(columns[0][1 - side])]
        for width, column in enumerate(columns[1:] if spelling else (), 2):
            spelling += column[side]
            wholes.append(_bare(column[1 - side]))
            if column[side] and _bare(spelling) in wholes:
                return kind, width
    return None


def _bare(word: str) -> str:
    """A compound may be written with a hyphen where its parts meet."""
    return word.replace("-", "")


def _kind_of(said: str, heard: str) -> Kind:
    if not (said and heard):
        return "deletion" if said else "insertion"
    stem = Prefix.similarity(said, heard)
    shares_stem = stem >= _SHORTEST_STEM and 2 * stem >= min(len(said), len(heard))
    return "wrong_ending" if shares_stem and _bare(said) != _bare(heard) else "substitution"
