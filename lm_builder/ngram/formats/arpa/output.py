"""Writing a large file whose blocks are made, and compressed, in several threads."""

import struct
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from corpora.support.cores.parallel import ordered_map
from corpora.support.errors import InputError
from corpora.support.files import atomic_path, open_output

Job = Callable[[], bytes | memoryview]

# Deflate, no name, no time, fastest setting, unknown system: equal content gives equal files.
_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x04\xff"


def write_blocks(path: Path, jobs: Iterable[Job]) -> None:
    """Write what each job returns, in order: all or nothing, compressed by extension."""
    try:
        if path.suffix == ".gz":
            _write_gzip(path, jobs)
            return
        with open_output(path) as stream:
            for block in ordered_map(lambda job: job(), jobs):
                stream.write(block)
    except OSError as error:
        if error.filename or isinstance(error, BrokenPipeError):
            raise
        raise InputError(
            f"cannot be written ({error.strerror}); make room there or name another disk", path
        ) from error


def _write_gzip(path: Path, jobs: Iterable[Job]) -> None:
    """One gzip member, of blocks that are deflated apart and each end on a whole byte."""
    checksum = size = 0
    with atomic_path(path) as temporary, temporary.open("wb") as stream:
        stream.write(_GZIP_HEADER)
        for block, deflated in ordered_map(_deflate, jobs):
            checksum, size = zlib.crc32(block, checksum), size + len(block)
            stream.write(deflated)
        stream.write(zlib.compress(b"", wbits=-zlib.MAX_WBITS))
        stream.write(struct.pack("<II", checksum, size % 2**32))


def _deflate(job: Job) -> tuple[bytes | memoryview, bytes]:
    block, compressor = job(), zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
    return block, compressor.compress(block) + compressor.flush(zlib.Z_SYNC_FLUSH)
