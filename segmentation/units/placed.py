"""Cut words as arrays, so that work is done once for each distinct morph and not for each word.

A placed morph is a digit for its place in the word, and then its letters: `házakban` is
`1ház 0ak 2ban`. Cut words are a `TokenText` with a sentence of placed morphs for each word.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpora.inspection.characters import code_points
from corpora.interning import TokenNumbers
from corpora.tokens import TokenText, lengths_of, offsets_of
from corpora.word_list import WordList

FIRST, LAST, AFTER_LONE_MARK = 1, 2, 4
"""Bits of a place. After SentencePiece's lone `▁`, a morph is first in other markings only."""


def morph_and_place(placed: str) -> tuple[str, int]:
    """Read a placed morph."""
    return placed[1:], int(placed[0])


def pieces_in_place(pieces: Sequence[str], place: int) -> list[tuple[str, int]]:
    """The places of the pieces into which a morph is cut further."""
    last = len(pieces) - 1
    return [
        (piece, (place & ~LAST if number == 0 else 0) | (place & LAST if number == last else 0))
        for number, piece in enumerate(pieces)
    ]


def placed_morphs(words: Sequence[str], cut_mask: NDArray[np.bool_]) -> TokenText:
    """Words that are cut as `Segmenter.cut_mask` says."""
    codes = code_points("".join(words))
    word_starts = offsets_of(lengths_of(words))[:-1]
    # The lowest bit tells a cut from the start of a word, which may be at the same character.
    keys = np.concatenate([2 * word_starts, 2 * np.flatnonzero(cut_mask) + 1])
    keys.sort(kind="stable")
    starts, is_first = keys >> 1, keys & 1 == 0
    places = np.where(is_first, ord("0") + FIRST, ord("0")) + LAST * np.roll(is_first, -1)
    places[1:][~is_first[1:] & (starts[1:] == starts[:-1])] += AFTER_LONE_MARK

    spaces = starts + 2 * np.arange(len(starts))
    spelled = np.full(len(codes) + 2 * len(starts), ord(" "), np.int32)
    is_letter = np.ones(len(spelled), np.bool_)
    is_letter[spaces] = is_letter[spaces + 1] = False
    spelled[is_letter], spelled[spaces + 1] = codes, places
    ids, distinct = TokenNumbers().number(str(spelled.data, "utf-32-le", "surrogatepass"))
    ids -= 1  # The first number is that of a line end.
    vocabulary = WordList.of_lines([distinct.encode(errors="surrogatepass")])
    return TokenText(vocabulary, ids, np.append(np.flatnonzero(is_first), len(ids)))
