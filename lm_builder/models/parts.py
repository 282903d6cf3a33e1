"""The files of a model folder, recorded so that a cut, swapped or edited one is noticed."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.files import digest_of, files_in
from corpora.support.settings import Settings

_HASHED_WHOLE_BYTES = 32 << 20
_SAMPLES, _SAMPLE_BYTES = 256, 4096


class Part(Settings):
    """One file of a model folder."""

    bytes: int
    sha256: str
    sampled_sha256: str | None = None
    """Of evenly spaced blocks of a large file, which opening has no time to read whole."""


def describe_parts(folder: Path) -> dict[str, Part]:
    """Every file of a folder, by its relative name."""
    parts = {}
    for name in files_in(folder):
        path = folder / name
        size = path.stat().st_size
        sampled = _sampled_digest(path, size) if size > _HASHED_WHOLE_BYTES else None
        parts[name.as_posix()] = Part(bytes=size, sha256=digest_of(path), sampled_sha256=sampled)
    return parts


def check_parts(folder: Path, parts: Mapping[str, Part]) -> None:
    """Refuse a folder in which one of these files is missing or is another."""
    for name, part in parts.items():
        path = folder / name
        if not path.is_file():
            raise InputError("is missing, so the model is damaged; restore the file", path)
        if path.stat().st_size != part.bytes or (
            _sampled_digest(path, part.bytes) != part.sampled_sha256
            if part.sampled_sha256
            else digest_of(path) != part.sha256
        ):
            raise InputError(
                "is not the file that this model was saved with, so the model is damaged; "
                "restore the file, or train the model again",
                path,
            )


def _sampled_digest(path: Path, size: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as stream:
        for sample in range(_SAMPLES):
            stream.seek(max(size - _SAMPLE_BYTES, 0) * sample // (_SAMPLES - 1))
            digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()
