"""Reading compiled transducers in AT&T text, as foma, HFST and `lt-print` write it."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

from corpora.support.errors import InputError
from segmentation.analyzer.rules.arcs import FINAL, START, Arc
from segmentation.analyzer.rules.flags import parse_flag
from segmentation.analyzer.rules.transducer import OTHER, Transducer

Side = Literal["input", "output"]
_SPECIAL = {
    "@0@": "", "@_EPSILON_SYMBOL_@": "", "<eps>": "", "@_SPACE_@": " ", "@_TAB_@": "\t",
    "@_COLON_@": ":", "@_IDENTITY_SYMBOL_@": OTHER,
}  # fmt: skip
_UNKNOWN = "@_UNKNOWN_SYMBOL_@"
_TAG = re.compile(r"<([^<>]+)>|\[([^<>]+)\]|\+([^<>]+)|([^<>]+)\+")


class _Row(NamedTuple):
    source: int
    target: int
    input: str
    output: str
    weight: float


def parse_att(text: str, path: Path, boundary: str, surface: Side | None) -> Transducer:
    """Read the union of a file's transducers. Unless stated, the side with tags is lexical."""
    rules = Transducer(path)
    rows = _read_rows(text, rules)
    inputs, outputs = {row.input for row in rows}, {row.output for row in rows}
    spelled = {symbol: _spelling(symbol) for symbol in inputs | outputs}
    if "@0@" not in spelled:
        spelled["ε"] = ""  # The spelling of lt-print; beside @0@ it is a Greek letter.
    spelled[boundary] = ""
    lexical = {symbol: _as_tag(spelling) for symbol, spelling in spelled.items()}
    if OTHER in spelled.values():
        rules.set_alphabet([boundary, *spelled.values(), *lexical.values()])
    flags = {symbol: parse_flag(symbol) for symbol in spelled}
    surface = surface or _surface_side(inputs, outputs, spelled, path)
    for source, target, first, second, weight in rows:
        below, above = (first, second) if surface == "input" else (second, first)
        flag = flags[above] or flags[below]
        if flag and (spelled[below] or spelled[above]):
            middle = rules.new_state()  # A search tests flags only on arcs that spell nothing.
            rules.add(source, Arc("", "", middle, flag=flag))
            source, flag = middle, None
        cut = boundary in (first, second)
        rules.add(source, Arc(spelled[below], lexical[above], target, cut, weight, flag))
    return rules


def _read_rows(text: str, rules: Transducer) -> list[_Row]:
    """The arcs, with empty ones from `START` to each first state and from final ones to `FINAL`."""
    rows: list[_Row] = []
    states: dict[str, int] = defaultdict(rules.new_state)
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() == "--":
            states.clear()
        elif line.strip():
            cells = _cells(line)
            is_arc = len(cells) > 2
            weight = _weight(cells[4:] if is_arc else cells[1:])
            names = cells[: 1 + is_arc]
            if weight is None or len(cells) == 3 or not all(map(str.isdecimal, names)):
                raise InputError(
                    "expected source, target, input, output and an optional weight, or a final "
                    "state, parted by tabs; write the file with foma's `write att`, "
                    "hfst-fst2txt or lt-print",
                    rules.path,
                    number,
                )
            if _UNKNOWN in cells:
                raise InputError(
                    f"{_UNKNOWN} is not read; compose the rules with a lexicon", rules.path, number
                )
            if not states:
                rows.append(_Row(START, states[names[0]], "", "", 0.0))
            source, target = states[names[0]], states[names[1]] if is_arc else FINAL
            first, second = cells[2:4] or ("", "")
            if weight < math.inf:
                rows.append(_Row(source, target, first, second, weight))
    if not any(row.target == FINAL for row in rows):
        raise InputError("has no final state, so it is empty or cut short; export it", rules.path)
    return rows


def _cells(line: str) -> list[str]:
    """Between tabs, a space alone is a symbol; around anything else it is padding."""
    if line.count("\t") < 3:
        return line.split()
    return [cell.strip(" ") or cell[:1] for cell in line.rstrip("\t").split("\t")]


def _weight(cells: list[str]) -> float | None:
    try:
        weight = float("\t".join(cells).strip() or 0)
    except ValueError:
        return None
    return weight if weight > -math.inf else None


def _spelling(symbol: str) -> str:
    return "" if parse_flag(symbol) else _SPECIAL.get(symbol, symbol)


def _as_tag(symbol: str) -> str:
    """`+Pl`, `Pl+` and `[Pl]` all become `<Pl>`."""
    match = _TAG.fullmatch(symbol)
    return f"<{match[match.lastindex or 0]}>" if match else symbol


def _surface_side(inputs: set[str], outputs: set[str], spelled: dict[str, str], path: Path) -> Side:
    above, below = (
        sum(bool(_TAG.fullmatch(spelled[s])) for s in side) for side in (inputs, outputs)
    )
    if above == below:
        raise InputError(
            "no side has more tags (such as +Pl or <pl>) than the other; set `surface` to input "
            "or output, whichever spells the words",
            path,
        )
    return "output" if above > below else "input"
