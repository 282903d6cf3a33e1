"""One recording, read in blocks as one channel at 16 kHz."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.support.errors import InputError, import_extra

Samples = NDArray[np.float32]
"""One channel at `SAMPLE_RATE`, between -1 and 1."""

SAMPLE_RATE = 16_000
_RATES = range(1_000, 1_000_000)
_BLOCK_SECONDS = 30
_MOST_CHANNELS = 64


@dataclass(frozen=True, eq=False)
class Recording:
    """A file, a stretch of one, or samples in memory."""

    name: str
    source: Path | NDArray[Any] | InputError
    """An entry of a list that cannot be read holds the reason, to be reported in its turn."""
    rate: int = SAMPLE_RATE
    """Of samples in memory. A file states its own."""
    start: float = 0.0
    seconds: float | None = None
    channels: tuple[int, ...] | None = None
    """Those that are mixed; all by default."""

    @property
    def identity(self) -> tuple[object, ...]:
        """What two listings of one recording have in common."""
        source = self.source.resolve() if isinstance(self.source, Path) else id(self.source)
        return self.name, source, self.start, self.seconds, self.channels

    def blocks(self) -> Iterator[Samples]:
        """The samples, a little at a time."""
        if isinstance(self.source, InputError):
            raise self.source
        if isinstance(self.source, Path):
            yield from self._file_blocks(self.source)
        else:
            frames = _as_frames(self.source, self.name)
            yield from self._converted(iter([frames]), self.rate, self.name)

    def _file_blocks(self, path: Path) -> Iterator[Samples]:
        soundfile = import_extra("soundfile", "audio")
        if not path.is_file():
            raise InputError("no such file; check the path", path)
        try:
            with path.open("rb") as stream, soundfile.SoundFile(stream) as sound:
                yield from self._converted(self._frames(sound, path), sound.samplerate, path)
        except OSError as error:
            raise InputError(str(error.strerror), path) from error
        except (soundfile.SoundFileError, TypeError) as error:
            raise InputError(
                "not a whole WAV, FLAC, Ogg, MP3, AIFF or uncompressed SPHERE file; convert it, "
                "for example with `ffmpeg -i FILE out.flac`",
                path,
            ) from error

    def _frames(self, sound: Any, path: Path) -> Iterator[NDArray[np.float32]]:
        if first := round(self.start * sound.samplerate):
            if first >= sound.frames:
                raise InputError(f"ends before {self.start:g} s, where {self.name} starts", path)
            sound.seek(first)
        if self.channels and max(self.channels) >= sound.channels:
            raise InputError(f"has no channel {max(self.channels)}", path)
        left = np.inf if self.seconds is None else round(self.seconds * sound.samplerate)
        size = _BLOCK_SECONDS * min(sound.samplerate, 48_000)
        while len(frames := sound.read(int(min(size, left)), "float32", always_2d=True)):
            left -= len(frames)
            yield frames[:, self.channels] if self.channels else frames

    @staticmethod
    def _converted(blocks: Iterator[Samples], rate: int, origin: object) -> Iterator[Samples]:
        if rate not in _RATES:
            raise InputError(f"{rate!r:.20} is no sample rate; give it in Hz", origin)
        resampler = import_extra("soxr", "audio").ResampleStream(rate, SAMPLE_RATE, 1)
        for frames in blocks:
            mono = frames.mean(axis=1)
            if not np.isfinite(mono).all():
                raise InputError("holds NaN or infinity in place of samples", origin)
            yield mono if rate == SAMPLE_RATE else resampler.resample_chunk(mono)
        if rate != SAMPLE_RATE:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _as_frames(array: NDArray[Any], name: str) -> NDArray[np.float32]:
    """One row a sample. Libraries differ on which axis has the channels; it is the shorter one."""
    frames = array[:, None] if array.ndim == 1 else array
    if frames.ndim != 2 or array.dtype.kind not in "fi" or min(frames.shape) > _MOST_CHANNELS:
        raise InputError(
            f"expected samples of one or a few channels, not {array.dtype} of shape {array.shape}",
            name,
        )
    if array.ndim == 2 and 0 < len(frames) < frames.shape[1]:
        frames = frames.T
    peak = max(float(frames.max(initial=0)), -float(frames.min(initial=0)))
    # Samples that were read as integers keep that scale, whatever type they have by now.
    scale = 1 if peak <= 8 and array.dtype.kind == "f" else 2**15 if peak <= 2**15 else 2**31
    return frames.astype(np.float32) / np.float32(scale)
