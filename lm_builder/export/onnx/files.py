"""The files that sherpa-onnx fuses with a transducer: a neural model, or an n-gram for LODR."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corpora.reserved import (
    SENTENCE_END,
    SENTENCE_END_ID,
    SENTENCE_START,
    SENTENCE_START_ID,
    UNKNOWN_ID,
)
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Offsets
from lm_builder.export.common import write_symbols
from lm_builder.export.icefall import piece_grammar
from lm_builder.export.onnx.graph import Graph
from lm_builder.export.onnx.networks import OnnxNetwork
from lm_builder.export.options import ExportOptions
from lm_builder.export.pieces.ids import own_pieces, piece_ids
from lm_builder.export.units.unknown import with_rare_unknown
from lm_builder.models.model import Model
from lm_builder.ngram.model import NgramModel

if TYPE_CHECKING:
    from lm_builder.neural.model import NeuralModel

_BOTH_ENDS = "<sos/eos>"
_NON_TEXT_COST = 20.0
"""In nats, for `<unk>` and the like, which gaps in the training text would make likely."""


@dataclass(frozen=True)
class _Vocabulary:
    """The ids that the decoder uses, and the unit that each is read and predicted as."""

    symbols: list[str]
    read_as: Offsets
    predicted_as: Offsets
    costs: NDArray[np.float32]
    sos_id: int
    eos_id: int


def export_onnx(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.onnx` and `lm-streaming.onnx` of a neural model, or `lodr.fst` of an n-gram model."""
    inner = model.language_model
    if isinstance(inner, NgramModel):
        tokens, ids = piece_ids(model, options.tokens, "LODR")
        piece_grammar(with_rare_unknown(inner), tokens, ids).write(folder / "lodr.fst")
        return {"decoder": {"lodr_backoff_id": len(tokens.symbols)}}
    from lm_builder.neural.model import NeuralModel

    if not isinstance(inner, NeuralModel):
        raise InputError("onnx takes an LSTM, a Transformer or an n-gram model; export its parts")
    vocabulary = _vocabulary(model, options)
    _write_offline(inner, vocabulary, folder / "lm.onnx")
    _write_streaming(inner, vocabulary, folder / "lm-streaming.onnx")
    write_symbols(folder / "tokens.txt", vocabulary.symbols)
    return {"decoder": {"sos_id": vocabulary.sos_id, "eos_id": vocabulary.eos_id}}


def _vocabulary(model: Model, options: ExportOptions) -> _Vocabulary:
    if not (options.tokens or own_pieces(model)):
        log.info("The ids are those of the model's own units in tokens.txt, not a recognizer's.")
        units = np.arange(len(model.units))
        costs = np.zeros(len(units), np.float32)
        return _Vocabulary([*model.units], units, units, costs, SENTENCE_START_ID, SENTENCE_END_ID)
    tokens, ids = piece_ids(model, options.tokens, "sherpa-onnx")
    # The decoder looks up every output of its model, which may have a blank after the pieces.
    listed = max(tokens.symbols, options.tokens.symbols if options.tokens else (), key=len)
    ends = (_BOTH_ENDS, _BOTH_ENDS) if _BOTH_ENDS in listed else (SENTENCE_START, SENTENCE_END)
    symbols = list(dict.fromkeys([*listed, *ends]))
    sos_id, eos_id = map(symbols.index, ends)
    read_as = np.full(len(symbols), UNKNOWN_ID)
    read_as[list(ids.values())] = list(ids)
    predicted_as = read_as.copy()
    read_as[sos_id], predicted_as[eos_id] = SENTENCE_START_ID, SENTENCE_END_ID
    costs = np.where(predicted_as == UNKNOWN_ID, _NON_TEXT_COST, 0).astype(np.float32)
    return _Vocabulary(symbols, read_as, predicted_as, costs, sos_id, eos_id)


def _write_offline(model: "NeuralModel", vocabulary: _Vocabulary, path: Path) -> None:
    """Padded sentences `x` and their lengths give each one's cost in nats, its end included."""
    graph = Graph()
    network = OnnxNetwork.of(model, graph)
    ids = graph.input("x", np.int64, ["N", "L"])
    lengths = graph("Unsqueeze", graph.input("x_lens", np.int64, ["N"]), [1])
    starts = graph("Expand", vocabulary.sos_id, graph("Shape", lengths))
    started = graph("Concat", starts, ids, axis=1)
    times = graph("Range", 0, graph.length(started, 1), 1)
    following = graph("Concat", ids, starts, axis=1)
    targets = graph("Where", graph("Less", times, lengths), following, vocabulary.eos_id)
    features, _ = network.read(graph("Gather", vocabulary.read_as, started), None)
    units = graph("Unsqueeze", graph("Gather", vocabulary.predicted_as, targets), [2])
    scores = graph("GatherElements", network.log_probabilities(features), units, axis=2)
    costs = graph("Sub", graph("Gather", vocabulary.costs, targets), graph("Squeeze", scores, [2]))
    real = graph.cast(graph("Where", graph("Greater", times, lengths), 0.0, costs), np.float64)
    graph.output("nll", graph.cast(graph("ReduceSum", real, [1], keepdims=0), np.float32), ["N"])
    graph.write(path, _metadata(vocabulary))


def _write_streaming(model: "NeuralModel", vocabulary: _Vocabulary, path: Path) -> None:
    """More ids `x` and a state give the log probabilities of the next id, and the next state."""
    graph = Graph()
    network = OnnxNetwork.of(model, graph)
    ids = graph.input("x", np.int64, ["N", "L"])
    shape: list[int | str] = [network.layers, "N", network.state_width]
    state = graph.input("h0", np.float32, shape), graph.input("c0", np.float32, shape)
    features, after = network.read(graph("Gather", vocabulary.read_as, ids), state)
    of_units = network.log_probabilities(graph("Gather", features, -1, axis=1))
    of_ids = graph(
        "Sub", graph("Gather", of_units, vocabulary.predicted_as, axis=1), vocabulary.costs
    )
    graph.output("log_softmax", of_ids, ["N", len(vocabulary.symbols)])
    for name, layers in zip(("next_h0", "next_c0"), zip(*after, strict=True), strict=True):
        graph.output(name, graph("Concat", *layers, axis=0), shape)
    sizes = {"num_layers": network.layers, "hidden_size": network.state_width}
    graph.write(path, _metadata(vocabulary) | sizes)


def _metadata(vocabulary: _Vocabulary) -> dict[str, int]:
    return {
        "vocab_size": len(vocabulary.symbols),
        "sos_id": vocabulary.sos_id,
        "eos_id": vocabulary.eos_id,
    }
