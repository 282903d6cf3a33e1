"""H, applied to LG: each token may last several frames, and blanks may stand between tokens.

The result is shaped for sherpa-onnx's offline decoder. That takes a token after an epsilon for a
new one, so no token repeats after an epsilon here. And it reads an output label only from the
first frame of a token other than token 0, so a label waits for the next such arc.
"""

from typing import NamedTuple

import numpy as np

from corpora.support.compiled import inline_kernel, kernel
from lm_builder.export.kaldi.fst import ARC, EPSILON, Arcs, Fst
from lm_builder.export.kaldi.lexicon_fsts import TokenLabels

_UNREAD_TOKEN = 0
_NO_TOKEN = -1
_FEW_ARCS = 4
"""A state with more is not copied for the frames in which its last token lasts."""
LOST_LABEL_COST = 8.0
"""For a path on which the labels outnumber the arcs that are read."""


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
        0.0 if blank == _UNREAD_TOKEN else LOST_LABEL_COST,
    )
    return Fst(0, *_expand(graph, alphabet))


@kernel
def _expand(graph: Fst, alphabet: _Alphabet) -> tuple[np.ndarray, Arcs, np.ndarray]:
    """A state is a node of LG, the last token, whether that may go on, and the waiting label."""
    blank, separator = alphabet.blank, alphabet.separator
    end = len(graph.final_costs)
    start = _key(alphabet, graph.start, blank if separator == _NO_TOKEN else separator, 1, EPSILON)
    keys, numbers = [start], {start: np.int32(0)}
    arcs, first_arc, final_costs = np.empty(len(graph.arcs), ARC), [0], [np.float32(0)][:0]
    leaving = [(0, 0, 0.0, start)]
    while len(final_costs) < len(keys):
        key = keys[len(final_costs)]
        rest, waiting = divmod(key, alphabet.outputs)
        rest, lasts = divmod(rest, 2)
        node, last = divmod(rest, alphabet.edge + 1)
        first, stop = (graph.first_arc[node], graph.first_arc[node + 1]) if node < end else (0, 0)
        final_cost = graph.final_costs[node] if node < end else np.float32(0)
        leaving.clear()
        if lasts:
            leaving.append((last + 1, EPSILON, 0.0, key))
        if lasts and last != blank:
            # Separators with only blanks between them count as one.
            after = separator if last == separator else blank
            output, left, _ = _pass_on(alphabet, waiting, EPSILON, blank != _UNREAD_TOKEN)
            leaving.append((blank + 1, output, 0.0, _key(alphabet, node, after, 1, left)))
            if stop - first > _FEW_ARCS:
                leaving.append((EPSILON, EPSILON, 0.0, _key(alphabet, node, last, 0, waiting)))
                stop = first
        for arc in graph.arcs[first:stop]:
            symbol, target = np.int64(arc["input"]), np.int64(arc["target"])
            is_token = symbol < alphabet.joint
            # Words are rejoined as well without the `<w>` or `▁` at an edge.
            is_read = (
                symbol != _UNREAD_TOKEN if is_token else symbol == alphabet.edge and not waiting
            )
            output, left, cost = _pass_on(alphabet, waiting, np.int64(arc["output"]), is_read)
            cost += arc["cost"]
            if is_token:
                if symbol != last:
                    leaving.append(
                        (symbol + 1, output, cost, _key(alphabet, target, symbol, 1, left))
                    )
            elif graph.first_arc[target] == graph.first_arc[target + 1]:
                cost += graph.final_costs[target]
                leaving.append((EPSILON, output, cost, _key(alphabet, end, blank, 0, left)))
            else:
                after = _key(alphabet, target, last, np.int64(last == blank), left)
                leaving.append((EPSILON, output, cost, after))
        if waiting and final_cost < np.inf:
            cost = final_cost + alphabet.lost_label_cost
            leaving.append((EPSILON, waiting, cost, _key(alphabet, end, blank, 0, EPSILON)))
            final_cost = np.float32(np.inf)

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
        final_costs.append(final_cost)
    return np.array(first_arc), arcs[: first_arc[-1]], np.array(final_costs)


@inline_kernel
def _key(alphabet: _Alphabet, node: int, last: int, lasts: int, waiting: int) -> int:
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
