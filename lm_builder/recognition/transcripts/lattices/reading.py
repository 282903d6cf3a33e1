"""Reading lattices from a file, a folder or memory, and the `words.txt` that names their labels."""

import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from unicodedata import normalize

from corpora.reading.in_memory import PathOrLines, Source, as_source
from corpora.reading.lines import read_blocks, read_lines, split_tokens
from corpora.reading.transcripts.utterance import Origin
from corpora.support.errors import InputError
from corpora.support.files import COMPRESSED_SUFFIXES, open_input
from corpora.support.memory.spool import Spool
from lm_builder.recognition.transcripts.lattices.kaldi import parse_kaldi
from lm_builder.recognition.transcripts.lattices.lattice import (
    END,
    NOTHING,
    Lattice,
    Lattices,
    new_labels,
)
from lm_builder.recognition.transcripts.lattices.slf import parse_slf

SymbolSource = PathOrLines | Mapping[str, int]
"""A `words.txt`, its lines, or the number of each symbol."""

FRAME_SHIFT = 0.01
_IN_FOLDER = re.compile(r"lat\.[0-9]+(\.txt)?|[^.].*\.(lat|slf|htk)", re.IGNORECASE).fullmatch
_IS_SLF = re.compile(r"(?:\s*+#.*\n)*+\s*+[A-Za-z]++[ \t]*+=").match
_IS_BINARY = re.compile(rb"\S+ (\0B)?\xd6\xfd\xb2\x7e").match


def read_lattices(
    source: PathOrLines, words: SymbolSource | None = None, frame_shift: float = FRAME_SHIFT
) -> Lattices:
    """Read Kaldi text lattices or HTK SLF, which are told apart by their first line."""
    if not 0 < frame_shift <= 1:
        raise InputError(f"the frame shift is {frame_shift}; give seconds, such as 0.01 or 0.03")
    origin = as_source(source, "the lattices in memory")
    numbers, labels = {} if words is None else _read_symbols(words), new_labels()
    names = {str(number): symbol for symbol, number in numbers.items()}
    kaldi_tokens = set()

    @cache
    def label_of(symbol: str) -> int:
        return labels[normalize("NFC", symbol)]

    @cache
    def kaldi_label_of(token: str) -> int:
        if not token or (token == "0" and token not in numbers) or names.get(token) == "<eps>":
            return NOTHING if token else END
        kaldi_tokens.add(token)
        if numbers and token not in names and token not in numbers:
            raise InputError(
                f"the label {token!r:.40} is not in the word list; give the "
                "words.txt of the graph that made these lattices",
                origin,
            )
        return label_of(names.get(token, token))

    places: dict[str, int] = {}

    def parsed() -> Iterator[Lattice]:
        for path, name, blocks in _texts(origin):
            for lattice in _parse(blocks, path, name, label_of, kaldi_label_of, frame_shift):
                if lattice.name in places:
                    raise InputError(
                        f"two lattices have the id {lattice.name!r:.60}; give each its own", path
                    )
                places[lattice.name] = len(places)
                yield lattice
            if not numbers and kaldi_tokens and all(map(str.isdecimal, kaldi_tokens)):
                raise InputError("the labels are numbers; name them with --words words.txt", path)

    lattices = Spool[Lattice](map(pickle.dumps, parsed()))
    if not lattices:
        raise InputError("holds no lattices; give Kaldi text lattices or HTK SLF", origin)
    numbers = {normalize("NFC", symbol): number for symbol, number in numbers.items()}
    return Lattices(lattices, places, list(labels), numbers, origin)


def _parse(
    blocks: Iterator[str],
    origin: Origin,
    name: str,
    label_of: Callable[[str], int],
    kaldi_label_of: Callable[[str], int],
    frame_shift: float,
) -> Iterator[Lattice]:
    top = ""
    while (block := next(blocks, "")) and not re.search(r"(?m)^[^#\s]", top := top + block):
        continue
    blocks = chain([top] if top else [], blocks)
    if _IS_SLF(top):
        return parse_slf(blocks, label_of, name, origin)
    return parse_kaldi(blocks, kaldi_label_of, frame_shift, origin)


def _texts(origin: Source) -> Iterator[tuple[Origin, str, Iterator[str]]]:
    """Each file's path, the id that its name gives, and its text in blocks."""
    if not isinstance(origin, Path):
        yield origin, "1", (block.text for block in read_blocks(origin))
        return
    paths = [origin]
    if origin.is_dir():
        paths = sorted(path for path in origin.iterdir() if _IN_FOLDER(_unpacked(path).name))
        if not paths:
            raise InputError("holds no files named *.lat, *.slf, *.htk or lat.NUMBER", origin)
    for path in paths:
        if path.is_file():
            with open_input(path) as stream:
                start = stream.read(1000)
            if _IS_BINARY(start):
                raise InputError(
                    "these lattices are binary; turn them into text with Kaldi's "
                    "`lattice-copy 'ark:gunzip -c lat.*.gz|' ark,t:lattices.txt`",
                    path,
                )
        yield path, _unpacked(path).stem, (block.text for block in read_blocks(path))


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path


def _read_symbols(words: SymbolSource) -> dict[str, int]:
    if isinstance(words, Mapping):
        words = [f"{symbol} {number}" for symbol, number in words.items()]
    path, numbers, used = as_source(words, "the words in memory"), dict[str, int](), set()
    for line, text in read_lines(path):
        if not (fields := split_tokens(text)):
            continue
        if len(fields) != 2 or not re.fullmatch(r"[0-9]{1,10}", fields[1]):
            raise InputError(f"expected a word and its number, not {text!r:.60}", path, line)
        if fields[0] in numbers or int(fields[1]) in used:
            raise InputError(f"the word or the number in {text!r:.60} is listed twice", path, line)
        numbers[fields[0]] = int(fields[1])
        used.add(int(fields[1]))
    if not numbers:
        raise InputError("is empty; give the words.txt of the graph that made the lattices", path)
    return numbers
