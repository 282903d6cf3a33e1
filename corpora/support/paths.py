"""From the files, folders and globs that users name to a list of files."""

import glob
from collections.abc import Iterable
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM
from corpora.support.own_files import without_own_files

_DATA_SET_NOTES = ("README.md", "dataset_info.json", "dataset_infos.json")


def expand_paths(patterns: Iterable[str | Path], base: Path = Path()) -> list[Path]:
    """The files that each pattern names, relative to `base`: sorted, and each file once.

    A folder stands for all files below it. Folders and globs skip hidden names, and what
    lm-builder wrote.
    """
    files: dict[Path, Path] = {}
    for pattern in map(Path, patterns):
        found = [pattern] if pattern == STANDARD_STREAM else _files(base / pattern.expanduser())
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        root, found = path, _files_below(path)
        problem = "the folder holds no files of text; name a text file"
    elif path.exists():
        return [path]
    else:
        # What exists is taken literally, so `[` and `*` in real names need no escaping.
        root = next(parent for parent in path.parents if parent.is_dir())
        matches = _glob(root, str(path.relative_to(root)))
        found = [file for match in matches for file in _files_below(match)]
        problem = "no such file; check the path"
    if any(file.suffix == ".parquet" for file in found):
        found = [file for file in found if file.name not in _DATA_SET_NOTES]
    if not (found := without_own_files(found, root)):
        raise InputError(problem, path)
    return sorted(found)


def _files_below(path: Path) -> list[Path]:
    return [file for file in _glob(path, "**") if not file.is_dir()] if path.is_dir() else [path]


def _glob(root: Path, pattern: str) -> list[Path]:
    # Unlike Path.glob, this leaves hidden names out.
    return [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
