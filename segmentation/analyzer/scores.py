"""How much an analyzer covers, and how often it is right."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from corpora.corpus import read_corpus
from corpora.reading.in_memory import PathOrLines, as_source
from corpora.support.errors import InputError
from segmentation.analyzer.analysis import Analysis, Stage, tags_of
from segmentation.analyzer.chain import Analyzer
from segmentation.analyzer.rules.grammar import read_source
from segmentation.analyzer.rules.tables import parse_table
from segmentation.analyzer.text.forms import CASED

Answers = Mapping[str, Sequence[Analysis]]


@dataclass(frozen=True)
class Coverage:
    """The share of words that get a reading. Morfessor's cuts are no reading."""

    tokens: int
    types: int
    token_coverage: float
    type_coverage: float


@dataclass(frozen=True)
class Accuracy:
    """Scores of each form's first reading. A form without one counts as wrong."""

    forms: int
    accuracy: float
    """The share whose lemma and tags are those of some valid reading."""
    precision: float
    recall: float
    f1: float
    """Over tags, against the valid reading that is closest."""


def coverage(answers: Answers, counts: Mapping[str, int]) -> Coverage:
    """Coverage of counted words."""
    covered = [count for word, count in counts.items() if _first_reading(answers[word])]
    tokens = sum(counts.values())
    return Coverage(tokens, len(counts), sum(covered) / tokens, len(covered) / len(counts))


def accuracy(answers: Answers, gold: Iterable[Analysis]) -> Accuracy:
    """Accuracy over the distinct forms of a gold table."""
    valid: dict[str, list[str]] = defaultdict(list)
    for analysis in gold:
        valid[analysis.form].append(analysis.reading)
    right = shared = given = wanted = 0
    for form, readings in valid.items():
        reading = _first_reading(answers[form])
        tags = Counter(tags_of(reading))
        closest = max(
            (Counter(tags_of(other)) for other in readings),
            key=lambda other: (other & tags).total() / ((other + tags).total() or 1),
        )
        right += reading in readings
        shared += (closest & tags).total()
        given += tags.total()
        wanted += closest.total()
    precision, recall = shared / (given or 1), shared / (wanted or 1)
    return Accuracy(
        len(valid), right / len(valid), precision, recall, 2 * shared / (given + wanted)
    )


def evaluate_analyzer(
    analyzer: Analyzer, table: PathOrLines | None = None, text: PathOrLines | None = None
) -> dict[str, dict[str, float]]:
    """The scores of each stage alone and of the `chain`, against a table of forms and readings.

    Coverage is of `text`, or else of the table.
    """
    gold: list[Analysis] = []
    if table is not None:
        source = as_source(table, "table")
        gold = parse_table(read_source(source), source)
    counts: Mapping[str, int] = Counter(analysis.form for analysis in gold)
    if text is not None:
        counts = read_corpus([as_source(text)], CASED).sentences.type_counts()
    if not counts:
        raise InputError("nothing to score; give a table of gold readings, or a text")
    words = list({**counts, **{analysis.form: 1 for analysis in gold}})
    runs: dict[str, list[Stage]] = {
        stage: [stage] for stage in analyzer.stages if stage != "morfessor"
    }
    scores = {}
    for name, stages in (runs | {"chain": analyzer.chain}).items():
        answers = dict(zip(words, analyzer.analyze(words, stages), strict=True))
        scores[name] = vars(coverage(answers, counts)) | (
            vars(accuracy(answers, gold)) if gold else {}
        )
    return scores


def _first_reading(analyses: Sequence[Analysis]) -> str:
    return analyses[0].reading if analyses else ""
