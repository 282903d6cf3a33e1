import math

import numpy as np
import pytest
import torch

from benchmarks.peer_decoders import replayed, write_replay
from corpora.tokens import TokenText
from lm_builder.export.onnx.graph import Graph
from lm_builder.export.targets import export_model
from lm_builder.models.model import Model
from lm_builder.neural.model import NeuralModel
from lm_builder.neural.settings import LstmSettings, TransformerSettings
from segmentation.units.marking import Marking

onnxruntime = pytest.importorskip("onnxruntime")

SHAPE = {"embedding": 16, "width": 32, "layers": 2}
NETWORKS = [LstmSettings(**SHAPE), TransformerSettings(**SHAPE, heads=4, context=6)]


def random_model(settings, units):
    """Weights so large that each part of the network matters."""
    settings = settings.for_corpus(0)
    torch.manual_seed(0)
    network = settings.build(len(units)).eval()
    for weights in network.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    return NeuralModel(units, network, settings, [])


def session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


@pytest.mark.parametrize("settings", NETWORKS)
def test_both_files_give_torchs_scores_past_the_window(settings, make_model, tmp_path):
    units = make_model().units
    inner = random_model(settings, units)
    assert export_model(Model(inner, Marking()), "onnx", tmp_path).order is None
    assert (tmp_path / "tokens.txt").read_text(encoding="utf-8").split()[::2] == list(units)
    ids = np.random.default_rng(0).integers(3, len(units), (4, 30))
    lengths = np.array([30, 0, 1, 7])
    sentences = [
        [units[unit] for unit in row[:size]] for row, size in zip(ids, lengths, strict=True)
    ]
    scores = math.log(10) * inner.log10_probabilities(TokenText.from_sentences(sentences))
    expected = [-part.sum() for part in np.split(scores, np.cumsum(lengths + 1)[:-1])]
    offline = session(tmp_path / "lm.onnx")
    assert offline.run(None, {"x": ids, "x_lens": lengths})[0] == pytest.approx(expected, abs=1e-4)
    [empty] = offline.run(None, {"x": ids[:1, :0], "x_lens": lengths[1:2]})
    assert empty == pytest.approx(expected[1:2], abs=1e-4)

    streaming = session(tmp_path / "lm-streaming.onnx")
    stated = {
        key: int(value) for key, value in streaming.get_modelmeta().custom_metadata_map.items()
    }
    h0 = c0 = np.zeros((stated["num_layers"], 4, stated["hidden_size"]), np.float32)
    ids[:, 0] = stated["sos_id"]
    with torch.no_grad():
        wanted = inner.network.log_probabilities(inner.network(torch.from_numpy(ids))[0]).numpy()
    for times in np.split(np.arange(30), [1, 2, 3, 12, 13, 14, 17]):
        found, h0, c0 = streaming.run(None, {"x": ids[:, times], "h0": h0, "c0": c0})
        assert found == pytest.approx(wanted[:, times[-1]], abs=1e-4, rel=1e-6)


@pytest.fixture
def transducer(pieces, tmp_path):
    """Files of a transducer that hears `▁a`, and then one of two pieces, alike."""
    tokenizer, _ = pieces
    size = len(tokenizer)

    def write(first, options):
        frames = np.full((3, size), -30, np.float32)
        frames[0, first] = frames[1, options] = frames[2, 0] = 0
        write_replay([frames], tmp_path / "encoder.onnx", {})
        graph = Graph()
        graph.input("x", np.float32, ["N", 9, 80])
        states = [graph.input(name, np.float32, [1, "N", 1]) for name in "hc"]
        graph.output("scores", graph.constant(frames[None]), [1, 3, size])
        for state in states:
            graph.output(f"next_{state}", state, [1, "N", 1])
        sizes = {"num_encoder_layers": 1, "rnn_hidden_size": 1, "d_model": 1}
        graph.write(tmp_path / "streaming.onnx", {"T": 9, "decode_chunk_len": 4, **sizes})
        graph = Graph()
        history = graph.cast(graph.input("y", np.int64, ["N", 1]), np.float32)
        graph.output("out", graph("Mul", history, np.zeros(size, np.float32)), ["N", size])
        graph.write(tmp_path / "decoder.onnx", {"vocab_size": size, "context_size": 1})
        graph = Graph()
        parts = [graph.input(name, np.float32, ["N", size]) for name in ("heard", "expected")]
        graph.output("logits", graph("Add", *parts), ["N", size])
        graph.write(tmp_path / "joiner.onnx", {})
        files = {name: str(tmp_path / f"{name}.onnx") for name in ("decoder", "joiner")}
        return {**files, "decoding_method": "modified_beam_search", "num_threads": 1}

    return write


@pytest.mark.parametrize("settings", NETWORKS)
def test_sherpa_onnx_follows_the_model_and_subtracts_lodr(settings, pieces, transducer, tmp_path):
    sherpa_onnx = pytest.importorskip("sherpa_onnx")
    tokenizer, counted = pieces
    inner = random_model(settings, counted.units)
    lm, lodr = tmp_path / "lm", tmp_path / "lodr"
    export_model(Model(inner, counted.marking, counted.tokenizer), "onnx", lm)
    export_model(counted, "onnx", lodr)

    def recognised(first, options, **more):
        given = transducer(tokenizer.piece_to_id(first), tokenizer.piece_to_id(options))
        given |= {"tokens": str(lm / "tokens.txt"), "lm_scale": 1.0, **more}
        offline = sherpa_onnx.OfflineRecognizer.from_transducer(
            str(tmp_path / "encoder.onnx"), lm=str(lm / "lm.onnx"), model_type="transducer", **given
        )
        online = sherpa_onnx.OnlineRecognizer.from_transducer(
            encoder=str(tmp_path / "streaming.onnx"),
            lm=str(lm / "lm-streaming.onnx"),
            model_type="lstm",
            **given,
        )
        stream = online.create_stream()
        stream.accept_waveform(16_000, np.zeros(3200, np.float32))
        online.decode_stream(stream)
        return next(replayed(offline, 1)).tokens[1], online.tokens(stream)[1]

    for options in (["h", "g", "t"], ["m", "l", "n"], ["z", "o", "i"]):
        scores = inner.log10_probabilities(TokenText.from_sentences([["▁a", o] for o in options]))
        scores = scores.reshape(3, 3)
        # The streaming decoder does not score the end of the sentence.
        best = options[scores.sum(1).argmax()], options[scores[:, 1].argmax()]
        assert recognised("▁a", options) == best
    # In the n-gram model `▁ház` follows `▁a` and `g` does not.
    subtracted = {"lodr_fst": str(lodr / "lodr.fst"), "lm_scale": 0.3}
    assert recognised("▁a", ["g", "▁ház"], **subtracted, lodr_scale=-3) == ("g", "g")
    assert recognised("▁a", ["g", "▁ház"], **subtracted, lodr_scale=3) == (" ház", " ház")
