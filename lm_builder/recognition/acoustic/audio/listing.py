"""From whatever a user gives as audio to a list of recordings, each with an id."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reading.in_memory import LinesInMemory
from corpora.support.errors import InputError
from corpora.support.paths import expand_paths
from lm_builder.recognition.acoustic.audio.manifests import read_manifest, read_wav_scp
from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE, Recording

GivenAudio = Any
"""A path, an array of samples, a list of those or of a manifest's entries, or a dict by id."""

# Those that cannot be read are listed too, so that they are reported and not passed over.
_AUDIO_SUFFIXES = {
    ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".sph",
    ".w64", ".m4a", ".mp4", ".aac", ".wma", ".webm", ".amr",
}  # fmt: skip


def list_recordings(audio: GivenAudio, sample_rate: int = SAMPLE_RATE) -> list[Recording]:
    """The recordings, in order. `sample_rate` is that of arrays that do not state their own."""
    by_name: dict[str, Recording] = {}
    for recording in _recordings(audio, sample_rate):
        if recording.name.split() != [recording.name]:
            raise InputError(f"the id {recording.name!r:.60} is not one word; rename it")
        if (other := by_name.setdefault(recording.name, recording)) is not recording:
            files = [str(one.source) for one in (other, recording) if isinstance(one.source, Path)]
            raise InputError(
                f"{' and '.join(files) or 'two recordings'} have the same id, "
                f"{recording.name!r:.60}; list them in a wav.scp, each with an id of its own"
            )
    if not by_name:
        raise InputError("no audio was given; name files, a folder, a wav.scp or a manifest")
    return list(by_name.values())


def _recordings(audio: GivenAudio, rate: int) -> Iterator[Recording]:
    if isinstance(audio, str | os.PathLike):
        yield from _at_path(Path(audio))
    elif _holds_samples(audio):
        yield _recording("1", audio, rate)
    elif isinstance(audio, Mapping):
        yield from (_recording(str(name), given, rate) for name, given in audio.items())
    elif isinstance(audio, Iterable) and not isinstance(audio, bytes):
        entries = []
        for number, given in enumerate(audio, 1):
            if isinstance(given, str | os.PathLike):
                yield from _at_path(Path(given))
            elif isinstance(given, Mapping) and not _holds_samples(given):
                entries.append(given)
            else:
                yield _recording(str(number), given, rate)
        yield from read_manifest(LinesInMemory(entries, "the manifest in memory"))
    else:
        raise InputError(f"expected paths or arrays of samples, not {type(audio).__name__}")


def _holds_samples(given: Any) -> bool:
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], int):
        return True
    return hasattr(given, "shape") or (isinstance(given, Mapping) and "sampling_rate" in given
                                       and "array" in given)  # fmt: skip


def _recording(name: str, given: Any, rate: int) -> Recording:
    """A pair is what `soundfile.read` returns, and a dict is an entry of a Hugging Face dataset."""
    if isinstance(given, str | os.PathLike):
        return Recording(name, Path(given))
    if not _holds_samples(given):
        raise InputError(f"expected a path or an array of samples, not {given!r:.40}", name)
    if isinstance(given, Mapping):
        given = given["array"], given["sampling_rate"]
    samples, rate = given if isinstance(given, tuple) else (given, rate)
    if hasattr(samples, "detach"):
        samples = samples.detach().cpu()
    return Recording(name, np.asarray(samples), rate)


def _at_path(path: Path) -> Iterator[Recording]:
    if path.is_dir():
        yield from _in_folder(path)
        return
    try:
        files = expand_paths([path])
    except InputError:
        if path.suffix.lower() not in _AUDIO_SUFFIXES:
            raise
        files = [path]  # It is reported in its turn, and the others are kept.
    for file in files:
        is_audio = file.suffix.lower() in _AUDIO_SUFFIXES
        suffixes = set() if is_audio else set(map(str.lower, file.suffixes))
        if ".scp" in suffixes:
            yield from read_wav_scp(file)
        elif suffixes & {".json", ".jsonl"}:
            yield from read_manifest(file)
        else:
            yield _file(file)


def _in_folder(folder: Path) -> list[Recording]:
    if (folder / "wav.scp").is_file():
        return read_wav_scp(folder / "wav.scp")
    files = expand_paths([folder]) if any(folder.iterdir()) else []
    found = [_file(file) for file in files if file.suffix.lower() in _AUDIO_SUFFIXES]
    if not found:
        raise InputError("the folder holds no audio files, such as .wav, .flac or .mp3", folder)
    return found


def _file(path: Path) -> Recording:
    return Recording("_".join(path.stem.split()), path)
