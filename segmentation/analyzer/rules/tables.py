"""Tables of forms, as a grammar or as gold analyses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError
from segmentation.analyzer.analysis import BOUNDARY, Analysis, inner_cuts, lemma_of, shared_length
from segmentation.analyzer.rules.arcs import FINAL, START, Arc
from segmentation.analyzer.rules.transducer import Transducer
from segmentation.segmenter import Cuts

_QUOTED = re.compile(r'^"([^"]*)"$')
_TAGS = re.compile(r"(?:<[^<>]+>)+")
_READING = re.compile(r"[^<>]+<[^<>]+>.*")
_FEATURES = re.compile(r"[A-Z][A-Z.]*(?:;[^;<>\s]+)*")
_UNDERLYING = re.compile(r"([^()<>]+)\((\w+)\)\^?\[([^\[\]<>]+)\]")


def parse_table(text: str, path: Source) -> list[Analysis]:
    """The rows of a table. The first row that fits a layout sets it for all."""
    analyses: list[Analysis] = []
    layout, rows = None, 0
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = [_QUOTED.sub(r"\1", cell.strip()) for cell in line.rstrip().split("\t")]
        rows += 1
        if layout is None:
            layout = next((name for name, read in _LAYOUTS.items() if any(read(cells))), None)
            if layout is None and rows == 1 and not set(cells).isdisjoint(_HEADINGS):
                continue
        found = list(_LAYOUTS[layout](cells)) if layout else []
        if not found:
            expected = layout or "; or ".join(_LAYOUTS)
            raise InputError(f"expected these columns, parted by tabs: {expected}", path, number)
        analyses += found
    if not analyses:
        raise InputError("is empty: it holds no forms; give a table with one on each line", path)
    return analyses


def compile_table(analyses: Iterable[Analysis], path: Path) -> Transducer:
    """Rules that know exactly these analyses. Stems with the same endings share them."""
    endings: dict[tuple[str, str], dict[tuple[tuple[str, ...], str], None]] = defaultdict(dict)
    for analysis in analyses:
        stem, *suffixes = analysis.morphs
        lemma = analysis.lemma
        endings[stem, lemma][tuple(suffixes), analysis.reading[len(lemma) :]] = None
    rules = Transducer(path)
    paradigms: dict[frozenset[tuple[tuple[str, ...], str]], int] = {}
    for (stem, lemma), paradigm in endings.items():
        key = frozenset(paradigm)
        if key not in paradigms:
            paradigms[key] = rules.new_state()
            for morphs, tags in paradigm:
                state = paradigms[key]
                for morph in morphs[:-1]:
                    middle = rules.new_state()
                    rules.add(state, Arc(morph, "", middle, cut=True))
                    state = middle
                rules.add(state, Arc("".join(morphs[-1:]), tags, FINAL, cut=True))
        rules.add(START, Arc(stem, lemma, paradigms[key]))
    return rules


def _cuts_of(form: str, morphs: list[str]) -> Cuts | None:
    if "".join(morphs) != form:
        return None
    return inner_cuts(accumulate(map(len, morphs)), form)


def _uncut(form: str, reading: str) -> Analysis:
    """Where a table gives no cut, the stem is what the form shares with its lemma."""
    shared = shared_length(form, lemma_of(reading))
    return Analysis(form, reading, (shared,) if 1 < shared < len(form) else ())


def _unimorph(cells: list[str]) -> Iterator[Analysis]:
    if len(cells) == 3 and all(cells) and _FEATURES.fullmatch(cells[2]):
        yield _uncut(cells[1], cells[0] + "".join(f"<{tag}>" for tag in cells[2].split(";")))


def _stem_and_suffix(cells: list[str]) -> Iterator[Analysis]:
    if len(cells) >= 3 and all(cells[:2]) and _TAGS.fullmatch(cells[2]):
        if len(cells) == 3:
            yield _uncut(cells[0], cells[1] + cells[2])
        elif (cuts := _cuts_of(cells[0], cells[3:5])) is not None:
            yield Analysis(cells[0], cells[1] + cells[2], cuts)


def _form_and_reading(cells: list[str]) -> Iterator[Analysis]:
    if 2 <= len(cells) <= 4 and cells[0] and _READING.fullmatch(cells[1]):
        if len(cells) == 2:
            yield _uncut(cells[0], cells[1])
        elif (cuts := _cuts_of(cells[0], cells[2].split(BOUNDARY))) is not None:
            yield Analysis(cells[0], cells[1], cuts)


def _underlying(cells: list[str]) -> Iterator[Analysis]:
    """`qaltagh(N)^[Rel.Sg]` is read as `qaltagh<N><Rel><Sg>`."""
    if not (3 <= len(cells) <= 4 and cells[1]):
        return
    cuts = _cuts_of(cells[1], cells[2].split(BOUNDARY))
    matches = list(map(_UNDERLYING.fullmatch, [cells[0], *"".join(cells[3:]).split()]))
    if cuts is None or not all(matches):
        return
    parts = [match.groups() for match in matches if match]
    for root, word_class, tags in parts:
        reading = f"{root}<{word_class}><{tags.replace('.', '><')}>"
        same_root = root == parts[0][0]
        yield Analysis(cells[1], reading, cuts) if same_root else _uncut(cells[1], reading)


_LAYOUTS: dict[str, Callable[[list[str]], Iterator[Analysis]]] = {
    "form, lemma, <tags>, and optionally stem and suffix, which join to the form": _stem_and_suffix,
    "form, lemma<tags>, and optionally the form with ^ at its cuts": _form_and_reading,
    "root(N)^[Tags], form, the form with ^ at its cut, and other analyses": _underlying,
    "lemma, form, UniMorph features such as N;PL": _unimorph,
}
_HEADINGS = ("form", "lemma", "word", "Form", "Lemma", "Word")
