"""The terminal, `results.json` and the page say the same of the best model."""

import re

import pytest

from lm_builder import load_results, run
from lm_builder.report.page import write_report
from lm_builder.report.results import AcousticModel
from lm_builder.report.terminal import print_results
from lm_builder.report.verdict import where_the_best_is

WORDS, CHARS = "word_left_ngram-3", "char_left_ngram-3"


@pytest.fixture(scope="module")
def finished(recipe_for, tmp_path_factory):
    out = tmp_path_factory.mktemp("best")
    return out, run(recipe_for({"type": "word"}, {"type": "char"}), out)


def test_a_word_model_with_many_oov_words_is_not_the_best(finished, capsys):
    out, results = finished
    words, chars = results.rows
    assert words.dev.word_perplexity < chars.dev.word_perplexity
    assert words.dev.oov_rate > 0.2
    assert (results.best_row, load_results(out).best) == (chars, CHARS)
    assert [row.tied_with_best for row in results.rows] == [False, True]
    assert f"<h1>Take {CHARS}</h1>" in (out / "report.html").read_text(encoding="utf-8")
    print_results(results)
    assert re.search(rf"\* +{CHARS} .*\n +{WORDS} ", capsys.readouterr().out)


@pytest.mark.parametrize(("alone", "place"), [(0.1, 0), (0.25, 1), (0.4, 2)])
def test_wer_leads_the_table_with_the_acoustic_model_as_a_row(
    finished, alone, place, tmp_path, capsys
):
    rows = [
        row.model_copy(update={"dev_wer": wer, "wer": wer + 0.01})
        for row, wer in zip(finished[1].rows, (0.3, 0.2), strict=True)
    ]
    acoustic_model = AcousticModel(beaten=place > 0, dev_wer=alone, wer=0.5)
    results = finished[1].model_copy(
        update={"rows": rows, "acoustic_model": acoustic_model, "chosen_by": "wer"}
    )
    expected = [(CHARS, "20.00%"), (WORDS, "30.00%")]
    expected.insert(place, ("acoustic model alone", f"{alone:.2%}"))
    print_results(results)
    write_report(results, tmp_path)
    terminal, page = capsys.readouterr().out, (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        re.findall(r"^[ *=]+(\S+_\S+|acoustic model alone) +([0-9.]+%)", terminal, re.M) == expected
    )
    assert re.findall(r'<tr title="(.*?)".*?>([0-9.]+%)', page, re.S) == expected
    for first_words in (terminal, page.split("<h1>")[1], where_the_best_is(results, tmp_path)):
        assert first_words.startswith("No row beats the acoustic model alone") == (place == 0)
