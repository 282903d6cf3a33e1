"""HTK's Standard Lattice Format, as HTK, SRILM, PocketSphinx and Kaldi's converter write it."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.utterance import Origin
from corpora.support.errors import InputError
from corpora.tokens import Floats, Offsets
from lm_builder.recognition.transcripts.lattices.lattice import (
    END,
    NOTHING,
    Arcs,
    Lattice,
    checked_lattice,
)
from lm_builder.recognition.transcripts.lattices.paths import state_times

Fields = dict[str, str]

_NO_WORD = "!NULL"
_SHORT_NAMES = {
    "UTTERANCE": "U", "NODES": "N", "LINKS": "L", "time": "t", "WORD": "W", "START": "S",
    "END": "E", "acoustic": "a", "language": "l", "ngram": "n",
}  # fmt: skip
# A quote opens a string only if one closes it, since words such as 'em are written bare too.
_FIELD = re.compile(
    r"""([^\s=]+)[ \t]*=[ \t]*("(?:\\.|[^"\\])*"(?!\S)|'(?:\\.|[^'\\=])*'(?!\S)|(?:\\.|[^ \t])+)"""
)
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_NEEDS_ESCAPE = re.compile(r"""^["']|[\\ \t]""")


@dataclass
class _Entry:
    """The lines of one lattice."""

    line: int
    words_start_at_nodes: bool
    header: Fields = field(default_factory=dict)
    nodes: list[Fields] = field(default_factory=list)
    links: list[Fields] = field(default_factory=list)


def parse_slf(
    blocks: Iterable[str], label_of: Callable[[str], int], name: str, origin: Origin
) -> Iterator[Lattice]:
    """The lattices in blocks of whole lines. `name` serves one that has no `UTTERANCE=`."""
    for entry in _entries(blocks, origin):
        try:
            yield _lattice(entry, label_of, name, origin)
        except (KeyError, ValueError, OverflowError) as error:
            fault = f"it lacks the field or node {error}" if isinstance(error, KeyError) else error
            raise InputError(f"the lattice is damaged: {fault}", origin, entry.line) from error


def _entries(blocks: Iterable[str], origin: Origin) -> Iterator[_Entry]:
    entry, from_sphinx = None, False
    lines = (text for block in blocks for text in block[:-1].split("\n"))
    for line, text in enumerate(lines, 1):
        text = text.strip("\ufeff \t")
        if not text or text[0] == "#":
            from_sphinx |= "PocketSphinx" in text
            continue
        fields = _fields(text, origin, line)
        in_body = "J" in fields or "I" in fields
        if entry is None or (not in_body and (entry.nodes or entry.links)):
            if entry:
                yield entry
            entry = _Entry(line, from_sphinx)
        if "SUBLAT" in fields:
            raise InputError("sub-lattices are not read; expand them first", origin, line)
        if in_body:
            (entry.links if "J" in fields else entry.nodes).append(fields)
        else:
            entry.header |= fields
    if entry:
        yield entry


def _fields(text: str, origin: Origin, line: int) -> Fields:
    pairs = _FIELD.findall(text)
    if not pairs or (len(pairs) != len(split_tokens(text)) and _FIELD.sub("", text).strip()):
        raise InputError(f"expected fields such as `J=0 S=0 E=1`, not {text!r:.60}", origin, line)
    return {_SHORT_NAMES.get(key, key): value for key, value in pairs}


def _lattice(entry: _Entry, label_of: Callable[[str], int], name: str, origin: Origin) -> Lattice:
    header, links = entry.header, entry.links
    nodes = {int(node["I"]): node for node in entry.nodes}
    for key, found, kind in (("N", nodes, "nodes"), ("L", links, "links")):
        if int(header[key]) != len(found):
            raise ValueError(f"it has {len(found):,} {kind}, where its header says {header[key]}")
    sources, targets = ([int(link[key]) for link in links] for key in "SE")
    start = _only(header, "start", nodes.keys() - set(targets))
    end = _only(header, "end", nodes.keys() - set(sources))
    seconds = float(header.get("tscale", 1))
    times = {number: seconds * float(node.get("t", 0)) for number, node in nodes.items()}
    on_nodes = {number: node.get("W", _NO_WORD) for number, node in nodes.items()}

    # PocketSphinx puts a word on the node where it starts, and HTK on the node where it ends.
    speakers = sources if entry.words_start_at_nodes else targets
    words = [link.get("W") or on_nodes[node] for link, node in zip(links, speakers, strict=True)]
    durations = [times[to] - times[origin] for origin, to in zip(sources, targets, strict=True)]
    # Three more arcs: up to the start node, for the end node's word, and for the end.
    before, after = max(nodes) + 1, max(nodes) + 2
    outer = [_NO_WORD, on_nodes[end]] if entry.words_start_at_nodes else [on_nodes[start], _NO_WORD]
    labels = {
        word: NOTHING if word == _NO_WORD else label_of(_unescaped(word))
        for word in dict.fromkeys(words + outer)
    }
    base = float(header.get("base", math.e))
    arcs = Arcs(
        np.array([*map(labels.__getitem__, words + outer), END]),
        _costs(links, "a", base),
        _costs(links, "l", base) + _costs(links, "r", base),
        np.array([*durations, times[start], 0, 0]),
        np.full(len(links) + 3, "", object),
    )
    leaving: Offsets = np.array([*sources, before, end, after], np.int64)
    entering: Offsets = np.array([*targets, start, after, after], np.int64)
    name = _unescaped(header.get("U", name))
    if split_tokens(name) != [name]:
        raise InputError(f"the id {name!r:.60} is not one token; rename it", origin, entry.line)
    return checked_lattice(name, leaving, entering, before, arcs, (origin, entry.line))


def _only(header: Fields, role: str, candidates: set[int]) -> int:
    if role in header:
        return int(header[role])
    if len(candidates) != 1:
        raise ValueError(f"{len(candidates)} nodes could be its {role}; name one with `{role}=`")
    return min(candidates)


def _costs(links: Sequence[Fields], key: str, base: float) -> Floats:
    """Scores are logarithms to the `base`, or probabilities if that is 0."""
    certain = 0.0 if base else 1.0
    scores = np.array([*(float(link.get(key, certain)) for link in links), *[certain] * 3])
    with np.errstate(divide="ignore", invalid="ignore"):
        costs: Floats = 0 - (scores * math.log(base) if base else np.log(scores))
    return costs


def _unescaped(text: str) -> str:
    """HTK quotes some strings, and writes each byte outside ASCII as three octal digits."""
    if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda code: code[2] or bytes([int(code[1], 8)]), text.encode()).decode()


def slf_text(lattice: Lattice, symbols: Sequence[str], lm_scale: float) -> str:
    """A lattice with its words on the links."""
    topology, arcs = lattice.topology, lattice.arcs
    times = state_times(topology, arcs.seconds)
    lines = [
        f"VERSION=1.0\nUTTERANCE={_escaped(lattice.name)}\nlmscale={lm_scale:.8g} wdpenalty=0\n",
        f"N={len(times)} L={len(arcs.labels)}\n",
        *(f"I={node} t={time:.3f}\n" for node, time in enumerate(times.tolist())),
    ]
    words = {label: _escaped(symbols[label]) for label in np.unique(arcs.labels).tolist()}
    words |= {NOTHING: _NO_WORD, END: _NO_WORD}
    columns = (topology.sources, topology.targets, arcs.labels, 0 - arcs[1], 0 - arcs[2])
    for link, (source, target, label, acoustic, graph) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        lines.append(
            f"J={link} S={source} E={target} W={words[label]} a={acoustic:.8g} l={graph:.8g}\n"
        )
    return "".join(lines)


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", text)
