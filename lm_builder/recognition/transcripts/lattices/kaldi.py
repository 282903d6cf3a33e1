"""Kaldi's text archives of lattices, compact or not."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.utterance import Origin
from corpora.support.errors import InputError
from lm_builder.recognition.transcripts.lattices.lattice import END, Arcs, Lattice, checked_lattice

_GAP, _STATE, _COST = r"[ \t]++", r"([0-9]{1,10}+)", r"([-+.0-9eEInfity]++)"
# A final state has no target and no symbol. Only an arc that is not compact has an input label.
_LINE = re.compile(
    rf"^[ \t]*+{_STATE}(?:{_GAP}{_STATE}{_GAP}(?:{_STATE}{_GAP}(?=[^\s,]++(?!,)))?([^ \t\n]++))?"
    rf"(?:{_GAP}{_COST},{_COST}(?:,([0-9_]*+))?)?[ \t]*+$",
    re.MULTILINE,
)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")


def parse_kaldi(
    blocks: Iterable[str], label_of: Callable[[str], int], frame_shift: float, origin: Origin
) -> Iterator[Lattice]:
    """The lattices in blocks of whole lines. Each has its id first, and a blank line last."""
    pending: list[str] = []
    line = 1
    for block in chain(blocks, ["\n"]):
        # The line end in front lets a blank line at the start of the block be seen.
        *closed, rest = _BLANK_LINE.split("\n" + block)
        for place, part in enumerate(closed):
            text = "".join([*pending, f"{part}\n"[1:]]) if place == 0 else f"{part}\n"
            pending = []
            if entry := text.strip():
                first_line = line + text.count("\n", 0, text.index(entry[0]))
                yield _lattice(entry, label_of, frame_shift, origin, first_line)
            line += text.count("\n") + 1
        pending.append(rest if closed else rest[1:])


def _lattice(
    text: str, label_of: Callable[[str], int], frame_shift: float, origin: Origin, line: int
) -> Lattice:
    heading, _, body = text.partition("\n")
    name, *surplus = split_tokens(heading.lstrip("\ufeff"))
    if surplus:
        raise InputError(
            f"expected an utterance's id alone, not {heading!r:.60}; a Kaldi lattice is its id, "
            "its arcs and then one blank line, as `lattice-copy ark:IN ark,t:OUT` writes it",
            origin,
            line,
        )
    body = body or "0"  # Kaldi writes only the id where it has recognised nothing.
    rows = _LINE.findall(body)
    if len(rows) != body.count("\n") + 1:
        raise _bad_line(body, origin, line)
    sources, targets, inputs, symbols, graph, acoustic, alignments = zip(*rows, strict=True)
    if any(inputs):
        alignments = tuple("" if label == "0" else label for label in inputs)
    try:
        graph_costs, acoustic_costs = (
            np.array([float(cost) if cost else 0.0 for cost in costs])
            for costs in (graph, acoustic)
        )
    except ValueError as error:
        raise InputError(f"the lattice {name!r:.60} is damaged: {error}", origin, line) from error
    frames = np.fromiter(map(str.count, alignments, repeat("_")), np.int64)
    frames += np.fromiter(map(bool, alignments), np.bool_)
    arcs = Arcs(
        np.fromiter(map(label_of, symbols), np.int64),
        acoustic_costs,
        graph_costs,
        frames.astype(np.float64) * frame_shift,
        np.array(alignments, object),
    )
    leaving = np.fromiter(map(int, sources), np.int64)
    entering = np.array([int(state) if state else 0 for state in targets])
    return checked_lattice(name, leaving, entering, int(leaving[0]), arcs, (origin, line))


def _bad_line(body: str, origin: Origin, line: int) -> InputError:
    lines = enumerate(body.split("\n"), line + 1)
    line, text = next((line, text) for line, text in lines if not _LINE.fullmatch(text))
    return InputError(
        "expected an arc such as `0 1 25 4.5,80.2,3_7_7`, a final state, or a blank line before "
        f"the next id, not {text!r:.60}",
        origin,
        line,
    )


def kaldi_text(lattice: Lattice, symbols: Sequence[str]) -> str:
    """A compact lattice as an entry of a text archive."""
    topology, arcs = lattice.topology, lattice.arcs
    columns = (topology.sources, topology.targets, *arcs[:3], arcs.alignments)
    lines = [f"{lattice.name} \n"]
    for source, target, label, acoustic, graph, alignment in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        step = "" if label == END else f"{target}\t{symbols[label]}\t"
        lines.append(f"{source}\t{step}{graph:.8g},{acoustic:.8g},{alignment}\n")
    return "".join(lines) + "\n"
