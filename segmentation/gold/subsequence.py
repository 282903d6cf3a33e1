"""The longest common subsequence of two short sequences."""

from collections.abc import Sequence


def common_subsequence(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """The positions in `first` and `second` of each shared item, matched as early as possible."""
    # Bit j stands for the item j places before the end of `second`.
    places: dict[str, int] = {}
    for bit, item in enumerate(reversed(second)):
        places[item] = places.get(item, 0) | 1 << bit
    # One row of the usual table for each suffix of `first`. A clear bit marks a rise in length.
    rows = [(1 << len(second)) - 1]
    for item in reversed(first):
        matches = rows[-1] & places.get(item, 0)
        rows.append((rows[-1] + matches) | (rows[-1] - matches))
    pairs = []
    left = right = 0
    while left < len(first) and right < len(second):
        if first[left] == second[right]:
            pairs.append((left, right))
            left, right = left + 1, right + 1
        elif rows[len(first) - left] >> (len(second) - 1 - right) & 1:
            right += 1
        else:
            left += 1
    return pairs
