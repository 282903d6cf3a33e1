"""Scores of a segmenter against gold morphs."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from corpora.reading.in_memory import PathOrLines, as_source
from segmentation.gold.reader import GoldAnalysis, GoldWord, read_gold
from segmentation.gold.subsequence import common_subsequence
from segmentation.segmenter import Cuts, Segmenter, morphs_at
from segmentation.units.recut import MorphLimit

if TYPE_CHECKING:
    from segmentation.trained import TrainedSegmenter

LISTED_ERRORS = 10


@dataclass(frozen=True)
class CommonError:
    """A wrong decision at one kind of boundary."""

    kind: Literal["missed", "extra"]
    boundary: str
    """The two morphs that it parts: gold morphs if missed, predicted ones if extra."""
    count: int
    gold: str
    predicted: str
    """With `gold`, one word that has the error."""


@dataclass(frozen=True)
class GoldScores:
    """Fractions. They count each distinct word once unless they say otherwise."""

    words: int
    rows: int
    boundary_precision: float
    boundary_recall: float
    boundary_f1: float
    """Over cuts inside words."""
    morph_f1: float
    """A morph is right if both its ends are."""
    word_accuracy: float
    """Words with every cut right."""
    label_accuracy: float | None
    """Gold morphs found with both ends and the label right, if both sides have labels."""
    canonical_accuracy: float | None
    """Rows with every morpheme right, for methods that restore morphemes."""
    label_set_f1: float
    """Published for NCHLT: which of the tags B, M, E and S a word has, wherever they are."""
    membership_f1: float
    """Published for NCHLT, over rows: a morph is right if it is anywhere among the gold ones."""
    sigmorphon_f1: float
    """Over rows: the longest common subsequence with the gold morphemes."""
    errors: list[CommonError]

    def __str__(self) -> str:
        sections: dict[str, dict[str, float | None]] = {
            f"{self.words:,} distinct words in {self.rows:,} rows": {
                "boundary precision": self.boundary_precision,
                "boundary recall": self.boundary_recall,
                "boundary F1": self.boundary_f1,
                "morph F1": self.morph_f1,
                "word accuracy": self.word_accuracy,
                "label accuracy": self.label_accuracy,
                "canonical accuracy": self.canonical_accuracy,
            },
            "Published metrics (the first two ignore where a morph stands)": {
                "label-set F1": self.label_set_f1,
                "membership F1": self.membership_f1,
                "SIGMORPHON F1": self.sigmorphon_f1,
            },
        }
        lines = []
        for title, measures in sections.items():
            lines.append(title)
            lines += [
                f"  {name:20}{value:8.2%}" for name, value in measures.items() if value is not None
            ]
        if self.errors:
            lines.append("Commonest errors")
        for error in self.errors:
            lines.append(
                f"  {error.count:5,} {error.kind:6} cut in {error.boundary:14} "
                f"as in {error.predicted} (gold: {error.gold})"
            )
        return "\n".join(lines)


@dataclass
class _Tally:
    right: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, right: int, predicted: int, gold: int) -> None:
        self.right += right
        self.predicted += predicted
        self.gold += gold

    def compare(self, predicted: AbstractSet[object], gold: AbstractSet[object]) -> None:
        self.add(len(predicted & gold), len(predicted), len(gold))

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else float(not self.gold)

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else float(not self.predicted)

    @property
    def f1(self) -> float:
        total = self.predicted + self.gold
        return 2 * self.right / total if total else 1.0


def evaluate_segmenter(trained: "TrainedSegmenter", gold: PathOrLines) -> GoldScores:
    """Score a segmenter against a gold file or its lines, normalised as its own text was."""
    return score_segmenter(
        trained.segmenter, read_gold(as_source(gold, "gold"), trained.normalizer), trained.limit
    )


def score_segmenter(
    segmenter: Segmenter, gold: Sequence[GoldWord], limit: MorphLimit | None = None
) -> GoldScores:
    """Score the cuts of a method, and its labels and morphemes if it has them.

    Where `limit` cuts a morph further, each piece keeps the morph's label.
    """
    words = list(dict.fromkeys(row.word for row in gold))
    # SentencePiece's lone mark is a cut at 0, which parts no letters.
    cuts = {
        word: tuple(filter(None, found))
        for word, found in zip(words, segmenter.cuts(words), strict=True)
    }
    labels = dict(zip(words, segmenter.labels(words) or (), strict=False))
    canonical = dict(zip(words, segmenter.canonical(words) or (), strict=False))
    if limit is not None:
        finer = {word: limit.apply(word, cuts[word]) for word in words}
        labels = {
            word: [names[bisect_right(cuts[word], start)] for start in (0, *finer[word])]
            for word, names in labels.items()
        }
        cuts = finer
    return score_cuts(gold, cuts, labels, canonical)


def score_cuts(
    gold: Sequence[GoldWord],
    cuts: Mapping[str, Cuts],
    labels: Mapping[str, Sequence[str]] | None = None,
    canonical: Mapping[str, Sequence[str]] | None = None,
) -> GoldScores:
    """Score predictions, given by word.

    Of a row's alternatives the nearest counts; of a repeated word's rows, the last.
    """
    rows = [(row.word, _nearest(row.analyses, cuts[row.word])) for row in gold]
    distinct = list(dict(zip((row.spelling for row in gold), rows, strict=True)).values())
    boundaries, morphs, label_sets, labelled = _Tally(), _Tally(), _Tally(), _Tally()
    for word, truth in distinct:
        spans, true_spans = _spans(word, cuts[word]), _spans(word, truth.cuts)
        boundaries.compare(set(cuts[word]), set(truth.cuts))
        morphs.compare(set(spans), set(true_spans))
        label_sets.compare(_position_tags(spans), _position_tags(true_spans))
        if labels and truth.labels:
            labelled.compare(
                set(zip(spans, labels[word], strict=True)),
                set(zip(true_spans, truth.labels, strict=True)),
            )
    membership, subsequence, restored = _Tally(), _Tally(), 0
    for word, truth in rows:
        found = canonical[word] if canonical else morphs_at(word, cuts[word])
        members = truth.canonical if canonical else morphs_at(word, truth.cuts)
        membership.add(sum(morph in members for morph in found), len(found), len(members))
        shared = len(common_subsequence(found, truth.canonical))
        subsequence.add(shared, len(found), len(truth.canonical))
        restored += tuple(found) == truth.canonical
    return GoldScores(
        words=len(distinct),
        rows=len(rows),
        boundary_precision=boundaries.precision,
        boundary_recall=boundaries.recall,
        boundary_f1=boundaries.f1,
        morph_f1=morphs.f1,
        word_accuracy=sum(cuts[word] == truth.cuts for word, truth in distinct) / len(distinct),
        label_accuracy=labelled.recall if labelled.gold else None,
        canonical_accuracy=restored / len(rows) if canonical else None,
        label_set_f1=label_sets.f1,
        membership_f1=membership.f1,
        sigmorphon_f1=subsequence.f1,
        errors=_commonest_errors((word, truth.cuts, cuts[word]) for word, truth in distinct),
    )


def _nearest(analyses: Sequence[GoldAnalysis], cuts: Cuts) -> GoldAnalysis:
    return min(analyses, key=lambda analysis: len(set(analysis.cuts) ^ set(cuts)))


def _spans(word: str, cuts: Cuts) -> list[tuple[int, int]]:
    return list(pairwise((0, *cuts, len(word))))


def _position_tags(spans: list[tuple[int, int]]) -> set[str]:
    return {tag for start, end in spans for tag in {1: "S", 2: "BE"}.get(end - start, "BME")}


def _commonest_errors(words: Iterable[tuple[str, Cuts, Cuts]]) -> list[CommonError]:
    counts = Counter[tuple[Literal["missed", "extra"], str]]()
    examples = {}
    for word, gold, predicted in words:
        if gold == predicted:
            continue
        true_morphs, morphs = morphs_at(word, gold), morphs_at(word, predicted)
        errors: list[tuple[Literal["missed", "extra"], str]] = [
            *(("missed", pair) for pair in _lacking(true_morphs, gold, predicted)),
            *(("extra", pair) for pair in _lacking(morphs, predicted, gold)),
        ]
        counts.update(errors)
        examples.update(dict.fromkeys(errors, (" ".join(true_morphs), " ".join(morphs))))
    return [
        CommonError(*error, count, *examples[error])
        for error, count in counts.most_common(LISTED_ERRORS)
    ]


def _lacking(morphs: list[str], cuts: Cuts, other: Cuts) -> list[str]:
    """The morphs on both sides of each cut that `other` does not have."""
    sides = zip(cuts, pairwise(morphs), strict=True)
    return [" ".join(pair) for cut, pair in sides if cut not in other]
