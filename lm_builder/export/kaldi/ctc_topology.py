"""H, applied to LG: each token may last several frames, and blanks may stand between tokens.

The result is shaped for sherpa-onnx's offline decoder. That takes a token after an epsilon for a
new one, so no token repeats after an epsilon here. And it reads an output label only from the
first frame of a token other than token 0, so a label waits for the next such arc.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.tokens import Offsets
from lm_builder.export.kaldi.fst import ARC, EPSILON, Arcs, Fst
from lm_builder.export.kaldi.lexicon_fsts import TokenLabels

_UNREAD_TOKEN = 0
_NO_TOKEN = -1
_FEW_ARCS = 4
"""A state with more is not copied for the frames in which its last token lasts."""
_LOST_LABEL_COST = 8.0
"""For a path on which the labels outnumber the arcs that are read."""
_Leaving = tuple[int, int, float, int]
"""An arc's input, output and cost, and the key of its target."""


class _Alphabet(NamedTuple):
    blank: int
    separator: int
    joint: int
    edge: int
    outputs: int
    lost_label_cost: float


def with_ctc_topology(graph: Fst, labels: TokenLabels, blank: int, separator: int | None) -> Fst:
    """HLG, whose input label for token `t` is `t + 1`. The argument is used up."""
    graph.arcs["input"] = labels.symbols(graph.arcs["input"])
    alphabet = _Alphabet(
        blank,
        _NO_TOKEN if separator is None else separator,
        labels.joint,
        labels.edge,
        int(graph.arcs["output"].max()) + 1,
        # If blanks are not read either, no other alignment would keep the label.
        0.0 if blank == _UNREAD_TOKEN else _LOST_LABEL_COST,
    )
    return Fst(0, *_expand(graph, alphabet))


@kernel
def _expand(graph: Fst, alphabet: _Alphabet) -> tuple[Offsets, Arcs, NDArray[np.float32]]:
    """Number the states in the order in which they are reached, and store their arcs."""
    before = alphabet.blank if alphabet.separator == _NO_TOKEN else alphabet.separator
    start = _key(alphabet, graph.start, before, True, EPSILON)
    keys, numbers = [start], {start: np.int32(0)}
    arcs, first_arc, final_costs = np.empty(len(graph.arcs), ARC), [0], [np.float32(0)][:0]
    leaving = [(0, 0, 0.0, start)]
    while len(final_costs) < len(keys):
        leaving.clear()
        final_costs.append(np.float32(_leave(graph, alphabet, keys[len(final_costs)], leaving)))
        count = first_arc[-1]
        if count + len(leaving) > len(arcs):
            grown = np.empty(2 * (count + len(leaving)), ARC)
            grown[:count] = arcs[:count]
            arcs = grown
        for label, output, cost, after in leaving:
            number = numbers.setdefault(after, np.int32(len(keys)))
            if number == len(keys):
                keys.append(after)
            arc = arcs[count]
            arc["input"], arc["output"], arc["cost"], arc["target"] = label, output, cost, number
            count += 1
        first_arc.append(count)
    return np.array(first_arc), arcs[: first_arc[-1]], np.array(final_costs)


@kernel
def _leave(graph: Fst, alphabet: _Alphabet, key: int, leaving: list[_Leaving]) -> float:
    """List a state's arcs, and give its final cost. The node after LG's last is the end."""
    rest, waiting = divmod(key, alphabet.outputs)
    rest, lasts = divmod(rest, 2)
    node, last = divmod(rest, alphabet.edge + 1)
    blank, end = alphabet.blank, len(graph.final_costs)
    first, stop = (graph.first_arc[node], graph.first_arc[node + 1]) if node < end else (0, 0)
    if lasts:
        leaving.append((last + 1, EPSILON, 0.0, key))
    if lasts and last != blank:
        # Separators with only blanks between them count as one.
        barred = last if last == alphabet.separator else blank
        output, left, _ = _pass_on(alphabet, waiting, EPSILON, blank != _UNREAD_TOKEN)
        leaving.append((blank + 1, output, 0.0, _key(alphabet, node, barred, True, left)))
        if stop - first > _FEW_ARCS:
            leaving.append((EPSILON, EPSILON, 0.0, _key(alphabet, node, last, False, waiting)))
            stop = first
    for arc in graph.arcs[first:stop]:
        symbol, target = arc["input"], arc["target"]
        is_token = symbol < alphabet.joint
        # Words are rejoined as well without the `<w>` or `▁` at an edge, so that need not wait.
        is_read = symbol != _UNREAD_TOKEN if is_token else symbol == alphabet.edge and not waiting
        output, left, cost = _pass_on(alphabet, waiting, arc["output"], is_read)
        if is_token:
            after = _key(alphabet, target, symbol, True, left)
        elif graph.first_arc[target] == graph.first_arc[target + 1]:
            after, cost = _key(alphabet, end, blank, False, left), cost + graph.final_costs[target]
        else:
            after = _key(alphabet, target, last, last == blank, left)
        if symbol != last:
            leaving.append((symbol + 1 if is_token else EPSILON, output, cost + arc["cost"], after))
    final_cost = float(graph.final_costs[node]) if node < end else 0.0
    if waiting and final_cost < np.inf:
        cost = final_cost + alphabet.lost_label_cost
        leaving.append((EPSILON, waiting, cost, _key(alphabet, end, blank, False, EPSILON)))
        return np.inf
    return final_cost


@inline_kernel
def _key(alphabet: _Alphabet, node: int, last: int, lasts: bool, waiting: int) -> int:
    """A state: a node of LG, the last token, whether that may go on, and the waiting label."""
    return ((node * (alphabet.edge + 1) + last) * 2 + lasts) * alphabet.outputs + waiting


@inline_kernel
def _pass_on(
    alphabet: _Alphabet, waiting: int, label: int, is_read: bool
) -> tuple[int, int, float]:
    """An arc's output, the label that waits after it, and the cost of an output that is lost."""
    if is_read:
        return (waiting, label, 0.0) if waiting else (label, EPSILON, 0.0)
    if waiting and label:
        return waiting, label, alphabet.lost_label_cost
    return EPSILON, max(waiting, label), 0.0
