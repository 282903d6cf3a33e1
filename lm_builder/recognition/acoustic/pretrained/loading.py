"""Loading from the hub or a folder with `transformers`, which runs none of the model's code."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from corpora.support.errors import InputError, import_extra
from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE


def load_part(kind: str, name: str, **options: Any) -> Any:
    """`transformers.KIND.from_pretrained`."""
    transformers = import_extra("transformers", "audio")
    try:
        with _quiet(transformers.logging):
            return getattr(transformers, kind).from_pretrained(
                name, trust_remote_code=False, **options
            )
    except MemoryError:
        raise
    # The hub's client and the readers of each kind of file have errors of their own.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            cause = "it needs code of its own, which is never run"
        raise InputError(
            "cannot be loaded as a Whisper or CTC model; give a hub name such as "
            f"openai/whisper-small, or a folder made by `save_pretrained`. The cause: {cause:.300}",
            name,
        ) from error


def load_network(
    kind: str, name: str, device: torch.device, number_type: torch.dtype, **options: Any
) -> Any:
    """A network that is ready to run."""
    # A configuration may ask for an attention kernel from the hub, which is code.
    options |= {"attn_implementation": "eager"}
    network, loading = load_part(
        kind, name, dtype=number_type, weights_only=True, output_loading_info=True, **options
    )
    # Only training uses the embedding for masked frames.
    if missing := sorted(key for key in loading["missing_keys"] if "masked_spec" not in key):
        raise InputError(
            f"has no weights for {missing[0]}; give a model that was trained to transcribe", name
        )
    return network.to(device).eval().requires_grad_(False)


def load_features(name: str) -> Any:
    """What turns samples into the network's input."""
    features = load_part("AutoFeatureExtractor", name)
    if (rate := getattr(features, "sampling_rate", None)) != SAMPLE_RATE:
        raise InputError(f"takes audio at {rate} Hz; give a model for {SAMPLE_RATE} Hz", name)
    return features


def is_whisper(name: Path | str) -> bool:
    """Any other model is taken for a CTC model."""
    return bool(load_part("AutoConfig", str(name)).model_type == "whisper")


def lasting_name(name: str) -> str:
    """One name for a model, from whichever folder it is reached."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Hide the loading reports, whose one matter of weight `load_network` checks itself."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
