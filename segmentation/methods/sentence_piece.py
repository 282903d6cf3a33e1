"""SentencePiece: trained here, or an acoustic model's own."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from corpora.reading.lines import split_tokens
from corpora.reserved import UNKNOWN
from corpora.support.cores.threads import thread_count
from corpora.support.errors import InputError
from corpora.support.files import open_input, read_json, write_json
from corpora.support.progress import log
from corpora.support.settings import InputFile, is_stored
from segmentation.graphemes import Graphemes
from segmentation.methods.sentencepiece_file import sentencepiece_file
from segmentation.methods.sentencepiece_training import (
    MOST_PIECES,
    PieceTrainer,
    candidates_for,
    pieces_of,
)
from segmentation.segmenter import Cuts, Segmenter, SegmenterSettings, TrainingWords
from segmentation.units.marking import WORD_START, Style, byte_of

_MODEL_FILE, _BYTES_FILE = "sentencepiece.model", "byte_fallback.json"
# SentencePiece reserves these two; a stand-in of the same length keeps the offsets right.
_STAND_INS = str.maketrans(WORD_START + "\u2585", "__")
# `normalizer_spec {add_dummy_prefix: true}`. In a protocol buffer, a later field wins.
_ADD_DUMMY_PREFIX = b"\x1a\x02\x18\x01"
_MAX_SHARE_IN_WRONG_CASE = 0.5
_SHARED_PIECES = 1 << 16


class SentencePieceSegmenter(Segmenter):
    """Cuts where a SentencePiece model does."""

    def __init__(self, path: Path, model: bytes | None = None):
        import sentencepiece

        if model is None:
            with open_input(path) as stream:
                model = stream.read()
        self._model = model
        self.processor = sentencepiece.SentencePieceProcessor()
        try:
            self.processor.LoadFromSerializedProto(model)
            self.processor.encode("a", out_type=str)
        except (RuntimeError, ValueError, OSError) as error:
            raise InputError("not a SentencePiece model; give the .model file", path) from error

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return [_cuts_of(pieces) for pieces in self._encode([_plain(word) for word in words])]

    def save(self, folder: Path) -> None:
        (folder / _MODEL_FILE).write_bytes(self._model)

    def _encode(self, words: Sequence[str]) -> list[list[str]]:
        pieces: list[list[str]] = self.processor.encode(
            list(words), out_type=str, num_threads=thread_count()
        )
        return pieces


class BroughtModel(SentencePieceSegmenter):
    """A model that the user brought. It cuts each word as it would inside a sentence."""

    def __init__(self, path: Path):
        super().__init__(path)
        self.processor.LoadFromSerializedProto(self._model + _ADD_DUMMY_PREFIX)

    @property
    def marks_word_ends(self) -> bool:
        """Whether it was trained with `treat_whitespace_as_suffix`."""
        return "".join(self._encode(["a"])[0]).endswith(WORD_START)

    def pieces(self) -> list[str]:
        """Every piece that can be a unit: not `<unk>`, a control symbol or white space."""
        model = self.processor
        pieces = (
            model.id_to_piece(piece)
            for piece in range(len(model))
            if not (model.is_control(piece) or model.is_unknown(piece))
        )
        return [piece for piece in pieces if split_tokens(piece) == [piece]]

    def check(self, counts: Mapping[str, int], path: Path) -> None:
        """Refuse a model that has another letter case than the text."""
        letters = {letter for piece in self.pieces() if piece[0] != "<" for letter in piece}
        in_wrong_case = [
            word
            for word in counts
            if any(letter not in letters and letter.swapcase() in letters for letter in word)
        ]
        has_lower, has_upper = any(map(str.islower, letters)), any(map(str.isupper, letters))
        share = sum(counts[word] for word in in_wrong_case) / max(sum(counts.values()), 1)
        if in_wrong_case and (has_lower != has_upper or share > _MAX_SHARE_IN_WRONG_CASE):
            raise InputError(
                f"letter case differs: the pieces are in {'lower' if has_lower else 'upper'} "
                f"case, but the text has {in_wrong_case[0]!r}. Convert the text to that case; "
                "for upper case, also set `normalize: {lowercase: false}` under `corpus`",
                path,
            )


class AcousticPieces(BroughtModel):
    """A brought model that marks word starts, so that its pieces are exactly the units."""

    def __init__(self, path: Path, spells_with_bytes: bool = True):
        super().__init__(path)
        self._known = set(self.pieces())
        self._spells_with_bytes = spells_with_bytes

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        """A word that the pieces do not spell letter for letter stays whole."""
        return [
            _cuts_of(pieces) if self._spells("".join(pieces), word, pieces) else ()
            for word, pieces in zip(words, self._encode(words), strict=True)
        ]

    def uncut_units(self, word: str, with_bytes: bool) -> str | None:
        """For a word with no cuts that is no piece: its byte-fallback pieces, or else `<unk>`."""
        if WORD_START + word in self._known:
            return None
        pieces = self.processor.encode(word, out_type=str)
        spelled = b"".join(byte_of(piece) or piece.encode() for piece in pieces)
        can_spell = self._spells(spelled.decode(errors="replace"), word, pieces)
        return " ".join(pieces) if can_spell and with_bytes and self._spells_with_bytes else UNKNOWN

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_json(folder / _BYTES_FILE, self._spells_with_bytes)

    def _spells(self, spelled: str, word: str, pieces: list[str]) -> bool:
        is_exact = spelled == WORD_START + word and WORD_START not in word
        return is_exact and self._known.issuperset(pieces)


class SuffixPieces(BroughtModel):
    """A brought model that marks word ends. No marking does, so only its cuts are used."""

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return [
            tuple(cut for cut in accumulate(map(len, pieces)) if cut < len(word))
            if "".join(pieces) == word + WORD_START
            else ()
            for word, pieces in zip(words, self._encode(words), strict=True)
        ]


def _open_brought(path: Path, spells_with_bytes: bool = True) -> BroughtModel:
    model = AcousticPieces(path, spells_with_bytes)
    return SuffixPieces(path) if model.marks_word_ends else model


def _plain(word: str) -> str:
    return word if word.isalpha() else word.translate(_STAND_INS)


def _cuts_of(pieces: list[str]) -> Cuts:
    return tuple(accumulate(map(len, pieces), initial=-len(WORD_START)))[1:-1]


class SentencePieceSettings(SegmenterSettings):
    """SentencePiece, with no normalisation of its own."""

    algorithm_version: ClassVar[int] = 4
    type: Literal["sentencepiece"] = "sentencepiece"
    model: Literal["unigram", "bpe"] = "unigram"
    """The algorithm."""
    vocab_size: int = Field(4000, gt=0, le=MOST_PIECES)
    """The most pieces. A small text gives fewer; every character is always a piece."""
    path: InputFile | None = None
    """An acoustic model's own `.model`, used as it is."""

    @model_validator(mode="after")
    def _trained_or_brought(self, info: ValidationInfo) -> Self:
        if self.path and self.model_fields_set & {"model", "vocab_size"} and not is_stored(info):
            raise ValueError("`path` names a finished model; leave out `model` and `vocab_size`")
        return self

    @property
    def default_style(self) -> Style:
        return "sentencepiece" if self.path else "left"

    def starts_from(self) -> SegmenterSettings | None:
        if self.path:
            return None
        needed = self.vocab_size if self.model == "bpe" else candidates_for(self.vocab_size)
        size = min(max(1 << (needed - 1).bit_length(), _SHARED_PIECES), MOST_PIECES)
        return self.model_copy(update={"model": "bpe", "vocab_size": size})

    def train(self, words: TrainingWords) -> Segmenter:
        if self.path:
            brought = _open_brought(self.path)
            brought.check(words.counts, self.path)
            return brought
        start = words.start
        merged = pieces_of(start.processor) if isinstance(start, SentencePieceSegmenter) else None
        plain = list(map(_plain, words.counts))
        trainer = PieceTrainer(plain, list(words.counts.values()), words.seed, merged)
        least = len(trainer.alphabet) + len([WORD_START, UNKNOWN])
        if self.vocab_size < least:
            log.warning(f"vocab_size {self.vocab_size} cannot hold the alphabet; using {least}.")
        is_bpe = self.model == "bpe"
        pieces = (trainer.bpe if is_bpe else trainer.unigram)(max(self.vocab_size, least))
        model = sentencepiece_file([(UNKNOWN, None), *pieces], is_bpe)
        return SentencePieceSegmenter(Path(_MODEL_FILE), model)

    def load(self, folder: Path, graphemes: Graphemes) -> Segmenter:
        if not self.path:
            return SentencePieceSegmenter(folder / _MODEL_FILE)
        # Format version 1 has no such file, and its models never saw a byte piece.
        with_bytes = (folder / _BYTES_FILE).is_file() and read_json(folder / _BYTES_FILE) is True
        return _open_brought(folder / _MODEL_FILE, with_bytes)
