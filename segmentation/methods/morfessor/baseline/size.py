"""Reaching a `vocab_size`: steer the corpus weight to a little above it, then drop rare morphs."""

import math
from collections.abc import Callable

from corpora.support.progress import progress
from corpora.tokens import Mask
from segmentation.methods.morfessor.baseline.engine import CountedWords, Engine
from segmentation.methods.morfessor.lexicon import MorphLexicon
from segmentation.methods.morfessor.pieces import number_pieces

_MARGIN = 1.03
_TOLERANCE = 0.02
_MAX_ROUNDS = 3
_MAX_EPOCHS = 16
_SETTLING_EPOCHS = 2
_MAX_STEP = 4.0
_MIN_WEIGHT, _MAX_WEIGHT = 1e-9, 1e4
_WORDS_A_MORPH = 6  # At weight 1, roughly; only the first guess rests on it.
_LARGEST_DROP = 0.2


def grow_to(
    engine: Engine, size: int, reserved: set[str], build: Callable[[Mask], MorphLexicon]
) -> MorphLexicon:
    """A lexicon that uses `size` morphs or a few more, if the words have so many.

    `build` makes the lexicon of a segmentation, and may change the number of morphs.
    """
    words = engine.words
    engine.corpus_weight = _WORDS_A_MORPH * min(size, len(words.counts)) / int(words.counts.sum())
    # No weight gives fewer morphs than there are atoms.
    goal = max(_MARGIN * size, int(words.batch.number_atoms().max()) + 1)
    for _ in range(_MAX_ROUNDS):
        lexicon = build(_steer(engine, goal))
        reached = len(reserved.union(_used_morphs(lexicon, words)))
        if reached >= (1 - _TOLERANCE) * size or engine.corpus_weight == _MAX_WEIGHT:
            break
        goal *= _MARGIN * size / reached
    return lexicon


def _steer(engine: Engine, goal: float) -> Mask:
    """A segmentation with about `goal` morphs, or else the smallest that was seen with more."""
    smallest, starts = math.inf, engine.words.part_starts()
    settled = 0
    with progress("Training Morfessor") as bar:
        engine.run_epoch()
        for epoch in range(_MAX_EPOCHS):
            engine.run_epoch()
            morphs = engine.morph_count()
            bar.advance(status=f"{morphs:,} morphs")
            if abs(morphs / goal - 1) <= _TOLERANCE:
                smallest, starts = 0, engine.morph_starts()
                settled += 1
                if settled > _SETTLING_EPOCHS:
                    break
                continue
            if goal < morphs <= smallest:
                smallest, starts = morphs, engine.morph_starts()
            # Steps shrink, so that the weight cannot swing for ever.
            step = min(max(goal / morphs, 1 / _MAX_STEP), _MAX_STEP) ** (1.5 - epoch / _MAX_EPOCHS)
            weight = min(max(engine.corpus_weight * step, _MIN_WEIGHT), _MAX_WEIGHT)
            if weight == engine.corpus_weight:
                break
            engine.corpus_weight, settled = weight, 0
    return starts


def shrink_to(
    lexicon: MorphLexicon, words: CountedWords, size: int, reserved: set[str]
) -> MorphLexicon:
    """Drop the rarest morphs until those in use and the `reserved` are `size`, or only atoms."""
    atoms, _ = number_pieces(words.batch.codes, words.batch.atom_starts)
    needed = reserved.union(atoms)
    while True:
        used = _used_morphs(lexicon, words)
        excess = len(reserved.union(used)) - size
        spare = sorted(used.keys() - needed, key=lambda morph: (used[morph], -len(morph), morph))
        if excess <= 0 or not spare:
            return lexicon.only(reserved.union(used))
        dropped = min(excess, math.ceil(_LARGEST_DROP * len(spare)))
        lexicon = lexicon.only(needed.union(spare[dropped:]))


def _used_morphs(lexicon: MorphLexicon, words: CountedWords) -> dict[str, float]:
    return words.batch.count_pieces(lexicon.analyze(words.batch).starts, words.counts)
