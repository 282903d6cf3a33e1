"""The decoder's actions. It attends to one input symbol at a time, from left to right."""

from collections.abc import Iterable, Mapping, Sequence

from segmentation.gold.subsequence import common_subsequence

STOP, COPY, SKIP, FIRST_INSERTION = range(4)
"""`COPY` and `SKIP` move the attention on. Each action from `FIRST_INSERTION` writes a symbol."""


def edits_between(
    source: Sequence[str], target: Sequence[str], insertions: Mapping[str, int]
) -> list[int]:
    """The actions that write `target` while copying as much of `source` as they can."""
    actions: list[int] = []
    read = written = 0
    for next_read, next_written in [
        *common_subsequence(source, target),
        (len(source), len(target)),
    ]:
        actions += [insertions[symbol] for symbol in target[written:next_written]]
        actions += [SKIP] * (next_read - read)
        actions.append(COPY if next_read < len(source) else STOP)
        read, written = next_read + 1, next_written + 1
    return actions


def apply_edits(
    source: Sequence[str], actions: Iterable[int], inserted: Sequence[str]
) -> tuple[str, ...]:
    """What the actions write."""
    written, position = [], 0
    for action in actions:
        if action >= FIRST_INSERTION:
            written.append(inserted[action - FIRST_INSERTION])
        elif action == STOP:
            break
        else:
            if action == COPY:
                written.append(source[position])
            position += 1
    return tuple(written)
