"""An LSTM between narrow tied embeddings."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from corpora.support.training.recurrent import Float32Lstm
from lm_builder.neural.network import Network, Reader, State
from lm_builder.neural.products import ProductMaker

_LAYER_WEIGHTS = ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
_LEAST_BFLOAT16_WIDTH = 384


class LstmNetwork(Network):
    """The state is the output and the cell of each layer, as `[sentences, layers, width]`."""

    sampled_together = 4096
    read_together = 1 << 14

    def __init__(self, units: int, embedding: int, width: int, layers: int, dropout: float):
        super().__init__(units, embedding, dropout)
        self.lstm = Float32Lstm(embedding, width, layers, dropout=dropout if layers > 1 else 0)
        self.projection = nn.Linear(width, embedding, bias=False)
        self.output_norm = nn.LayerNorm(embedding)
        self.cpu_bfloat16 = width >= _LEAST_BFLOAT16_WIDTH

    def encode(self, inputs: Tensor, state: State | None) -> tuple[Tensor, State]:
        before = state and tuple(part.transpose(0, 1).contiguous() for part in state)
        outputs, after = self.lstm(inputs.transpose(0, 1), before)
        features = self.output_norm(self.projection(self.dropout(outputs)))
        return features.transpose(0, 1), tuple(part.transpose(0, 1) for part in after)

    def reader(self, product: ProductMaker) -> Reader:
        """Looks up the first layer's input product, since it depends on the unit alone."""
        layers = [
            [getattr(self.lstm, f"{name}_l{layer}") for name in _LAYER_WEIGHTS]
            for layer in range(self.lstm.num_layers)
        ]
        weights, bias, _, _ = layers[0]
        table = nn.functional.linear(self.input_norm(self.embedding.weight), weights, bias)
        of_inputs = [lambda units: table.index_select(0, units)]
        of_inputs += [product(weights, bias) for weights, bias, _, _ in layers[1:]]
        of_outputs = [product(weights, bias) for _, _, weights, bias in layers]

        def read(units: Tensor, state: State | None) -> tuple[Tensor, State]:
            shape = (2, len(units), len(layers), self.lstm.hidden_size)
            outputs, cells = state or table.new_zeros(shape).unbind()
            below, after = units, table.new_empty(shape)
            for layer in range(len(layers)):
                gates = of_inputs[layer](below).add_(of_outputs[layer](outputs[:, layer]))
                below, cell = _open_gates(gates, cells[:, layer])
                after[0, :, layer], after[1, :, layer] = below, cell
            return self.output_norm(self.projection(below)), after.unbind()

        return read

    def sentence_reader(self, product: ProductMaker) -> Callable[[Tensor], Tensor]:
        if not self.bias.is_cpu:
            return super().sentence_reader(product)
        read = self.reader(product)

        def read_all(units: Tensor) -> Tensor:
            features, state = [], None
            for column in units.T:
                step, state = read(column, state)
                features.append(step)
            return torch.stack(features, 1)

        return read_all


def _open_gates(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The next output and cell. tanh(x) is 2 sigmoid(2x) - 1, which a CPU has 3 times as fast."""
    write, keep, news, show = gates.chunk(4, 1)
    news.mul_(2)
    gates.sigmoid_()
    cell = torch.addcmul(keep * cell, write, news, value=2).sub_(write)
    return (2 * cell).sigmoid_().mul_(show).mul_(2).sub_(show), cell
