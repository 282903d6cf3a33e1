"""Finding the underlying morphemes in a word: `attain able ity` cuts `attain abil ity`."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from segmentation.segmenter import Cuts

_VOWELS = frozenset("aeiouyæøœəıаеиоуыэюяөүіαεηιουω")
# Edit costs. Any replacement is cheaper than dropping one letter and adding another.
_GAP, _REPLACEMENT, _LIKE_FOR_LIKE, _ACCENT = 10, 16, 12, 4


@cache
def _base_letter(character: str) -> str:
    return unicodedata.normalize("NFD", character)[0].lower()


def is_vowel(grapheme: str) -> bool:
    """Whether a grapheme starts with a Latin, Cyrillic or Greek vowel, whatever its accent."""
    return _base_letter(grapheme[0]) in _VOWELS


def align(word: str, morphemes: Sequence[str]) -> tuple[Cuts, list[int]]:
    """The cuts that the morphemes imply, and the number of the morpheme behind each piece.

    A morpheme with no letter left in the word gets no piece. A letter that belongs to no
    morpheme joins the next one, as a linking vowel joins its suffix.
    """
    underlying = "".join(morphemes)
    owners = [number for number, morpheme in enumerate(morphemes) for _ in morpheme]
    if underlying != word:
        alone = [len(morphemes[owner]) == 1 for owner in owners]
        sources = _source_letters(word, underlying, alone)
        owners = [owners[min(source, len(owners) - 1)] for source in sources]
    cuts = tuple(at for at in range(1, len(word)) if owners[at] != owners[at - 1])
    return cuts, [owners[start] for start in (0, *cuts)]


def _source_letters(word: str, underlying: str, alone: list[bool]) -> list[int]:
    """For each letter of the word, its underlying letter, or the next one if it has none."""
    head = _shared_start(word, underlying)
    tail = _shared_start(word[head:][::-1], underlying[head:][::-1])
    end = len(underlying) - tail
    middle = _cheapest_edit(word[head : len(word) - tail], underlying[head:end], alone[head:end])
    return [*range(head), *(head + source for source in middle), *range(end, len(underlying))]


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _cheapest_edit(surface: str, underlying: str, alone: list[bool]) -> list[int]:
    # Two vowels that merge (`sa u` to `so`) should not leave a piece to a one-letter morpheme.
    pairing = [
        [
            _replacement_cost(letter, other, lone)
            for other, lone in zip(underlying, alone, strict=True)
        ]
        for letter in surface
    ]
    costs = [[_GAP * column for column in range(len(underlying) + 1)]]
    for pair_costs in pairing:
        above, row = costs[-1], [costs[-1][0] + _GAP]
        for column, pair_cost in enumerate(pair_costs):
            row.append(min(above[column] + pair_cost, above[column + 1] + _GAP, row[-1] + _GAP))
        costs.append(row)
    sources = []
    column = len(underlying)
    for position in reversed(range(len(surface))):
        above, row = costs[position], costs[position + 1]
        while True:
            if column and row[column] == above[column - 1] + pairing[position][column - 1]:
                column -= 1
                break
            if row[column] == above[column] + _GAP:
                break
            column -= 1
        sources.append(column)
    return sources[::-1]


@cache
def _replacement_cost(letter: str, underlying: str, alone: bool) -> int:
    if letter.lower() == underlying.lower():
        return 0
    if _base_letter(letter) == _base_letter(underlying):
        return _ACCENT
    return (_LIKE_FOR_LIKE if is_vowel(letter) == is_vowel(underlying) else _REPLACEMENT) + alone
