"""What the CRFs see of a grapheme and of a morph."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from segmentation.gold.alignment import is_vowel

LONGEST_NGRAM = 6
_LONGEST_SHAPE = 3
_OUTSIDE = " "


def grapheme_features(words: Sequence[Sequence[str]]) -> Iterator[tuple[str, list[str]]]:
    """The n-grams of letters, and of their case and vowel classes, around each grapheme."""
    padding = [_OUTSIDE] * LONGEST_NGRAM
    units = padding + [unit for graphemes in words for unit in (*graphemes, *padding)]
    lengths = list(map(len, words))
    places = np.arange(sum(lengths)) + LONGEST_NGRAM * np.repeat(np.arange(len(words)) + 1, lengths)
    views: list[tuple[str, Callable[[str], str], int]] = [
        ("letters", str.lower, LONGEST_NGRAM),
        ("shape", _shape, _LONGEST_SHAPE),
    ]
    for name, view, longest in views:
        ngrams = singles = np.array(list(map(view, units)), object)
        for length in range(1, longest + 1):
            if length > 1:
                ngrams = ngrams[:-1] + singles[length - 1 :]
            # Each n-gram that holds the grapheme, and the one that ends just before it.
            for start in range(-length, 1):
                yield f"{name}[{start}:{start + length}]", ngrams[places + start].tolist()


@cache
def _shape(grapheme: str) -> str:
    if not grapheme[0].isalpha():
        return "0" if grapheme[0].isdigit() else grapheme
    shape = "v" if is_vowel(grapheme) else "c"
    return shape.upper() if grapheme[0].isupper() else shape


def morph_features(words: Sequence[Sequence[str]]) -> Iterator[tuple[str, Sequence[str]]]:
    """Each morph, its ends, its neighbours and its place in the word."""
    rows = [_morph_row(morphs, place) for morphs in words for place in range(len(morphs))]
    for name in rows[0] if rows else ():
        yield name, [row[name] for row in rows]


def _morph_row(morphs: Sequence[str], place: int) -> dict[str, str]:
    padded = [_OUTSIDE] * 2 + [morph.lower() for morph in morphs] + [_OUTSIDE] * 2
    earlier, previous, morph, following, later = padded[place : place + 5]
    return {
        "morph": morph,
        "previous": previous,
        "following": following,
        "with previous": f"{previous} {morph}",
        "with following": f"{morph} {following}",
        "with earlier": f"{earlier} {morph}",
        "with later": f"{morph} {later}",
        "with last": f"{morph} {padded[-3]}",
        "with place": f"{morph} {min(place, 3)} {min(len(morphs) - place, 4)}",
        "beginning": morph[:2],
        "ending": morph[-2:],
        "shape": f"{_shape(morphs[place])} {min(len(morph), 6)} {min(len(morphs) - place, 3)}",
    }
