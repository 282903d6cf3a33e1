"""The regular expressions of a `.dix`, as arcs that copy what they match."""

from corpora.support.errors import InputError
from segmentation.analyzer.rules.arcs import Arc
from segmentation.analyzer.rules.dix import Pattern
from segmentation.analyzer.rules.transducer import Transducer

MAX_CLASS_CHARACTERS = 30_000
_NEGATABLE = frozenset(map(chr, range(1, 256)))
"""As in lttoolbox, a negated class matches only these."""


def add_pattern(rules: Transducer, source: int, pattern: Pattern, target: int) -> int:
    """Join two states by a pattern. Returns the number of arcs that this took."""
    builder = _Builder(rules, pattern)
    start = rules.new_state()
    rules.add(source, Arc("", "", start, cut=True, listed=False))
    builder.alternatives(start, target)
    if builder.rest:
        raise builder.error("has a ) without a (")
    return builder.arcs


class _Builder:
    """Thompson's construction, by recursive descent."""

    def __init__(self, rules: Transducer, pattern: Pattern):
        self._rules, self._pattern = rules, pattern
        self.rest = list(reversed(pattern.text))
        self.arcs = 0

    def error(self, cause: str) -> InputError:
        message = f"<re>{self._pattern.text:.60}</re> {cause}; put \\ before a plain character"
        return InputError(message, self._rules.path, self._pattern.line)

    def alternatives(self, source: int, target: int) -> None:
        while True:
            state = source
            while self.rest and self.rest[-1] not in "|)":
                state = self._term(state)
            self._link(state, target)
            if not self._take("|"):
                return

    def _term(self, source: int) -> int:
        start, end, after = (self._rules.new_state() for _ in range(3))
        if self._take("("):
            self.alternatives(start, end)
            if not self._take(")"):
                raise self.error("has a ( without a )")
        elif self.rest[-1] in "*+?]":
            raise self.error(f"has a stray {self.rest[-1]}")
        else:
            for character in self._class() if self._take("[") else [self._character()]:
                self._link(start, end, character)
        self._link(source, start)
        self._link(end, after)
        repeat = self._take("*+?")
        if repeat in ("*", "+"):
            self._link(end, start)
        if repeat in ("*", "?"):
            self._link(source, after)
        return after

    def _class(self) -> list[str]:
        negated = self._take("^")
        characters: set[str] = set()
        while not self._take("]"):
            first = last = self._character()
            if self.rest[-2:] != ["]", "-"] and self._take("-"):
                last = self._character()
            if self.arcs + len(characters) + ord(last) - ord(first) > MAX_CLASS_CHARACTERS:
                raise self.error(f"has classes of more than {MAX_CLASS_CHARACTERS:,} characters")
            characters.update(map(chr, range(ord(first), ord(last) + 1)))
        return sorted(_NEGATABLE - characters if negated else characters)

    def _character(self) -> str:
        self._take("\\")
        if not self.rest:
            raise self.error("ends too early")
        return self.rest.pop()

    def _take(self, choices: str) -> str:
        return self.rest.pop() if self.rest and self.rest[-1] in choices else ""

    def _link(self, source: int, target: int, text: str = "") -> None:
        self._rules.add(source, Arc(text, text, target))
        self.arcs += 1
