"""The memory that an export takes, stated before it begins."""

import numpy as np

from corpora.support.memory.disk_arrays import array_blocks
from corpora.support.memory.limit import RUNTIME_BYTES, check_memory
from corpora.support.progress import log
from lm_builder.export.options import ExportOptions
from lm_builder.export.units.lexicon import Lexicon
from lm_builder.ngram.model import NgramModel

# Measured peaks, the model's own pages included, with room to spare.
_BYTES_FOR_NGRAM = {
    "arpa": 0,
    "nemo": 60,
    "kenlm": 65,
    "pyctcdecode": 65,
    "flashlight": 80,
    "kaldi": 170,
    "icefall": 190,
    "onnx": 190,
}
_BYTES_FOR_RENORMALISED_NGRAM = 120
_BYTES_FOR_UNIT = 600
_BYTES_FOR_COMPOSED_ARC = 180
_BYTES_FOR_TOKEN_PAIR = 50
_REMEDY = "shrink the model with `lm-builder ngram prune`"


def check_export(model: NgramModel, target: str, options: ExportOptions) -> None:
    """Refuse an export that does not fit the limit. Kaldi's waits for `check_graph`."""
    if target != "kaldi":
        work = f"exporting {model.ngrams:,} n-grams to {target}"
        check_memory(_export_bytes(model, target, options.no_unk), work, _REMEDY)


def check_graph(model: NgramModel, in_tokens: Lexicon | None) -> None:
    """Say what Kaldi's graph will take, or refuse it."""
    needed, graph = graph_bytes(model, in_tokens), f"graph of {model.ngrams:,} n-grams"
    check_memory(needed, f"the {graph}", _REMEDY)
    log.info(f"The {graph} takes up to {(needed + RUNTIME_BYTES) >> 20:,} MB to build.")


def graph_bytes(model: NgramModel, in_tokens: Lexicon | None) -> int:
    """What G takes to build or, given a CTC model's lexicon, what HLG does."""
    grammar = _export_bytes(model, "kaldi")
    return max(grammar, _ctc_graph_bytes(model, in_tokens)) if in_tokens else grammar


def _export_bytes(model: NgramModel, target: str, no_unk: bool = False) -> int:
    """What a target's files take to make, apart from HLG. Plain ARPA is written as a stream."""
    each = _BYTES_FOR_RENORMALISED_NGRAM if no_unk else _BYTES_FOR_NGRAM[target]
    return each * model.ngrams + _BYTES_FOR_UNIT * len(model.units)


def _ctc_graph_bytes(model: NgramModel, in_tokens: Lexicon) -> int:
    # Before it is determinised, L o G spells out each n-gram's last unit on a path of its own.
    arcs = np.ones(len(model.units))
    for unit, _, symbols in {
        (entry.unit, entry.source, entry.symbols) for entry in in_tokens.entries
    }:
        arcs[unit] += len(symbols)
    model.checked()
    composed = sum(arcs[units].sum() for units in array_blocks(model.trie.tokens[1:]))
    tokens = len({symbol for entry in in_tokens.entries for symbol in entry.symbols})
    return int(_BYTES_FOR_COMPOSED_ARC * composed) + _BYTES_FOR_TOKEN_PAIR * tokens**2
