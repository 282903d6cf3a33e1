"""The HMM topology and the lists in `phones/`, which Kaldi's scripts check and train with."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from corpora.support.files import write_text
from lm_builder.export.common import write_symbols
from lm_builder.export.kaldi.phones import POSITIONS, PhoneTable
from lm_builder.recognition.transcripts.utterances import write_lines

_Transitions = Sequence[Sequence[tuple[int, float]]]
_SPEECH: _Transitions = [[(state, 0.75), (state + 1, 0.25)] for state in range(3)]
_SILENCE: _Transitions = [
    *([(target, 0.25) for target in range(first, first + 4)] for first in (0, 1, 1, 1)),
    [(4, 0.75), (5, 0.25)],
]
"""Kaldi's usual HMMs: three states in a row, and five with a connected middle for silence."""


def write_phone_lists(phones: PhoneTable, marks: range, folder: Path) -> None:
    """`phones.txt`, `topo`, and each list by name and by label."""
    symbols = [*phones.symbols, *(f"#{number}" for number in range(len(marks)))]
    write_symbols(folder / "phones.txt", symbols)
    silent = phones.silent_labels
    spoken = sorted({*range(1, len(phones.symbols))} - {*silent})

    def write(name: str, rows: Sequence[Sequence[int]], prefix: str = "") -> None:
        for suffix, spell in ((".txt", symbols.__getitem__), (".int", str)):
            lines = (prefix + " ".join(map(spell, row)) for row in rows)
            write_lines(folder / "phones" / (name + suffix), lines)

    for name, labels in {
        "silence": silent,
        "context_indep": silent,
        "nonsilence": spoken,
        "optional_silence": [phones.silence_label],
        "disambig": list(marks),
    }.items():
        write(name, [[label] for label in labels])
        write_lines(folder / "phones" / f"{name}.csl", [":".join(map(str, labels))])
    variants = list(phones.variants.values())
    write("sets", variants)
    write("roots", variants, "shared split ")
    by_position = (
        [label for label in group if symbols[label].endswith(position)]
        for group in (spoken, silent)
        for position in POSITIONS.values()
    )
    write("extra_questions", [row for row in (spoken, silent, *by_position) if row])
    entries = [*_topology_entry(spoken, _SPEECH), *_topology_entry(silent, _SILENCE)]
    write_text(folder / "topo", "\n".join(["<Topology>", *entries, "</Topology>", ""]))


def _topology_entry(labels: Iterable[int], states: _Transitions) -> list[str]:
    lines = ["<TopologyEntry>", "<ForPhones>", " ".join(map(str, labels)), "</ForPhones>"]
    for state, transitions in enumerate(states):
        arcs = " ".join(f"<Transition> {target} {share}" for target, share in transitions)
        lines.append(f"<State> {state} <PdfClass> {state} {arcs} </State>")
    return [*lines, f"<State> {len(states)} </State>", "</TopologyEntry>"]
