"""Each factor of a sweep has its own column, and its own colour or shape."""

import re

import pytest

from lm_builder import run
from lm_builder.report.latex import as_latex
from lm_builder.report.series import series_of


@pytest.fixture(scope="module")
def results(recipe_for, tmp_path_factory):
    recipe = recipe_for(
        {"type": "sentencepiece", "model": ["unigram", "bpe"], "vocab_size": [100, 300]},
        marking=["left", "tag"],
        models={"type": "ngram", "order": [2, 3]},
    )
    return run(recipe, tmp_path_factory.mktemp("factors"))


@pytest.mark.parametrize(("along", "count"), [("strength", 8), ("budget", 16)])
def test_no_two_series_look_alike(results, along, count):
    series, legend = series_of(results.rows, along)
    assert len({tuple(one.style.items()) for one in series}) == len(series) == count
    assert {"marking tag", "algorithm bpe", "order 3"} <= {key.get_label() for key in legend}


def test_a_row_has_one_colour_and_shape_in_all_plots(results):
    def looks(along):
        series = series_of(results.rows, along)[0]
        return {row.name: (s.style["color"], s.style["marker"]) for s in series for row in s.rows}

    assert looks("strength") == looks("budget")


def test_the_latex_table_has_a_cell_for_each_column_and_escapes_text(results):
    rows = [row.model_copy(update={"marking": f"{row.marking}_&%\\x"}) for row in results.rows]
    table = as_latex(results.model_copy(update={"rows": rows}))
    columns = len(re.search(r"{tabular}{(\w+)}", table)[1])
    lines = [line for line in table.splitlines() if line.endswith(r"\\")]
    assert [len(re.split(r"(?<!\\)&", line)) for line in lines] == [columns] * 17
    assert table.count(r"\_\&\%\textbackslash{}x") == 16
    assert rf"\textbf{{{results.best_row.test.word_perplexity:,.0f}}}" in lines[1]
