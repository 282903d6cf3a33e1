"""Weights in safetensors files, which cannot run code, checked as they are read."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from corpora.support.errors import InputError
from corpora.support.files import open_input, open_output

Network = TypeVar("Network", bound=nn.Module)


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """Write named tensors atomically."""
    with open_output(path) as stream:
        # safetensors refuses tensors that share memory, as tied weights do.
        stream.write(
            save(
                {
                    name: tensor.detach().cpu().contiguous().clone()
                    for name, tensor in tensors.items()
                }
            )
        )


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Read named tensors onto the CPU."""
    with open_input(path) as stream:
        try:
            return load(stream.read())
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise InputError(
                f"not a whole safetensors file ({error}); restore it, or train again", path
            ) from error


def save_weights(model: nn.Module, path: Path) -> None:
    """Write the weights of a model."""
    write_tensors(path, model.state_dict())


def load_weights(build: Callable[[], Network], path: Path) -> Network:
    """Build a model and fill it from a file. It comes back on the CPU, in evaluation mode."""
    stored = read_tensors(path)
    # Shapes come first and take no memory, since damaged settings can ask for any amount.
    with torch.device("meta"), _WithoutNormalDraws():
        expected = build().state_dict()
    for name in sorted(stored.keys() | expected.keys()):
        found, wanted = _describe(stored.get(name)), _describe(expected.get(name))
        if found != wanted:
            raise InputError(
                f"{name!r:.60} is {found} and the model's settings need it {wanted}; "
                "the files are from different models, so restore the folder",
                path,
            )
        if not stored[name].isfinite().all():
            raise InputError(f"{name} holds values that are not finite; train again", path)
    with torch.random.fork_rng([]):
        model = build()
    model.load_state_dict(stored)
    return model.eval()


class _WithoutNormalDraws(TorchFunctionMode):
    """On the meta device `normal_` does nothing, but takes over a second to import."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is nn.init.normal_:
            return kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def _describe(tensor: Tensor | None) -> str:
    if tensor is None:
        return "absent"
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"
