import json
import re
from pathlib import Path

import pytest

from segmentation.analyzer import wx
from segmentation.analyzer.build import load_analyzer
from segmentation.analyzer.rules.forms import expand, sample
from segmentation.analyzer.rules.grammar import Grammar
from segmentation.analyzer.text.printing import Printer

MACEDONIAN = Path("/usr/share/apertium/apertium-mkd-bul/mkd-bul.automorf.bin")


def readings(grammar, form):
    return {analysis.reading for analysis in grammar.analyze(form)}


@pytest.fixture(scope="module")
def grammar(sample_dix):
    return Grammar.read(sample_dix)


def test_analysis_agrees_with_lt_proc(grammar, sample_dix, program, lt_proc, tmp_path):
    program("lt-comp", "lr", sample_dix, tmp_path / "lr.bin")
    forms = [analysis.form for analysis in expand(grammar.rules)]
    forms += ["catses", "ghosts", "wights", "lorries", "recat", "Cats", "PARIS", "paris"]
    forms += ["7", "12.5", "1.25x.3", "1.255", "x"]
    expected = lt_proc(tmp_path / "lr.bin", forms)
    assert sum(map(bool, expected)) > 50
    assert [readings(grammar, form) for form in forms] == expected


def test_generation_agrees_with_lt_proc(grammar, sample_dix, program, tmp_path):
    program("lt-comp", "rl", sample_dix, tmp_path / "rl.bin")
    asked = sorted({analysis.reading for analysis in expand(grammar.rules)})
    asked += ["lorry<n><pl>", "ghost<n><sg>", "3.5<num>"]
    stream = "".join(f"^{reading}$\n" for reading in asked)
    lines = program("lt-proc", "-n", tmp_path / "rl.bin", stdin=stream).splitlines()
    marked = program("lt-proc", "-g", tmp_path / "rl.bin", stdin=stream).splitlines()
    expected = [
        set() if mark.startswith("#") else set(line.split("/"))
        for line, mark in zip(lines, marked, strict=True)
    ]
    assert [set(grammar.generate(reading)) for reading in asked] == expected
    assert grammar.generate("cat<n><pl>") == ["cats", "catses"]


def test_expansion_agrees_with_lt_expand(grammar, sample_dix, program):
    lines = program("lt-expand", sample_dix).splitlines()
    expected = {
        tuple(re.split(":>:|:", line))
        for line in lines
        if ":<:" not in line and "__REGEXP__" not in line
    }
    listed = {analysis[:2] for analysis in expand(grammar.rules)}
    # lt-expand and lt-comp differ over variants, and we follow lt-comp.
    assert all(form.startswith("color") for form, _ in listed ^ expected)
    assert len(listed) > 50


@pytest.mark.parametrize(
    "cut", ["cat", "cat^s^'s", "cit^ies", "re^paint^ed", "walk^ed^ out", "mice", "12.5"]
)
def test_cuts_lie_where_paradigms_begin_and_end(grammar, cut):
    assert grammar.analyze(cut.replace("^", ""))[0].morphs == cut.split("^")


def test_the_lighter_reading_comes_first(grammar):
    assert [analysis.tags[0] for analysis in grammar.analyze("walks")] == ["n", "vblex"]


def test_running_text_takes_the_longest_multiword(sample_dix):
    [sentence] = load_analyzer(sample_dix).analyze_text(["By and by cats walked out by and walked"])
    forms = [form for form, _ in sentence]
    assert forms == ["By and by", "cats", "walked out", "by", "and", "walked"]


@pytest.mark.parametrize("lowered", [False, True])
def test_sifting_many_words_loses_none_that_is_known(grammar, lowered):
    forms = [analysis.form for analysis in expand(grammar.rules)] + ["12.5", "", "жж"]
    words = [
        changed
        for form in forms
        for changed in (form, form.lower(), form.upper(), form.title(), form[:-1], form + "s")
    ]
    look_up = grammar.analyze_lowered if lowered else grammar.analyze
    assert grammar.analyze_all(words, lowered) == list(map(look_up, words))
    assert grammar.sift(words, whole=True).tolist() == [bool(grammar.analyze(w)) for w in words]


@pytest.mark.parametrize("as_json", [False, True])
def test_a_long_text_is_printed_as_its_lines_are_one_by_one(sample_dix, monkeypatch, as_json):
    monkeypatch.setattr("corpora.reading.lines._BLOCK_CHARACTERS", 3000)
    monkeypatch.setattr("segmentation.analyzer.text.forms._REMEMBERED_FORMS", 200)
    starts = ["By and by cats", "", "by, and by Szt. Anna", "walked out", "WALKED OUT by and"]
    lines = [start and f"{start} w{number}" for number in range(150) for start in starts]
    analyzer, printer = load_analyzer(sample_dix), Printer(as_json=as_json)
    alone = [sentence for line in lines for sentence in analyzer.analyze_text([line])]
    assert list(analyzer.analyze_text(lines)) == alone
    printed = b"".join(printer.blocks(analyzer.analyze_blocks(lines, None, None)))
    assert printed == b"".join(map(printer.sentence, alone))
    if as_json:
        assert [len(json.loads(line)) for line in printed.splitlines()] == list(map(len, alone))


def test_forms_with_punctuation_are_found_as_by_lt_proc(sample_dix, program, tmp_path):
    program("lt-comp", "lr", sample_dix, tmp_path / "lr.bin")
    lines = ["Szt. Anna", "(Szt. Anna), SZT. ANNA.", "Szt Anna Szt. Paris", "", "...", "by, and by"]
    lines += ["cats, e.g. mice: 12.5 cats.", "e.g.. walked. out", "„walked out”, by and by!"]
    printed = program("lt-proc", "-w", tmp_path / "lr.bin", stdin="\n".join(lines) + "\n")
    expected = [
        [(form, set(found.split("/"))) for form, found in re.findall(r"\^(.*?)/(.*?)\$", line)]
        for line in printed.splitlines()
    ]
    assert expected[0] == [("Szt. Anna", {"Szt. Anna<np>"})]
    assert expected == [
        [(form, {each.reading for each in found} or {f"*{form}"}) for form, found in sentence]
        for sentence in load_analyzer(sample_dix).analyze_text(lines)
    ]


def test_lt_print_of_a_dictionary_analyses_like_it(grammar, sample_dix, program, tmp_path):
    program("lt-comp", "lr", sample_dix, tmp_path / "lr.bin")
    forms = [analysis.form for analysis in expand(grammar.rules)] + ["12.5", "dog"]
    for options in ([], ["-H"]):
        printed = Grammar(program("lt-print", *options, tmp_path / "lr.bin"), Path("printed"))
        assert [readings(printed, form) for form in forms] == [
            readings(grammar, form) for form in forms
        ]


def test_lt_comp_accepts_the_kannada_grammar_and_agrees(kannada, program, lt_proc, tmp_path):
    grammar = kannada.grammar
    program("lt-comp", "lr", grammar.path, tmp_path / "kannada.bin")
    forms = [analysis.form for analysis in sample(grammar.rules, 1500, seed=1)]
    forms += [form[:-1] for form in forms[:300]] + [wx.to_kannada("hudugara xeVseVyiMxa")]
    assert [readings(grammar, form) for form in forms] == lt_proc(tmp_path / "kannada.bin", forms)


def test_debians_macedonian_analyzer_agrees_with_lt_proc(program, lt_proc):
    if not MACEDONIAN.exists():
        pytest.skip("apertium-mkd-bul is not installed")
    grammar = Grammar(program("lt-print", MACEDONIAN), Path("macedonian.att"))
    forms = [analysis.form for analysis in sample(grammar.rules, 500, seed=0)]
    forms += ["книгите", "Градовите", "работевме", "најголемиот", "1999", "жжж"]
    expected = lt_proc(MACEDONIAN, forms)
    assert sum(map(bool, expected)) > 450
    assert grammar.analyze_all(forms) == list(map(grammar.analyze, forms))
    assert [readings(grammar, form) for form in forms] == expected
