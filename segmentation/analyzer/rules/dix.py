"""Reading Apertium's lttoolbox dictionaries."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from corpora.support.errors import InputError
from corpora.support.settings import nearest

MAX_PARADIGM_DEPTH = 50
_MARKS = {"b": " ", "j": "+", "a": "~", "m": "\0"}
"""What the empty elements spell. NUL stands for a boundary until the entry is split at it."""
_SPELLING = {"s", *_MARKS}
_CHILDREN = {
    "": {"dictionary"},
    "dictionary": {"alphabet", "sdefs", "pardefs", "section"},
    "sdefs": {"sdef"},
    "pardefs": {"pardef"},
    "pardef": {"e"},
    "section": {"e"},
    "e": {"i", "ig", "p", "par", "re"},
    "p": {"l", "r"},
    **dict.fromkeys(("i", "ig", "l", "r"), _SPELLING | {"g"}),
    "g": _SPELLING,
}


class Pair(NamedTuple):
    """Consecutive `<i>` and `<p>` elements, up to any `<m/>`."""

    surface: str
    lexical: str
    marked: bool = False
    """Whether it follows an `<m/>`."""
    weight: float = 0.0
    analyzes: bool = True
    generates: bool = True


@dataclass(frozen=True)
class Pattern:
    """A `<re>` element."""

    text: str
    line: int


Entry = tuple[Pair | Pattern | str, ...]
"""The parts of an `<e>`; a string names a paradigm."""


@dataclass
class Dictionary:
    """The paradigms of a `.dix`, and the entries of all its sections."""

    path: Path
    paradigms: dict[str, list[Entry]] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    marks_cuts: bool = False
    """Whether `<m/>` gives the cuts. Otherwise they lie where paradigms begin and end."""


def parse_dix(text: str, path: Path) -> Dictionary:
    """Read a dictionary as `lt-comp` does when no variant or alternative is chosen."""
    return _Reader(path).read(text)


class _Reader:
    def __init__(self, path: Path):
        self._dictionary = Dictionary(path)
        self._parser = expat.ParserCreate()
        self._open: list[tuple[str, dict[str, str]]] = [("", {})]
        self._symbols: set[str] = set()
        self._depths: dict[str, int] = {}
        self._paradigm: str | None = None
        self._parts: list[Pair | Pattern | str] = []
        self._text = ""
        self._sides: list[tuple[str, str]] = []

    def read(self, text: str) -> Dictionary:
        parser = self._parser
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = self._entity
        declared = text.lstrip()  # XML allows no blank line before its declaration.
        self._skipped_lines = text.count("\n", 0, len(text) - len(declared))
        try:
            parser.Parse(declared, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise self._error(f"not well-formed XML ({cause}); correct this line") from error
        if not self._dictionary.entries:
            raise self._error("no <section> holds an entry; add one such as <e><i>cat</i></e>")
        return self._dictionary

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._skipped_lines

    def _error(self, message: str) -> InputError:
        return InputError(message, self._dictionary.path, self._line)

    def _entity(self, *declaration: object) -> None:
        raise self._error("entity declarations are not read; write their text out")

    def _start(self, element: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1][0]
        if element not in _CHILDREN.get(parent, ()):
            allowed = " ".join(f"<{name}>" for name in sorted(_CHILDREN.get(parent, ())))
            place = f"inside <{parent}>" if parent else "at the top of a .dix"
            raise self._error(f"<{element}> cannot stand {place}; use {allowed or 'text'}")
        self._open.append((element, attributes))
        name = attributes.get("n", "")
        if element in ("s", "sdef", "par", "pardef") and not name:
            raise self._error(f'<{element}> has no name; add n="..."')
        if element == "s":
            if name not in self._symbols:
                raise self._error(f'the tag {name} is not defined; add <sdef n="{name}"/>')
            self._text += f"<{name}>"
        elif element == "par":
            self._refer_to(name)
        elif element == "sdef":
            self._symbols.add(name)
        elif element == "pardef":
            self._paradigm = name
            self._dictionary.paradigms.setdefault(name, [])
            self._depths.setdefault(name, 1)
        elif element == "g":
            self._text += "#"
        else:
            self._text += _MARKS.get(element, "")

    def _refer_to(self, name: str) -> None:
        if name == self._paradigm:
            raise self._error(f"the paradigm {name} refers to itself; use <re> for repetition")
        if name not in self._depths:
            remedy = nearest(name, self._depths) if self._depths else "define it in <pardefs>"
            raise self._error(f"the paradigm {name} is not defined above this line; {remedy:.300}")
        if self._paradigm:
            depth = max(self._depths[self._paradigm], self._depths[name] + 1)
            if depth > MAX_PARADIGM_DEPTH:
                raise self._error(f"paradigms nest more than {MAX_PARADIGM_DEPTH} deep; join some")
            self._depths[self._paradigm] = depth
        self._parts.append(name)

    def _characters(self, text: str) -> None:
        element = self._open[-1][0]
        if element in ("i", "ig", "l", "r", "g", "re"):
            self._text += text
        elif element != "alphabet" and text.strip():
            raise self._error(f"text cannot stand in <{element}>; put {text.strip():.40} in <i>")

    def _end(self, element: str) -> None:
        attributes = self._open.pop()[1]
        if element in ("i", "ig", "l", "r", "re"):
            text, self._text = self._text, ""
            if element == "re":
                self._parts.append(Pattern(text, self._line))
            elif element in ("l", "r"):
                self._sides.append((element, text))
            else:
                self._add_pair(text, "#" + text if element == "ig" else text)
        elif element == "p":
            sides, self._sides = self._sides, []
            if [side for side, _ in sides] != ["l", "r"]:
                raise self._error("<p> needs one <l> and then one <r>; add what is missing")
            self._add_pair(sides[0][1], sides[1][1])
        elif element == "e":
            self._add_entry(attributes)
            self._parts = []
        elif element == "pardef":
            self._paradigm = None

    def _add_pair(self, surface: str, lexical: str) -> None:
        first, *later = surface.split(_MARKS["m"])
        lexical = lexical.replace(_MARKS["m"], "")
        if self._parts and isinstance(before := self._parts[-1], Pair):
            self._parts[-1] = Pair(before.surface + first, before.lexical + lexical, before.marked)
        elif first or not later:
            self._parts.append(Pair(first, lexical))
        else:
            self._parts.append(Pair(later.pop(0), lexical, marked=True))
        self._parts += [Pair(morph, "", marked=True) for morph in later]
        self._dictionary.marks_cuts |= _MARKS["m"] in surface

    def _add_entry(self, attributes: dict[str, str]) -> None:
        restriction = attributes.get("r", "")
        if restriction not in ("", "LR", "RL"):
            raise self._error(f'r="{restriction:.40}" is no direction; use LR or RL')
        if attributes.get("i") == "yes" or attributes.get("alt"):
            return
        analyzes = restriction != "RL" and not attributes.get("vr")
        generates = restriction != "LR" and not attributes.get("vl")
        parts = self._parts
        head = Pair("", "", False, self._weight(attributes.get("w", "0")), analyzes, generates)
        if parts and isinstance(parts[0], Pair):
            parts[0] = Pair(*parts[0][:3], *head[3:])
        elif head != Pair("", ""):
            parts.insert(0, head)
        paradigms, entries = self._dictionary.paradigms, self._dictionary.entries
        (paradigms[self._paradigm] if self._paradigm else entries).append(tuple(parts))

    def _weight(self, text: str) -> float:
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not math.isfinite(weight):
            raise self._error(f'w="{text:.40}" is no weight; write a number such as 1.5')
        return weight
