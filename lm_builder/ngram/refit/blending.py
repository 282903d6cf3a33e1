"""One Kneser-Ney model from real counts and the counts that a better model expects.

Expected counts follow Suresh, Roark, Riley and Schogol (2021). They are mixed with the real ones
n-gram by n-gram, since one weight for all wastes half of what they know. They should fill in where
the real text is thin, and tell a likely n-gram that it holds once from an accident.
"""

from collections.abc import Sequence
from pathlib import Path

from corpora.splits import sample_of
from corpora.support.cores.shards import finish, shard_folder
from corpora.support.memory.limit import check_memory
from corpora.support.progress import progress
from corpora.tokens import TokenText
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.limits import Wanted
from lm_builder.ngram.refit.graph import Graph, model_of
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.expected_counts import (
    ExpectedCounts,
    Teacher,
    expected_counts,
)
from lm_builder.ngram.refit.smoothing.fitting import fit_weigher
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth

_MOST_CANDIDATES, _BYTES_PER_CANDIDATE = 20_000_000, 170
_MOST_REAL_HISTORIES, _BYTES_PER_HISTORY = 25_000_000, 30
_EXPECTED_CORPORA = 8
"""Expected counts are scaled to those of a text so many times as long as the real one."""
_EXPECTED_PRIOR_WEIGHT = 0.5
"""What they count for before fitting, in real corpora."""


def blend(
    real: Sequence[TokenText],
    samples: TokenText,
    teacher: Teacher,
    dev: TokenText,
    order: int,
    checkpoints: Path | None = None,
) -> NgramModel:
    """Holds the n-grams of all contexts that recur, weighed and discounted to suit `dev`."""
    vocabulary, whole = samples.vocabulary, TokenText.concatenate(real)
    with shard_folder(checkpoints and checkpoints / "candidates") as folder:
        with progress("Counting real and sampled text"):
            both = TokenText.concatenate([whole, samples])
            grown = finish(grow(both, order, Wanted(_MOST_CANDIDATES, 0), folder, real))
        graph = grown.graph()
        histories = min(len(whole.ids), _MOST_REAL_HISTORIES) + len(samples.ids)
        needed = _BYTES_PER_CANDIDATE * graph.ngrams + _BYTES_PER_HISTORY * histories
        check_memory(needed, "augmenting", "lower `multiple`")
        evidence = Evidence(graph, grown.tallies(), _expected(graph, whole, samples, teacher))
    with progress("Weighing real and expected counts"):
        priors = [1.0] * len(real) + [_EXPECTED_PRIOR_WEIGHT / _EXPECTED_CORPORA]
        weigher = Weigher(evidence.width, priors)
        fit_weigher(weigher, evidence, dev.in_vocabulary(vocabulary))
        return model_of(smooth(evidence, weigher), vocabulary)


def _expected(
    graph: Graph, whole: TokenText, samples: TokenText, teacher: Teacher
) -> ExpectedCounts:
    histories = TokenText.concatenate([sample_of(whole, _MOST_REAL_HISTORIES), samples])
    scale = _EXPECTED_CORPORA * whole.predicted_tokens / histories.predicted_tokens
    return expected_counts(graph, histories, teacher).times(scale)
