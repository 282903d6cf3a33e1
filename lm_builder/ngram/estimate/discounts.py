"""The three discounts of modified Kneser-Ney smoothing."""

from collections.abc import Sequence

Discounts = tuple[float, float, float]
"""What is taken from counts of 1, of 2, and of 3 or more."""

FALLBACK_DISCOUNTS: Discounts = (0.5, 1.0, 1.5)


def closed_form_discounts(count_of_counts: Sequence[int]) -> Discounts | None:
    """Chen and Goodman's estimate, from the numbers of n-grams with counts 1, 2, 3 and 4.

    Small texts and small vocabularies give none.
    """
    ones, twos, threes, fours = count_of_counts
    if not (ones and twos and threes):
        return None
    ratio = ones / (ones + 2 * twos)
    discounts = (
        1 - 2 * ratio * twos / ones,
        2 - 3 * ratio * threes / twos,
        3 - 4 * ratio * fours / threes,
    )
    # A discount of 0 could leave a context nothing for unseen units.
    return discounts if min(discounts) > 0 else None
