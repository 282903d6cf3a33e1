"""Loading whichever kind of acoustic model a name stands for."""

from pathlib import Path

from corpora.support.training.devices import choose_device
from corpora.support.training.settings import Device
from lm_builder.recognition.acoustic.pretrained.ctc import CtcModel
from lm_builder.recognition.acoustic.pretrained.loading import is_whisper
from lm_builder.recognition.acoustic.pretrained.whisper import Whisper


def load_acoustic_model(
    name: Path | str,
    language: str | None,
    device: Device = "auto",
    batch_size: int | None = None,
    float32: bool = False,
) -> Whisper | CtcModel:
    """A model from the hub or from a folder."""
    kind = Whisper if is_whisper(name) else CtcModel
    return kind(str(name), choose_device(device), language, batch_size, float32)
