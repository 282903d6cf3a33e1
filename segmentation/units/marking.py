"""Marking morphs so that words can be rebuilt from them, and rebuilding the words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, get_args
from urllib.parse import unquote

from corpora.reading.lines import split_tokens
from corpora.reserved import RESERVED, UNKNOWN
from corpora.support.errors import InputError

Style = Literal["left", "right", "both", "tag", "sentencepiece"]
STYLES: tuple[Style, ...] = get_args(Style)
WORD_TAG = "<w>"
WORD_START = "▁"
_UNKNOWN_SPELLINGS = (UNKNOWN, UNKNOWN.upper())
_ALONE = frozenset((*RESERVED, *_UNKNOWN_SPELLINGS))
_SPECIAL_SYMBOL = re.compile(r"</?s>|<unk>|<UNK>|<w>|<eps>|#[0-9]+")
_is_event = re.compile(r"<[\w-]{2,}>|\[[\w-]{2,}\]|!SIL").fullmatch
_byte_piece = re.compile(r"<0x([0-9A-F]{2})>").fullmatch
_BYTE_PIECES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")


def joint(ends_word: bool | None, starts_word: bool | None) -> tuple[bool, bool]:
    """The join rule, from what a unit says of its end and the next one of its start.

    Tells whether a word ends between them, and whether they contradict each other. They join if
    either says so, or if neither says anything.
    """
    parts, joins = bool(ends_word or starts_word), ends_word is False or starts_word is False
    return parts and not joins, parts and joins


def byte_of(piece: str) -> bytes | None:
    """The byte that a SentencePiece fallback piece such as `<0xC5>` stands for."""
    found = _byte_piece(piece)
    return bytes.fromhex(found[1]) if found else None


class Unit(NamedTuple):
    """What a marked unit spells and says. `None`: the marking does not say."""

    text: str
    starts_word: bool | None
    ends_word: bool | None


class Rejoined(NamedTuple):
    """The words of a unit sequence."""

    words: list[str]
    spans: list[tuple[int, int]]
    """The units of each word, as a slice."""
    faults: int
    """Markers that dangle or contradict their neighbour."""


@dataclass(frozen=True)
class Marking:
    """One of the five styles. `marker` is used by `left`, `right` and `both`."""

    style: Style = "left"
    marker: str = "+"

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise InputError(f"unknown marking {self.style!r}; choose from {', '.join(STYLES)}")
        if not re.fullmatch(r"(?!#$)(?:_|[^\w\s%<>/]){1,8}", self.marker):
            raise InputError(
                f"the marker {self.marker!r} could be mistaken for text; use up to 8 symbols "
                "other than % < > / or a lone #, such as + or @@"
            )

    def escape(self, morph: str) -> str:
        """Percent-encode what could be mistaken for a marker or a special symbol."""
        if morph.isalpha():
            return morph
        morph = morph.translate(self._escapes)
        return _percent(morph[0]) + morph[1:] if _SPECIAL_SYMBOL.fullmatch(morph) else morph

    def unescape(self, text: str) -> str:
        """Decode the codes that `escape` makes, and no others."""
        return self._codes.sub(lambda code: unquote(code[0]), text) if "%" in text else text

    def unit(self, morph: str, first: bool, last: bool) -> str:
        """Mark a morph that is, or is not, the first and the last of its word."""
        text = self.escape(morph)
        if self.style == "sentencepiece":
            return WORD_START + text if first else text
        if not first and self.style in ("left", "both"):
            text = self.marker + text
        if not last and self.style in ("right", "both"):
            text += self.marker
        return text

    def mark(self, morphs: Sequence[str]) -> list[str]:
        """The units of one word, without `<w>`. An empty first morph is a lone `▁`."""
        if self.style != "sentencepiece" and not morphs[0]:
            morphs = morphs[1:]
        last = len(morphs) - 1
        return [self.unit(morph, place == 0, place == last) for place, morph in enumerate(morphs)]

    def sentence(self, words: Sequence[Sequence[str]]) -> list[str]:
        """The units of a sentence from those of its words; `tag` puts `<w>` around each."""
        if self.style != "tag" or not words:
            return [unit for word in words for unit in word]
        return [WORD_TAG, *(unit for word in words for unit in (*word, WORD_TAG))]

    def stands_alone(self, unit: str) -> bool:
        """Whether a unit is a special symbol, which joins no neighbour."""
        return unit in _ALONE or (self.style == "tag" and unit == WORD_TAG)

    def parse(self, unit: str) -> Unit:
        """Read a unit. `<unk>` is a whole word; `<w>` spells nothing and parts words."""
        if unit in _UNKNOWN_SPELLINGS:
            return Unit(unit, True, True)
        if self.stands_alone(unit):
            return Unit("", True, True)
        starts = ends = None
        if self.style == "sentencepiece":
            starts, unit = unit.startswith(WORD_START), unit.removeprefix(WORD_START)
        if self.style in ("left", "both"):
            starts, unit = not unit.startswith(self.marker), unit.removeprefix(self.marker)
        if self.style in ("right", "both"):
            ends, unit = not unit.endswith(self.marker), unit.removesuffix(self.marker)
        return Unit(self.unescape(unit), starts, ends)

    def rejoin_units(self, units: Sequence[str], recognized: bool = False) -> Rejoined:
        """Rebuild words. Two units join if either says so; a marker with no partner is dropped.

        In what a recognizer wrote, events such as `<sil>` and `[noise]` join no neighbour, and
        byte pieces such as `<0xC5>` stand for their bytes.
        """
        words: list[str] = []
        spans: list[tuple[int, int]] = []
        faults = 0
        previous_ends: bool | None = True
        previous_alone = True
        for place, unit in enumerate(units):
            (text, starts, ends), alone = self._read(unit)
            if recognized and not alone and _is_event(unit) and not byte_of(unit):
                text, starts, ends, alone = unit, True, True, True
            parts, contradicts = joint(previous_ends, starts)
            faults += contradicts
            if alone or previous_alone or parts:
                words.append(text)
                spans.append((place, place + 1))
            else:
                words[-1] += text
                spans[-1] = (spans[-1][0], place + 1)
            previous_ends, previous_alone = ends, alone
        faults += previous_ends is False
        if recognized:
            words = [_BYTE_PIECES.sub(_decode_pieces, word) for word in words]
        spans = [span for span, word in zip(spans, words, strict=True) if word]
        return Rejoined([word for word in words if word], spans, faults)

    def rejoin(self, line: str) -> str:
        """The words of a line of units."""
        return self.rejoin_plain(line) or " ".join(self.rejoin_units(split_tokens(line)).words)

    def rejoin_plain(self, line: str) -> str | None:
        """The same, many times as fast, if the line has no fault, escape or special symbol."""
        is_plain, inner_joint = self._plain
        if not is_plain(line):
            return None
        joined = line.replace(inner_joint, "")
        if self.style in ("tag", "sentencepiece"):
            return joined.replace(WORD_TAG if self.style == "tag" else WORD_START, " ").strip(" ")
        return joined

    @cached_property
    def _plain(self) -> tuple[Callable[[str], object], str]:
        """What tells a plain line, and what stands between two morphs of a word in it."""
        mark = {"tag": "", "sentencepiece": WORD_START}.get(self.style, self.marker)
        joints = {"left": f" {mark}", "right": f"{mark} ", "both": f"{mark} {mark}"}
        inner_joint = joints.get(self.style, " ")
        morph = rf"[^ \t\r\n\v\f%<\[!{re.escape(mark)}]++"
        word = f"{morph}(?:{re.escape(inner_joint)}{morph})*+"
        line = {
            "tag": f"{WORD_TAG}(?: {word} {WORD_TAG})++",
            "sentencepiece": f"{mark}{word}(?: {mark}{word})*+",
        }.get(self.style, f"{word}(?: {word})*+")
        return re.compile(line).fullmatch, inner_joint

    @lru_cache(1 << 16)  # noqa: B019
    def _read(self, unit: str) -> tuple[Unit, bool]:
        return self.parse(unit), self.stands_alone(unit)

    @cached_property
    def _escapes(self) -> dict[int, str]:
        marker = {"tag": "", "sentencepiece": WORD_START}.get(self.style, self.marker)
        return {ord(character): _percent(character) for character in "%" + marker}

    @cached_property
    def _codes(self) -> re.Pattern[str]:
        return re.compile("|".join([*self._escapes.values(), _percent("<"), _percent("#")]))


def _percent(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())


def _decode_pieces(pieces: re.Match[str]) -> str:
    return bytes.fromhex(re.sub("<0x|>", "", pieces[0])).decode(errors="replace")
