"""Work on a GPU that is recorded once, as a CUDA graph, and then replayed.

A small network's kernels end sooner than Python can launch them, so the GPU would mostly wait.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import torch
from torch import Tensor

from corpora.support.training.batches import FILLING, Indices

_SHAPE_BITS = 3
"""Sizes are rounded up to this many significant bits, so that few shapes are recorded."""


class Replayed:
    """Calls a function that returns nothing, changes tensors in place and never waits for them."""

    def __init__(self, function: Callable[..., None], device: torch.device):
        self._function, self._device = function, device
        self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()
        self._arguments: dict[tuple[torch.Size, ...], list[Tensor]] = {}
        self._graphs: dict[tuple[torch.Size, ...], torch.cuda.CUDAGraph] = {}

    def __call__(self, *arguments: Tensor) -> None:
        """The arguments are on the CPU."""
        shapes = tuple(argument.shape for argument in arguments)
        if shapes not in self._arguments:
            # Libraries set themselves up in the first call, which cannot be recorded.
            self._arguments[shapes] = [argument.to(self._device) for argument in arguments]
            self._run_aside(shapes, None)
            return
        for kept, argument in zip(self._arguments[shapes], arguments, strict=True):
            kept.copy_(argument.pin_memory(), non_blocking=True)
        if shapes not in self._graphs:
            self._graphs[shapes] = torch.cuda.CUDAGraph()
            self._run_aside(shapes, self._graphs[shapes])
        self._graphs[shapes].replay()

    def _run_aside(
        self, shapes: tuple[torch.Size, ...], graph: torch.cuda.CUDAGraph | None
    ) -> None:
        """The default stream cannot be recorded."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream), self._recording(graph) if graph else nullcontext():
            self._function(*self._arguments[shapes])
        torch.cuda.current_stream().wait_stream(self._stream)

    @contextmanager
    def _recording(self, graph: torch.cuda.CUDAGraph) -> Iterator[None]:
        """Collecting an earlier training's graphs would break off the recording."""
        was_collecting = gc.isenabled()
        gc.disable()
        graph.capture_begin(self._pool, capture_error_mode="thread_local")
        try:
            yield
        finally:
            graph.capture_end()
            if was_collecting:
                gc.enable()


def in_a_usual_shape(batch: Indices) -> Indices:
    """The same `[parts, examples, time]` array with a little more filling."""
    growth = [-size % (1 << max(size.bit_length() - _SHAPE_BITS, 0)) for size in batch.shape[1:]]
    return np.pad(batch, [(0, 0), *((0, more) for more in growth)], constant_values=FILLING)
