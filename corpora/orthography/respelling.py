"""Giving each letter and mark one spelling."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from corpora.inspection.characters import characters_in
from corpora.orthography.rules import SpellingRules

Edit = Callable[[str], str]

_ACCENTS = "\u0300-\u036f"
_has_accent = re.compile(f"[{_ACCENTS}]").search
_MOST_ROUNDS = 20


class _Rule(NamedTuple):
    written: str
    spelling: str
    pattern: str | None
    """Where the rule applies, if not everywhere."""

    @property
    def clue(self) -> str:
        """A character without which a text cannot need the rule."""
        return next((letter for letter in self.written if not letter.isascii()), self.written[0])

    def apply(self, text: str) -> str:
        if self.pattern:
            return re.sub(self.pattern, lambda _: self.spelling, text)
        return text.replace(self.written, self.spelling)


class Respeller:
    """Applies spelling rules, and composes loose accents. One search shows what a text needs."""

    def __init__(self, rules: SpellingRules, compose: Edit):
        self._compose = compose
        listed = [_Rule(*pair, None) for pair in rules.same.items()]
        letter = rf"[^\W{re.escape(''.join(rules.same_inside_words))}]"
        for written, spelling in rules.same_inside_words.items():
            mark = re.escape(written)
            # The mark comes first, since a search for a literal is quick.
            listed.append(_Rule(written, spelling, f"{mark}(?<={letter}{mark})(?={letter})"))
        self._rules: dict[str, list[tuple[int, _Rule]]] = {}
        for place, rule in enumerate(listed):
            self._rules.setdefault(rule.clue, []).append((place, rule))
        self._compatible = re.compile(f"[{rules.compatible}]") if rules.compatible else None
        clues = re.escape("".join(self._rules))
        self._clues = re.compile(f"[{_ACCENTS}{clues}{rules.compatible or ''}]")

    def __call__(self, text: str) -> str:
        clues = self._find_clues(text)
        if clues and _has_accent("".join(clues)):
            # Some accents compose with a small letter only, as in "ǰ".
            clues = self._find_clues(text := self._compose(text))
        for _ in range(_MOST_ROUNDS):
            if not clues:
                break
            text, changed_letters = self._apply("".join(sorted(set(clues))), text)
            # A new letter may compose, or fall under another rule.
            clues = self._find_clues(text := self._compose(text)) if changed_letters else []
        return text

    def _find_clues(self, text: str) -> list[str]:
        return self._clues.findall(characters_in(text))

    def _apply(self, clues: str, text: str) -> tuple[str, bool]:
        """The text after one round, and whether more than punctuation has changed."""
        changed_letters = False
        for shape in self._compatible.findall(clues) if self._compatible else ():
            text, changed_letters = text.replace(shape, unicodedata.normalize("NFKC", shape)), True
        for _, rule in sorted(each for clue in clues for each in self._rules.get(clue, ())):
            before, text = text, rule.apply(text)
            changed_letters |= rule.spelling not in ("'", "-") and text != before
        return text, changed_letters


def replacer(spellings: Mapping[str, str]) -> Edit:
    """Replace all keys in one pass, the longest first."""
    pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))
    return partial(pattern.sub, lambda found: spellings[found[0]])
