"""A tagger's accuracy against gold tags."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import normalize

from segmentation.tagger.model import Tagger
from segmentation.tagger.tagged_text import TaggedSentence

_LISTED_CONFUSIONS = 10


@dataclass(frozen=True)
class TaggerScores:
    """Shares from 0 to 1; `None` where there was nothing to score."""

    sentences: int
    tokens: int
    unknown_tokens: int
    """Tokens that training had in no letter case."""
    accuracy: float | None
    known_accuracy: float | None
    unknown_accuracy: float | None
    sentence_accuracy: float | None
    confusions: list[tuple[str, str, int]]
    """The commonest mistakes: gold tag, chosen tag, count."""

    def __str__(self) -> str:
        rows = (
            ("tokens", self.accuracy, self.tokens),
            ("known tokens", self.known_accuracy, self.tokens - self.unknown_tokens),
            ("unknown tokens", self.unknown_accuracy, self.unknown_tokens),
            ("whole sentences", self.sentence_accuracy, self.sentences),
        )
        lines = [
            f"{name:<16}{share:>8.2%} right of {total:,}" for name, share, total in rows if total
        ]
        lines += [f"{gold} taken for {tag}: {count:,}" for gold, tag, count in self.confusions]
        return "\n".join(lines)


def score_tagger(tagger: Tagger, gold: Iterable[TaggedSentence]) -> TaggerScores:
    """Tag the words of gold sentences and compare."""
    known: list[bool] = []
    unknown: list[bool] = []
    sentences: list[bool] = []
    mistakes: Counter[tuple[str, str]] = Counter()
    for sentence in gold:
        words = [word for word, _ in sentence]
        expected = [normalize("NFC", tag) for _, tag in sentence]
        chosen = tagger.tag(words)
        sentences.append(chosen == expected)
        for word, gold_tag, tag in zip(words, expected, chosen, strict=True):
            (known if tagger.knows(word) else unknown).append(tag == gold_tag)
            if tag != gold_tag:
                mistakes[gold_tag, tag] += 1
    return TaggerScores(
        sentences=len(sentences),
        tokens=len(known) + len(unknown),
        unknown_tokens=len(unknown),
        accuracy=_share(known + unknown),
        known_accuracy=_share(known),
        unknown_accuracy=_share(unknown),
        sentence_accuracy=_share(sentences),
        confusions=[(*pair, count) for pair, count in mistakes.most_common(_LISTED_CONFUSIONS)],
    )


def _share(outcomes: list[bool]) -> float | None:
    return sum(outcomes) / len(outcomes) if outcomes else None
