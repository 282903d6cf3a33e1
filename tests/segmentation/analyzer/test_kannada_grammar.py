from collections import Counter

import pytest

from corpora.support.errors import InputError
from segmentation.analyzer import wx
from segmentation.analyzer.rules.forms import sample
from segmentation.analyzer.stems.grow import propose_stems
from segmentation.analyzer.stems.listed import read_stems, with_stems, write_stems

# The tables of "Developing a Hybrid Morphological Analyzer for Low-Resource Languages".
DECLENSION = {
    "nom": ("huduga, huduganu", "hudugaru", "aNNaMxiru"),
    "acc": ("huduganannu", "hudugarannu", "aNNaMxirannu"),
    "ins": ("huduganiMxa", "hudugariMxa", "aNNaMxiriMxa"),
    "dat": (
        "huduganigeV, huduganigAgi, huduganigoskara",
        "hudugarigeV, hudugarigAgi, hudugarigoskara",
        "aNNaMxirigeV, aNNaMxirigAgi, aNNaMxirigoskara",
    ),
    "abl": (
        "hudugana deVseVyiMxa, huduganiMxa",
        "hudugara deVseVyiMxa, hudugariMxa",
        "aNNaMxira deVseVyiMxa",
    ),
    "gen": ("hudugana", "hudugara", "aNNaMxira"),
    "loc": ("huduganalli", "hudugaralli", "aNNaMxiralli"),
    "voc": ("hudugane, hudugA", "hudugare", "aNNaMxire"),
}
CONJUGATION = {
    ("<singular>", "first"): "kaliweVnu kaliyuwwixxeneV kaliyuwweneV",
    ("<plural>", "first"): "kaliweVvu kaliyuwwixxeveV kaliyuwweveV",
    ("<singular>", "second"): "kaliweV kaliyuwwixxIya kaliyuwwIya",
    ("<plural>", "second"): "kaliwiri kaliyuwwixxIri kaliyuwwIri",
    ("<singular><masc>", "third"): "kaliwanu kaliyuwwixxAneV kaliyuwwAneV",
    ("<singular><fem>", "third"): "kaliwalYu kaliyuwwixxAlYeV kaliyuwwAlYeV",
    ("<singular><neut>", "third"): "kaliyiwu kaliyuwwixeV kaliyuwwaxeV",
    ("<plural><masc>", "third"): "kaliwaru kaliyuwwixxAreV kaliyuwwAreV",
    ("<plural><fem>", "third"): "kaliwaru kaliyuwwixxAreV kaliyuwwAreV",
    ("<plural><neut>", "third"): "kaliwavu kaliyuwwiveV kaliyuwwaveV",
}
EXAMPLES = [
    ("xeviyalli", "xevi<n><sg><loc><f>"),
    ("uliyiwu", "uli<verb><singular><neut><past><third_person>"),
    ("Iwanalli", "Iwa<pn><sg><loc><m>"),
    ("awwa", "awwa<avy>"),
    ("eVMtu", "eVMtu<snk>"),
    ("kliRta", "kliRta<guna>"),
]
PUBLISHED = [
    *EXAMPLES,
    *[
        (form, f"{noun}<{case}><m>")
        for case, row in DECLENSION.items()
        for noun, cell in zip(("huduga<n><sg>", "huduga<n><pl>", "aNNa<n><pl>"), row, strict=True)
        for form in cell.split(", ")
    ],
    *[
        (form, f"kali<verb>{agreement}<{tense}><{person}_person>")
        for (agreement, person), row in CONJUGATION.items()
        for tense, form in zip(("past", "present", "future"), row.split(), strict=True)
    ],
]


def test_every_published_form_is_analysed_and_generated_in_both_scripts(kannada):
    for form, reading in PUBLISHED:
        in_script = wx.to_kannada(form), wx.respell_reading(reading, wx=False)
        for word, wanted in ((form, reading), in_script):
            assert wanted in [analysis.reading for analysis in kannada.analyze([word])[0]]
            # The postposition is generated in its standard spelling, with a dental.
            assert word in kannada.grammar.generate(wanted) or "deVseV" in form


def test_the_published_examples_come_first(kannada):
    found = kannada.analyze([form for form, _ in EXAMPLES])
    assert [analyses[0][:2] for analyses in found] == EXAMPLES


def test_it_has_the_85_paradigms_and_a_thousand_stems(kannada):
    dictionary = kannada.grammar.dictionary
    models = [name for name in dictionary.paradigms if "__" in name]
    classes = Counter(name.split("__")[1] for name in models)
    assert classes == {"n": 29, "verb": 42, "pn": 11, "avy": 1, "guna": 1, "snk": 1}
    entries = {entry for entry in dictionary.entries if entry[-1] in models}
    assert len(entries) > 1000
    assert {entry[-1] for entry in entries} == set(models)


@pytest.mark.parametrize(
    ("latin", "script"),
    [("huduganigeV", "ಹುಡುಗನಿಗೆ"), ("aNNaMxiru", "ಅಣ್ಣಂದಿರು"), ("prakqwi", "ಪ್ರಕೃತಿ"),
     ("koVlYlYu", "ಕೊಳ್ಳು"), ("eVMtu", "ಎಂಟು"), ("xuHKa", "ದುಃಖ"), ("bas 12", "ಬಸ್ 12")],
)  # fmt: skip
def test_wx_spelling(latin, script):
    assert (wx.to_kannada(latin), wx.to_wx(script)) == (script, latin)


def test_only_valid_wx_is_taken_for_it():
    texts = ["maneV", "kalYeV-bara", "Vienna", "YouTube", "ಮನೆ", "ಮನೆgeV", "12"]
    assert [text for text in texts if wx.is_wx(text)] == ["maneV", "kalYeV-bara"]


def test_cuts_survive_both_scripts(kannada):
    assert kannada.analyze(["mAdixalYu"])[0][0].morphs == ["mAd", "ixa", "lYu"]
    for analysis in sample(kannada.grammar.rules, 300, seed=0):
        assert wx.analysis_in_kannada(wx.analysis_in_wx(analysis)) == analysis


def test_a_stem_is_added_with_one_line(kannada, tmp_path):
    path = tmp_path / "stems.tsv"
    path.write_text("# mine\ngoVNagu mAdu__verb\nಗುಲಗಂಜಿ\tkitaki__n\n", encoding="utf-8")
    grammar = with_stems(kannada.grammar, read_stems(path, kannada.grammar))
    assert grammar.generate("goVNagu<verb><singular><fem><past><third_person>") == ["goVNagixalYu"]
    assert grammar.generate("ಗುಲಗಂಜಿ<n><pl><nom><o>") == ["ಗುಲಗಂಜಿಗಳು"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("mara puswaka_n", "did you mean puswaka__n"), ("mara mAdu__verb", "end in"), ("mara", "add")],
)
def test_a_wrong_stem_line_is_explained(kannada, tmp_path, line, message):
    (tmp_path / "stems").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_stems(tmp_path / "stems", kannada.grammar)


def test_growing_takes_only_stems_that_several_forms_bear_out(kannada, tmp_path):
    words = [
        "woraNaxalli",
        "woraNagalYu",
        "woraNagalYannu",
        "woraNagalYa",
        "woraNakkeV",
        "maraxalli",
        "goVNagixanu",
        "goVNaguwwAlYeV",
        "goVNagalu",
        "sasiyannu",
        "sasigalYu",
    ]
    stems = propose_stems(kannada.grammar, map(wx.to_kannada, words), least_forms=3)
    found = [(wx.to_wx(stem.lemma), stem.paradigm, len(stem.evidence)) for stem in stems]
    assert found == [("woraNa", "puswaka__n", 5), ("goVNagu", "mAdu__verb", 3)]
    write_stems(tmp_path / "stems", stems)
    assert [s[:3] for s in read_stems(tmp_path / "stems", kannada.grammar)] == [
        s[:3] for s in stems
    ]
