"""Why words were changed or lost, counted with examples."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from corpora.reserved import UNKNOWN

_EXAMPLES, _EXAMPLE_CHARACTERS = 5, 70
_WORD = re.compile(r"\w\S*")


class Cause(Enum):
    """What happens to the words, and how a report names them."""

    ENCODING = "changed", "garbled encoding and entities"
    ABBREVIATION = "changed", "abbreviations"
    NUMBER = "changed", "numbers, dates and units"
    LETTER = "changed", "letters and marks that the tokens lack"
    SYMBOL = "changed", "symbols"
    UNSURE_NUMBER = "gap", "codes, and numbers whose spoken form is unsure"
    UNSPELLABLE = "gap", "words that cannot be spelled"
    MARKUP = "markup", "markup"
    ADDRESS = "dropped", "URLs and addresses"
    CITATION = "dropped", "citation marks, notes in brackets and list numbers"
    BOILERPLATE = "dropped", "menus, headings and other boilerplate"
    OTHER_LANGUAGE = "dropped", "sentences in another language"
    REPEAT = "dropped", "repeats"
    UNSELECTED = "dropped", "sentences least like the in-domain text"


_VERBS = {"changed": "changed", "gap": "made <unk>", "markup": "dropped", "dropped": "dropped"}


def count_words(text: str) -> int:
    """The space-separated strings that hold a letter or a digit."""
    return _WORD.subn("", text)[1]


@dataclass
class Tally:
    """The counts of a passage, or of a whole text."""

    words_in: int = 0
    """The words of the text, without its markup."""
    words_out: int = 0
    """The words that were written, without the gaps."""
    gaps: int = 0
    sentences: int = 0
    words: Counter[Cause] = field(default_factory=Counter)
    examples: dict[Cause, dict[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def count(self, cause: Cause, before: str, after: str = "", words: int | None = None) -> None:
        """Count one change."""
        self.words[cause] += max(count_words(before), 1) if words is None else words
        examples = self.examples.setdefault(cause, {})
        if len(examples) < _EXAMPLES:
            examples[_shortened(before)] = _shortened(after)

    def count_output(self, text: str, sign: int = 1) -> None:
        """Count clean lines as written; with a sign of -1, take that back."""
        sentences, gaps = text.count("\n"), text.count(UNKNOWN)
        self.words_out += sign * (text.count(" ") + sentences - gaps)
        self.gaps += sign * gaps
        self.sentences += sign * sentences

    def add(self, other: "Tally") -> None:
        """Take in the counts of another text."""
        self.words_in += other.words_in
        self.words_out += other.words_out
        self.gaps += other.gaps
        self.sentences += other.sentences
        self.words += other.words
        self.notes = list(dict.fromkeys(self.notes + other.notes))
        for cause, examples in other.examples.items():
            merged = self.examples.get(cause, {}) | examples
            self.examples[cause] = dict(list(merged.items())[:_EXAMPLES])

    def stored(self) -> Any:
        """All of it, for JSON."""
        causes = {cause.name: [self.words[cause], shown] for cause, shown in self.examples.items()}
        return [self.words_in, self.words_out, self.gaps, self.sentences, causes, self.notes]

    @classmethod
    def restored(cls, stored: Any) -> "Tally":
        """The reverse of `stored`."""
        words_in, words_out, gaps, sentences, causes, notes = stored
        words = Counter({Cause[name]: count for name, (count, _) in causes.items()})
        examples = {Cause[name]: shown for name, (_, shown) in causes.items()}
        return cls(words_in, words_out, gaps, sentences, words, examples, notes)

    def as_dict(self) -> dict[str, Any]:
        """The report, for JSON."""
        lost = sum(n for cause, n in self.words.items() if cause.value[0] in ("gap", "dropped"))
        return {
            "words_in": self.words_in,
            "words_out": self.words_out,
            "gaps": self.gaps,
            "sentences": self.sentences,
            "kept_share": max(0, 1 - lost / max(self.words_in, 1)),
            "causes": {
                cause.name.lower(): {
                    "effect": _VERBS[cause.value[0]],
                    "description": cause.value[1],
                    "words": self.words[cause],
                    "examples": [list(pair) for pair in self.examples[cause].items()],
                }
                for cause in Cause
                if self.words[cause]
            },
            "notes": self.notes,
        }


def describe_cleaning(report: dict[str, Any]) -> list[str]:
    """A report as lines for the terminal."""
    lines = [
        f"Cleaning kept {report['kept_share']:.1%} of {report['words_in']:,} words: "
        f"{report['sentences']:,} sentences, with {report['words_out']:,} spoken words and "
        f"{report['gaps']:,} gaps."
    ]
    for cause in report["causes"].values():
        shown = (" -> ".join(map(repr, filter(None, pair))) for pair in cause["examples"][:2])
        lines.append(
            f"{cause['words']:>11,} {cause['effect']}: {cause['description']} ({'; '.join(shown)})"
        )
    return [*lines, *report["notes"]]


def _shortened(text: str) -> str:
    text = " ".join(text[: 2 * _EXAMPLE_CHARACTERS].split())
    return text if len(text) <= _EXAMPLE_CHARACTERS else text[: _EXAMPLE_CHARACTERS - 1] + "…"
