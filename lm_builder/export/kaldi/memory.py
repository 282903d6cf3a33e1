"""The memory that building a graph takes, stated before it is built."""

import numpy as np

from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.support.sizes import parse_size
from lm_builder.export.units.lexicon import Lexicon
from lm_builder.ngram.model import NgramModel
from lm_builder.pipeline.engine.workers import available_memory

# Fitted to the peaks that benchmarks/export_decoders.py measures, with room to spare.
_BASE = 250 << 20
_GRAMMAR_BYTES_FOR_NGRAM = 130
_BYTES_FOR_COMPOSED_ARC = 180
_BYTES_FOR_TOKEN_PAIR = 50


def graph_memory(model: NgramModel, in_tokens: Lexicon | None) -> int:
    """The most bytes that G takes to build or, given a CTC model's lexicon, that HLG does."""
    if in_tokens is None:
        return _BASE + _GRAMMAR_BYTES_FOR_NGRAM * model.ngrams
    # Before it is determinised, L o G spells out each n-gram's last unit on a path of its own.
    arcs = np.ones(len(model.units))
    for unit, _, symbols in {
        (entry.unit, entry.source, entry.symbols) for entry in in_tokens.entries
    }:
        arcs[unit] += len(symbols)
    uses = sum(np.bincount(level.tokens, minlength=len(arcs)) for level in model.levels)
    tokens = len({symbol for entry in in_tokens.entries for symbol in entry.symbols})
    return _BASE + int(_BYTES_FOR_COMPOSED_ARC * arcs @ uses) + _BYTES_FOR_TOKEN_PAIR * tokens**2


def check_memory(model: NgramModel, in_tokens: Lexicon | None, limit: str | None) -> None:
    """Say what the graph will take, and refuse it if that is more than `limit` or is free."""
    needed = graph_memory(model, in_tokens)
    room = parse_size(limit) if limit else available_memory()
    facts = f"the graph of {model.ngrams:,} n-grams takes up to {needed >> 20:,} MB to build"
    if needed > room:
        raise InputError(
            f"{facts}, and {room >> 20:,} MB are {'allowed' if limit else 'free'}; shrink the "
            "model with `lm-builder ngram prune`, or raise --memory"
        )
    log.info(f"{facts[0].upper()}{facts[1:]}.")
