"""Turning a dictionary into a transducer."""

from collections import defaultdict
from collections.abc import Iterable

from corpora.support.errors import InputError
from segmentation.analyzer.rules.arcs import FINAL, START, Arc
from segmentation.analyzer.rules.dix import Dictionary, Entry, Pair, Pattern
from segmentation.analyzer.rules.patterns import add_pattern
from segmentation.analyzer.rules.transducer import Transducer

SPARE_ARCS = 200_000
ARCS_PER_ENTRY = 100


def compile_dix(dictionary: Dictionary) -> Transducer:
    """A transducer that has the paths of `lt-comp`'s."""
    compiler = _Compiler(dictionary)
    try:
        compiler.add(START, dictionary.entries, FINAL)
    except RecursionError as error:
        raise InputError(
            "an entry has hundreds of parts; split it into paradigms", dictionary.path
        ) from error
    return compiler.rules


class _Compiler:
    """Entries that end alike share their states, and so do those that begin with one paradigm."""

    def __init__(self, dictionary: Dictionary):
        self.rules = Transducer(dictionary.path)
        self._paradigms, self._marks_cuts = dictionary.paradigms, dictionary.marks_cuts
        self._states: dict[tuple[Entry, int], int] = {}
        self._room = SPARE_ARCS + ARCS_PER_ENTRY * len(dictionary.entries)

    def add(self, source: int, entries: Iterable[Entry], target: int) -> None:
        """Join two states by these entries."""
        tails: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            head, tail = entry[0] if entry else Pair("", ""), entry[1:]
            if isinstance(head, str):
                tails[head].append(tail)
            elif isinstance(head, Pattern):
                self._spend(add_pattern(self.rules, source, head, self._before(tail, target)))
            else:
                surface, lexical, marked, weight, analyzes, generates = head
                after, cut = self._before(tail, target), marked or not self._marks_cuts
                arc = Arc(surface, lexical, after, cut, weight, None, analyzes, generates)
                self.rules.add(source, arc)
            self._spend(1)
        for paradigm, rests in tails.items():
            if len(rests) == 1:
                middle = self._before(rests[0], target)
            else:
                middle = self.rules.new_state()
                self.add(middle, rests, target)
            self.rules.add(source, Arc("", "", self._before((paradigm,), middle)))

    def _before(self, entry: Entry, target: int) -> int:
        """The state from which this entry leads to the target."""
        if not entry:
            return target
        if (entry, target) not in self._states:
            state = self._states[entry, target] = self.rules.new_state()
            head = entry[0]
            if isinstance(head, str):
                self.add(state, self._paradigms[head], self._before(entry[1:], target))
            else:
                self.add(state, [entry], target)
        return self._states[entry, target]

    def _spend(self, arcs: int) -> None:
        self._room -= arcs
        if self._room < 0:
            raise InputError(
                f"the paradigms multiply to more than {SPARE_ARCS:,} arcs and {ARCS_PER_ENTRY} "
                "for each entry; put fewer paradigms one after another",
                self.rules.path,
            )
