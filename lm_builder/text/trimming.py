"""Leaving out the training text that dev shows no need of: copies, and text far from the domain.

Texts are compared by a trigram over pieces of words, since no segmenter exists yet.
"""

import logging

import numpy as np

from corpora.cleaning.repeats import beyond_one_copy, copied_passages
from corpora.cleaning.selection import Likeness, best_share, in_pieces
from corpora.interning import Hashes
from corpora.splits import consecutive, in_stretches, sample_of, sentence_hashes
from corpora.support.memory.disk_arrays import release
from corpora.support.progress import log
from corpora.tokens import Floats, Mask, TokenText
from lm_builder.models.mixture_weights import mixture_weights

_ORDER = 3
_MOST_TRIED_WORDS = 5_000_000
"""A longer text is judged by a sample."""
_HARMLESS_SHARE = 0.02
"""Ordinary text repeats up to this share of its words, and is left as it is."""
_SHARES = (1, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1, 0.05, 0.02, 0.01)
_TOLERATED_RISE = 1.02
"""More text seldom harms a model of unlimited size, so the least that does nearly as well wins."""


def without_copies(train: TokenText, dev: TokenText) -> TokenText:
    """The sentences that `originals` keeps."""
    return train.select(originals(train, sentence_hashes(train), dev))


def originals(train: TokenText, hashes: Hashes, dev: TokenText) -> Mask:
    """All but the copies of the whole text, then of passages, unless dev is better off with them.

    Kneser-Ney smoothing judges from the n-grams seen once how much is still unseen, and a text
    that is there three times has none.
    """
    kept, lengths = np.ones(len(train), np.bool_), train.lengths
    release(train.offsets)
    for find in (beyond_one_copy, copied_passages):
        copies = find(hashes, lengths)
        if lengths[copies].sum() > _HARMLESS_SHARE * lengths.sum():
            # A sample by hash keeps each sentence's copies with it.
            sampled = hashes / 2.0**64 <= _MOST_TRIED_WORDS / lengths.sum()
            sampled[0] = True
            tried = np.zeros_like(kept)
            tried[kept] = sampled
            pieces, dev_pieces = _in_shared_pieces(train.select(tried), dev)
            without = _dev_scores(pieces.select(~copies[sampled]), dev_pieces)
            if without.sum() >= _dev_scores(pieces, dev_pieces).sum():
                kept[np.flatnonzero(kept)[copies]] = False
                hashes, lengths = hashes[~copies], lengths[~copies]
    return kept


def most_like(
    in_domain: TokenText, pool: TokenText, dev: TokenText, share: float | None
) -> tuple[Mask, float]:
    """The sentences of `pool` most like `in_domain`, and their share. Unless given, dev sets it."""
    likeness = Likeness(in_domain)
    likeness.count(pool)
    scores = likeness.scores(pool)
    share = share or _least_good_share(in_domain, pool, dev, scores)
    return best_share(scores, share), share


def _least_good_share(
    in_domain: TokenText, pool: TokenText, dev: TokenText, scores: Floats
) -> float:
    tried = in_stretches(pool, _MOST_TRIED_WORDS / len(pool.ids))
    in_domain, pool, scores = (
        sample_of(in_domain, _MOST_TRIED_WORDS),
        pool.select(tried),
        scores[tried],
    )
    domain_pieces, pool_pieces, dev_pieces = _in_shared_pieces(in_domain, pool, dev)
    by_domain = _dev_scores(domain_pieces, dev_pieces)

    def perplexity(kept: Mask) -> float:
        both = np.stack([by_domain, _dev_scores(pool_pieces.select(kept), dev_pieces)])
        total = np.log10(mixture_weights(both) @ 10.0**both).sum()
        return float(10 ** (-total / dev.predicted_tokens))

    chosen, lowest = 1.0, np.inf
    for share in _SHARES:
        found = perplexity(best_share(scores, share))
        if found > _TOLERATED_RISE * lowest:
            break
        chosen, lowest = share, min(lowest, found)
    return chosen


def _in_shared_pieces(*texts: TokenText) -> list[TokenText]:
    words = TokenText.concatenate([text.compacted()[0] for text in texts])
    return consecutive(in_pieces(words), [len(text) for text in texts])


def _dev_scores(train: TokenText, dev: TokenText) -> Floats:
    from lm_builder.ngram.estimate.kneser_ney import estimate

    def hide(_: logging.LogRecord) -> bool:
        """Notes on the discounts of a trial model would be taken for the real one's."""
        return False

    log.addFilter(hide)
    try:
        return estimate(train, _ORDER).log10_probabilities(dev)
    finally:
        log.removeFilter(hide)
