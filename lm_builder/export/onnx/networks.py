"""The LSTM and the Transformer in ONNX operators, from the weights of a trained model."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from lm_builder.export.onnx.graph import Graph, Value
from lm_builder.neural.settings import HEAD_WIDTH, TransformerSettings

if TYPE_CHECKING:
    from lm_builder.neural.model import NeuralModel

State = tuple[Value, Value]
"""Two tensors of `[layers, sentences, state_width]`, all zeros before a sentence."""

_ONNX_GATES = [0, 3, 1, 2]
"""Input, output, forget and cell gate, by their places in torch's weights."""
_HIDDEN = -1e9


class OnnxNetwork(ABC):
    """Adds a network's operators to a graph."""

    state_width: int

    def __init__(self, model: "NeuralModel", graph: Graph):
        self._graph = graph
        stored = model.network.state_dict()
        self._weights = {name: value.float().cpu().numpy() for name, value in stored.items()}
        self._bias = model.network.output_bias().detach().cpu().numpy()
        self._embedding = graph.constant(self._weights["embedding.weight"])
        assert model.settings.layers and model.settings.width
        self.layers, self._width = model.settings.layers, model.settings.width

    @staticmethod
    def of(model: "NeuralModel", graph: Graph) -> "OnnxNetwork":
        """The kind of network that a model has."""
        if isinstance(model.settings, TransformerSettings):
            return _Transformer(model, graph, model.settings)
        return _Lstm(model, graph)

    def read(self, units: Value, state: State | None) -> tuple[Value, list[list[Value]]]:
        """The features after each of `[sentences, time]` units, and each layer's next state."""
        inputs = self._normed(self._graph("Gather", self._embedding, units), "input_norm")
        outputs, after = self._encode(inputs, state)
        return self._normed(self._linear(outputs, "projection"), "output_norm"), after

    def log_probabilities(self, features: Value) -> Value:
        """The natural logarithm of each unit's probability, on the last axis."""
        graph = self._graph
        logits = graph("MatMul", features, graph("Transpose", self._embedding))
        return graph("LogSoftmax", graph("Add", logits, self._bias), axis=-1)

    @abstractmethod
    def _encode(self, inputs: Value, state: State | None) -> tuple[Value, list[list[Value]]]: ...

    def _linear(self, value: Value, name: str) -> Value:
        return self._graph("MatMul", value, self._weights[f"{name}.weight"].T)

    def _normed(self, value: Value, name: str) -> Value:
        scale, shift = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self._graph("LayerNormalization", value, scale, shift)


class _Lstm(OnnxNetwork):
    def __init__(self, model: "NeuralModel", graph: Graph):
        super().__init__(model, graph)
        self.state_width = self._width

    def _encode(self, inputs: Value, state: State | None) -> tuple[Value, list[list[Value]]]:
        graph, after = self._graph, []
        below = graph("Transpose", inputs, perm=[1, 0, 2])
        for layer in range(self.layers):
            of_input, of_output, *biases = (
                np.concatenate(np.take(np.split(self._weights[name], 4), _ONNX_GATES, 0))[None]
                for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
                for name in [f"lstm.{part}_l{layer}"]
            )
            before = [graph.slice(part, 0, layer, layer + 1) for part in state or ()]
            operands = (below, of_input, of_output, np.hstack(biases), "", *before)
            outputs, *last = graph.several(3, "LSTM", *operands, hidden_size=self._width)
            below = graph("Squeeze", outputs, [1])
            after.append(last)
        return graph("Transpose", below, perm=[1, 0, 2]), after


class _Transformer(OnnxNetwork):
    """sherpa-onnx carries only an LSTM's two tensors from step to step. Here one holds the keys of
    the window and the other its values, each followed by the number of units read."""

    def __init__(self, model: "NeuralModel", graph: Graph, settings: TransformerSettings):
        from lm_builder.neural.transformer import LONGEST_WAVE

        super().__init__(model, graph)
        self._heads = settings.heads or self._width // HEAD_WIDTH
        self._head_width, self._remembered = self._width // self._heads, settings.context - 1
        self._speeds = LONGEST_WAVE ** -np.linspace(0, 1, self._head_width // 2).repeat(2)
        self.state_width = self._remembered * self._width + 1

    def _encode(self, inputs: Value, state: State | None) -> tuple[Value, list[list[Value]]]:
        graph, after = self._graph, []
        length = graph.length(inputs, 1)
        count = graph.slice(graph("Gather", state[0], 0), 1, -1) if state else graph.constant([[0]])
        read = graph.cast(count, np.int64)
        times = graph("Range", 0, length, 1)
        turn = self._turn(graph("Add", read, times))
        mask = self._mask(read, times, graph("Range", -self._remembered if state else 0, length, 1))
        hidden = self._linear(inputs, "widen")
        for layer in range(self.layers):
            name = f"blocks.{layer}"
            normed = self._normed(hidden, f"{name}.attention_norm")
            projected = self._in_heads(self._linear(normed, f"{name}.attention_in"), 3)
            queries, keys, values = graph.several(3, "Split", projected, axis=1)
            window = [self._turned(keys, turn), values]
            if state:
                window = [
                    graph("Concat", self._unpacked(part, layer), new, axis=2)
                    for part, new in zip(state, window, strict=True)
                ]
                total = graph("Add", count, graph.cast(length, np.float32))
                after.append([self._packed(part, total) for part in window])
            attended = self._attended(self._turned(queries, turn), window[0], window[1], mask)
            hidden = graph("Add", hidden, self._linear(attended, f"{name}.attention_out"))
            wide = self._linear(self._normed(hidden, f"{name}.feed_norm"), f"{name}.feed_in")
            gate = graph("Add", graph("Erf", graph("Div", wide, math.sqrt(2))), 1.0)
            gated = graph("Mul", graph("Mul", wide, gate), 0.5)
            hidden = graph("Add", hidden, self._linear(gated, f"{name}.feed_out"))
        return hidden, after

    def _turn(self, positions: Value) -> tuple[Value, Value]:
        """The cosines and signed sines of the rotation. Late positions need float64 angles."""
        graph = self._graph
        angles = graph(
            "Mul", graph.cast(graph("Unsqueeze", positions, [1, 3]), np.float64), self._speeds
        )
        angles = graph.cast(graph("Mod", angles, np.float64(math.tau), fmod=1), np.float32)
        signs = np.resize(np.array([-1, 1], np.float32), self._head_width)
        return graph("Cos", angles), graph("Mul", graph("Sin", angles), signs)

    def _turned(self, value: Value, turn: tuple[Value, Value]) -> Value:
        graph = self._graph
        partners = graph("Gather", value, np.arange(self._head_width) ^ 1, axis=3)
        return graph("Add", graph("Mul", value, turn[0]), graph("Mul", partners, turn[1]))

    def _mask(self, read: Value, times: Value, key_times: Value) -> Value:
        graph = self._graph
        distance = graph("Sub", graph("Unsqueeze", times, [1]), key_times)
        near = graph(
            "And", graph("Greater", distance, -1), graph("Less", distance, self._remembered + 1)
        )
        real = graph("Unsqueeze", graph("Greater", graph("Add", read, key_times), -1), [1, 2])
        return graph("Where", graph("And", near, real), 0.0, _HIDDEN)

    def _attended(self, queries: Value, keys: Value, values: Value, mask: Value) -> Value:
        graph = self._graph
        scores = graph("MatMul", queries, graph("Transpose", keys, perm=[0, 1, 3, 2]))
        scores = graph("Add", graph("Div", scores, math.sqrt(self._head_width)), mask)
        mixed = graph("MatMul", graph("Softmax", scores, axis=-1), values)
        return graph("Reshape", graph("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, self._width])

    def _in_heads(self, value: Value, groups: int) -> Value:
        split = self._graph("Reshape", value, [0, 0, groups * self._heads, self._head_width])
        return self._graph("Transpose", split, perm=[0, 2, 1, 3])

    def _unpacked(self, part: Value, layer: int) -> Value:
        flat = self._graph.slice(self._graph("Gather", part, layer), 1, 0, -1)
        return self._graph("Reshape", flat, [0, self._heads, self._remembered, self._head_width])

    def _packed(self, window: Value, count: Value) -> Value:
        graph = self._graph
        flat = graph("Flatten", graph.slice(window, 2, -self._remembered))
        return graph("Unsqueeze", graph("Concat", flat, count, axis=1), [0])
