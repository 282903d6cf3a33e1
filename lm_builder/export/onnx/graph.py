"""A little notation for writing an ONNX graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corpora.support.errors import InputError, import_extra

Value = str
"""The name of a tensor in the graph."""
Shape = Sequence[int | str]

_OPSET, _FILE_VERSION = 17, 8
_MAX_FILE_BYTES = 2**31 - 1


class Graph:
    """Calling it adds an operator. Any operand that is not a `Value` becomes a constant."""

    def __init__(self) -> None:
        self._onnx = import_extra("onnx", "onnx")
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> Value:
        return self.several(1, operator, *operands, **attributes)[0]

    def several(self, count: int, operator: str, *operands: Any, **attributes: Any) -> list[Value]:
        """Add an operator that has `count` results."""
        results = [f"{operator}_{len(self._nodes)}_{number}" for number in range(count)]
        inputs = [given if isinstance(given, str) else self.constant(given) for given in operands]
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, results, **attributes))
        return results

    def constant(self, value: Any) -> Value:
        """Store an array. Python's floats become float32."""
        name = f"constant_{len(self._constants)}"
        array = np.asarray(value, np.float32 if type(value) is float else None)
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def cast(self, value: Value, kind: type) -> Value:
        """A value in another NumPy type."""
        return self("Cast", value, to=self._type(kind))

    def slice(self, value: Value, axis: int, start: int, stop: int = 2**62) -> Value:
        """`value[start:stop]` along one axis."""
        return self("Slice", value, [start], [stop], [axis])

    def length(self, value: Value, axis: int) -> Value:
        """The size of one axis, as a scalar."""
        return self("Gather", self("Shape", value), axis)

    def input(self, name: str, kind: type, shape: Shape) -> Value:
        """Declare the next input."""
        self._inputs.append(self._described(name, kind, shape))
        return name

    def output(self, name: str, value: Value, shape: Shape, kind: type = np.float32) -> None:
        """Declare the next output."""
        self._nodes.append(self._onnx.helper.make_node("Identity", [value], [name]))
        self._outputs.append(self._described(name, kind, shape))

    def write(self, path: Path, metadata: Mapping[str, object]) -> None:
        """Write the graph with its weights as one file."""
        if sum(len(constant.raw_data) for constant in self._constants) > _MAX_FILE_BYTES:
            raise InputError("an ONNX file holds at most 2 GB of weights; train a smaller model")
        helper = self._onnx.helper
        graph = helper.make_graph(self._nodes, "lm", self._inputs, self._outputs, self._constants)
        model = helper.make_model(
            graph,
            producer_name="lm-builder",
            ir_version=_FILE_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        helper.set_model_props(model, {name: str(value) for name, value in metadata.items()})
        path.write_bytes(model.SerializeToString())

    def _described(self, name: str, kind: type, shape: Shape) -> Any:
        return self._onnx.helper.make_tensor_value_info(name, self._type(kind), shape)

    def _type(self, kind: type) -> Any:
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind))
