from pathlib import Path

import pytest

from segmentation.analyzer.analysis import Analysis
from segmentation.analyzer.rules.forms import expand
from segmentation.analyzer.rules.grammar import Grammar, read_source
from segmentation.analyzer.rules.tables import parse_table
from segmentation.analyzer.scores import accuracy, coverage


@pytest.mark.parametrize(
    ("row", "reading", "morphs"),
    [
        ("city\tcities\tN;PL", "city<N><PL>", "cit ies"),
        ("cities\tcity\t<n><pl>\tciti\tes\tcity__n", "city<n><pl>", "citi es"),
        ("form\tlemma\ttags\ncities\tcity\t<n><pl>", "city<n><pl>", "cit ies"),
        ('"cities"\t"city"\t"<n><pl>"', "city<n><pl>", "cit ies"),
        ("cities\tcity<n><pl>\tcit^ie^s", "city<n><pl>", "cit ie s"),
        ("city(N)^[Abs.Pl]\tcities\tciti^es\t", "city<N><Abs><Pl>", "citi es"),
    ],
)
def test_each_layout_analyses_and_generates(row, reading, morphs):
    grammar = Grammar(row + "\n", Path("table"))
    assert [(a.reading, a.morphs) for a in grammar.analyze("cities")] == [(reading, morphs.split())]
    assert grammar.generate(reading) == ["cities"]


def test_stems_get_only_their_own_forms():
    rows = "a\tab<n>\ta\nabs\tab<n><pl>\tab^s\ncd\tcd<n>\tcd\ncds\tcd<n><pl>\tcd^s\nef\tef<n>\tef\n"
    table = parse_table(rows, Path("table"))
    assert sorted(expand(Grammar(rows, Path("table")).rules)) == sorted(table)


@pytest.mark.parametrize("name", ["kannada_unimorph/kan.tsv.xz", "yupik_nouns/ess.dev.tsv.xz"])
def test_a_published_table_gives_back_its_rows(data, name):
    path = data / "morph" / name
    rows = parse_table(read_source(path), path)
    assert len(rows) > 6000
    assert set(expand(Grammar.read(path).rules)) == set(rows)


def test_scores_match_known_values():
    gold = parse_table("a\ta<n><sg>\na\ta<v><inf>\nb\tb<n><pl><gen>\nc\tc<n><sg>\n", Path("gold"))
    answers = {
        "a": [Analysis("a", "a<v><inf>"), Analysis("a", "a<adj>")],
        "b": [Analysis("b", "b<n><sg>"), Analysis("b", "b<n><pl><gen>")],
        "c": [Analysis("c", "", stage="morfessor")],
    }
    assert vars(accuracy(answers, gold)) == pytest.approx(
        {"forms": 3, "accuracy": 1 / 3, "precision": 3 / 4, "recall": 3 / 7, "f1": 6 / 11}
    )
    assert vars(coverage(answers, {"a": 5, "b": 1, "c": 4})) == pytest.approx(
        {"tokens": 10, "types": 3, "token_coverage": 0.6, "type_coverage": 2 / 3}
    )
