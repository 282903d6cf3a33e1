"""Sentences from any kind of model, as text."""

from collections.abc import Iterator

import numpy as np

from lm_builder.models.model import Model

_FIRST_BATCH = 64
_LARGEST_BATCH = 1 << 16


def generate_sentences(
    model: Model, sentences: int = 10, seed: int = 0, units: bool = False
) -> Iterator[str]:
    """Stream samples as rejoined words, or as marked `units`. An empty sample is an empty line."""
    seeds = np.random.default_rng(seed)
    done = 0
    while done < sentences:
        # Batches double, so the first lines come soon and the later ones come cheaply.
        batch = min(max(done, _FIRST_BATCH), _LARGEST_BATCH, sentences - done)
        for sample in model.language_model.sample(batch, int(seeds.integers(2**32))):
            yield " ".join(sample) if units else model.marking.rejoin(" ".join(sample))
        done += batch
