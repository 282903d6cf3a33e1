"""Reading compressed files, and writing files and folders whole or not at all."""

import bz2
import gzip
import hashlib
import importlib
import json
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, cast

from corpora.support.errors import InputError

STANDARD_STREAM = Path("-")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_unfinished: set[Path] = set()


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, or `-`, for reading bytes; decompress by extension."""
    damage = _zstd().ZstdError if path.suffix == ".zst" else lzma.LZMAError
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as raw:
            if path.suffix in COMPRESSED_SUFFIXES:
                with _compressed(raw, path.suffix, "rb") as stream:
                    yield stream
            else:
                yield raw
    except FileNotFoundError as error:
        raise InputError("no such file; check the path", error.filename) from error
    except (OSError, EOFError, damage, zlib.error) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(
            f"not a whole {path.suffix} file ({error}); fetch it again or correct its extension",
            path,
        ) from error


def _compressed(raw: IO[bytes], suffix: str, mode: str) -> IO[bytes]:
    if suffix == ".gz":
        # No name and no time in the header: equal content gives equal files.
        return cast(IO[bytes], gzip.GzipFile("", mode, 4, raw, mtime=0))
    if suffix == ".zst":
        return _zstandard(raw, mode)
    opener: Any = bz2.BZ2File if suffix == ".bz2" else lzma.LZMAFile
    return cast(IO[bytes], opener(raw, mode))


def _zstandard(raw: IO[bytes], mode: str) -> IO[bytes]:
    zstd = _zstd()
    # Large dumps are packed with `--long=31`.
    options = {zstd.DecompressionParameter.window_log_max: 31} if mode == "rb" else None
    return cast(IO[bytes], zstd.ZstdFile(raw, mode, options=options))


def _zstd() -> Any:
    package = "compression" if sys.version_info >= (3, 14) else "backports"
    return importlib.import_module(f"{package}.zstd")


@contextmanager
def unfinished(path: Path) -> Iterator[Path]:
    """Delete whatever is at `path` when the block ends, or when the program is stopped."""
    _unfinished.add(path)
    try:
        yield path
    finally:
        remove(path)
        _unfinished.discard(path)


@contextmanager
def claimed(folder: Path, lock: Path) -> Iterator[Path]:
    """An empty, `unfinished` folder. Another process that names the same lock waits for this."""
    from filelock import FileLock

    lock.parent.mkdir(parents=True, exist_ok=True)
    # The system frees the lock of a killed process, and the next holder clears what it left.
    with FileLock(lock), unfinished(folder):
        remove(folder)
        folder.mkdir()
        yield folder


def remove_unfinished() -> None:
    """Clean up for a program that must exit without unwinding."""
    for path in list(_unfinished):
        # Renamed first, so that the thread that still writes there can never publish it.
        with suppress(OSError):
            remove(path.rename(path.with_suffix(".stopped")))


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _temporary_sibling(path: Path) -> AbstractContextManager[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return unfinished(path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.partial"))


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` if the block succeeds."""
    if path.is_dir():
        raise InputError("this is a folder; name a file to write", path)
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device must not be replaced.
        return
    target = path.resolve()
    with _temporary_sibling(target) as temporary:
        yield temporary
        temporary.replace(target)


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, or `-`, for writing bytes atomically; compress by extension."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_path(path) as temporary, temporary.open("wb") as raw:
        if path.suffix in COMPRESSED_SUFFIXES:
            with _compressed(raw, path.suffix, "wb") as stream:
                yield stream
        else:
            yield raw


def check_replaceable(path: Path, signature: str) -> None:
    """Refuse a destination that holds anything but an earlier output with a `signature` file."""
    marks = (path / signature, path / _hidden(signature))
    if path.exists() and not (
        path.is_dir() and (any(map(Path.is_file, marks)) or not any(path.iterdir()))
    ):
        raise InputError(
            f"exists and has no {signature}, so it is not ours to replace; name a new folder", path
        )


def _hidden(signature: str) -> str:
    return f".{signature}.replacing"


@contextmanager
def atomic_folder(path: Path, signature: str) -> Iterator[Path]:
    """Yield a temporary folder whose entries appear in `path` if the block succeeds.

    An earlier output, known by its `signature` file, is overwritten file by file, so
    files that the user has put beside it stay.
    """
    check_replaceable(path, signature)
    target = path.resolve()
    with _temporary_sibling(target) as temporary:
        temporary.mkdir()
        yield temporary
        if not target.exists():
            temporary.rename(target)
            return
        # The signature goes first and returns last: a mixed folder never looks whole.
        # Under its hidden name, it lets the next call finish the work of one that was killed.
        hidden = target / _hidden(signature)
        if (target / signature).is_file():
            (target / signature).replace(hidden)
        hidden.touch()
        for name in sorted(files_in(temporary), key=lambda name: name == Path(signature)):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (temporary / name).replace(target / name)
        hidden.unlink()


def files_in(folder: Path) -> list[Path]:
    """Every file under a folder, relative to it."""
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def digest_of(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with open_output(path) as stream:
        stream.write(text.encode())


def write_json(path: Path, value: Any) -> None:
    """Write readable JSON atomically."""
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def read_json(path: Path) -> Any:
    """Read a JSON file."""
    with open_input(path) as stream:
        try:
            return json.load(stream)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON ({error}); restore the file", path) from error


def read_strings(path: Path) -> list[str]:
    """Read a JSON list of strings."""
    stored = read_json(path)
    if not (isinstance(stored, list) and all(isinstance(entry, str) for entry in stored)):
        raise InputError("is not a list of strings; restore the file", path)
    return stored
