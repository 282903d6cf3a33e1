"""Hashes of settings, of the files that they name, and of the libraries that do the work."""

import dataclasses
import hashlib
import json
import unicodedata
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from corpora.support.errors import InputError
from corpora.support.files import digest_of

_LIBRARIES = (
    "lm-builder", "morfessor", "numba", "numpy", "python-crfsuite", "regex", "sentencepiece",
    "torch",
)  # fmt: skip


def fingerprint(value: Any) -> str:
    """A hash that changes with any setting, any named file's content, or any library."""
    versions = [*library_versions(*_LIBRARIES), unicodedata.unidata_version]
    described = json.dumps([versions, _describe(value)], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:20]


def _describe(value: Any) -> Any:
    if isinstance(value, Path):
        return _describe_path(value)
    if isinstance(value, BaseModel):
        return [getattr(value, "algorithm_version", 0), _describe(dict(value))]
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: _describe(getattr(value, field.name)) for field in fields}
    if isinstance(value, dict):
        return {str(key): _describe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    return sorted(value) if isinstance(value, set | frozenset) else value


def _describe_path(path: Path) -> Any:
    if path.is_dir():
        return [path.name, [_describe_path(entry) for entry in sorted(path.iterdir())]]
    if not path.is_file():
        raise InputError("not a regular file; a run reads its inputs twice, so save it first", path)
    return [path.name, digest_of(path)]


@cache
def library_versions(*names: str) -> list[str | None]:
    """The installed version of each distribution, if it is there."""
    return [next((found.version for found in distributions(name=name)), None) for name in names]
