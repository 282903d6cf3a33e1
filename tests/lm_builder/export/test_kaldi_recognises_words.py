"""The `lang` folder in Kaldi's own programs, and what its scripts ask of one."""

import pytest

from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import STYLES
from tests.lm_builder.kaldi_tools import Monophones, kaldi, needs_kaldi, read_symbols

# The audio favours "kort" and "állnek", and "bankban" is in no training sentence.
HEARD = "a k[oe]rtben álln[ea]k a bankban"


@needs_kaldi
@pytest.mark.parametrize("style", STYLES)
def test_kaldi_finds_our_decoders_words_and_their_times(
    style, make_model, letters, speak, tmp_path
):
    model = make_model(style)
    export_model(model, "kaldi", tmp_path / "lang")
    recognizer = Monophones(tmp_path / "lang", tmp_path / "mono")
    found = recognizer.decode({"u": f"_{HEARD.replace(' a ', '_a ')}_"})["u"]
    ours = Decoder(model, letters).best(speak(HEARD, letters), Weights())
    assert (
        model.marking.rejoin_units(found).words
        == ours
        == ["a", "kertben", "állnak", "a", "bankban"]
    )

    rows = [line.split() for line in recognizer.ctm().splitlines()]
    spans = model.marking.rejoin_units([row[4] for row in rows]).spans
    starts = [round(100 * float(rows[first][2])) for first, _ in spans]
    lengths = [round(100 * sum(float(row[3]) for row in rows[slice(*span)])) for span in spans]
    assert (starts, lengths) == ([5, 8, 29, 52, 55], [3 * len(word) for word in ours])


@needs_kaldi
def test_l_aligns_a_transcript_for_training(make_model, tmp_path):
    model = make_model("tag")
    export_model(model, "kaldi", tmp_path / "lang")
    recognizer = Monophones(tmp_path / "lang", tmp_path / "mono")
    labels = {unit: label for label, unit in recognizer.words.items()}
    transcript = " ".join(str(labels[unit]) for unit in ["<w>", "a", "<w>", "ház", "ak", "<w>"])
    scores = "\n".join(" ".join(map(str, row)) for row in recognizer.scores("a_házak"))
    (recognizer.folder / "scores").write_text(f"u [\n{scores} ]\n")
    aligned = recognizer.run(
        "compile-train-graphs tree final.mdl lang/L.fst ark:- ark:- |"
        "align-compiled-mapped final.mdl ark:- ark:scores ark:- |"
        "ali-to-phones final.mdl ark:- ark,t:-",
        f"u {transcript}\n",
    )
    phones = read_symbols(tmp_path / "lang" / "phones.txt")
    heard = [phones[int(label)] for label in aligned.split()[1:]]
    assert heard == ["a_S", "SIL", "h_B", "á_I", "z_I", "a_I", "k_E"]


@needs_kaldi
@pytest.mark.parametrize(("rare", "likely"), [("to", "two"), ("two", "to")])
def test_the_likelier_pronunciation_decides(rare, likely, make_model, write, tmp_path):
    lexicon = write("lexiconp.txt", f"{rare} 0.1 t u\n{rare} 1.0 t o\n{likely} 1.0 t u\n")
    model = make_model("left", ["to", "two"], whole_words=True)
    export_model(model, "kaldi", tmp_path / "lang", ExportOptions(lexicon=lexicon))
    assert Monophones(tmp_path / "lang", tmp_path / "mono").decode({"u": "tu"}) == {"u": [likely]}


@needs_kaldi
def test_gaps_in_the_text_do_not_make_kaldi_print_unk(model_with_gaps, tmp_path):
    export_model(model_with_gaps, "kaldi", tmp_path / "lang")
    recognizer = Monophones(tmp_path / "lang", tmp_path / "mono")
    assert recognizer.decode({"u": ["a", ("SIL", "SPN"), *"ház"]}) == {"u": ["▁a", "▁ház"]}


@needs_kaldi
@pytest.mark.parametrize("order", [1, 2, 8])
def test_g_is_sorted_and_deterministic_and_scores_as_the_model(order, make_model, tmp_path):
    model, units = make_model(order=order), "a kert +ek +ban lak +ik"
    export_model(model, "kaldi", tmp_path)
    facts = dict(line.rsplit(None, 1) for line in kaldi("fstinfo G.fst", tmp_path).splitlines())
    assert facts["input label sorted"] == facts["input deterministic"] == facts["accessible"] == "y"
    for name in ("L.fst", "L_disambig.fst"):
        kaldi(f"fstinfo {name} | grep -E 'output label sorted +y'", tmp_path)
    path = "".join(f"{n} {n + 1} {unit}\n" for n, unit in enumerate(units.split())) + "6\n"
    costs = kaldi(
        "fstcompile --acceptor --isymbols=words.txt | fstcompose G.fst - | fsttopsort |"
        "fstshortestdistance --reverse",
        tmp_path,
        path,
    )
    [expected] = model.score([units]).log10_probability
    assert float(costs.split()[1]) == pytest.approx(-2.302585 * expected, abs=1e-3)


@needs_kaldi
@pytest.mark.parametrize("style", STYLES)
def test_mkgraphs_sums_over_paths_leave_each_sentence_its_cost(style, make_model, tmp_path):
    """If L had two ways to back off between words, `mkgraph.sh` would favour short words."""
    model = make_model(style)
    export_model(model, "kaldi", tmp_path)
    units = model.marking.sentence([model.marking.mark([word]) for word in ("ik", "ok", "kert")])
    path = "".join(f"{n} {n + 1} {unit}\n" for n, unit in enumerate(units)) + f"{len(units)}\n"
    kaldi("fstcompile --acceptor --isymbols=words.txt > said.fst", tmp_path, path)
    best, summed = (
        kaldi(
            f"fsttablecompose L_disambig.fst G.fst | fstdeterminizestar --use-log={in_log} |"
            "fstcompose - said.fst | fsttopsort | fstshortestdistance --reverse",
            tmp_path,
        ).split()[1]
        for in_log in ("false", "true")
    )
    assert float(summed) == pytest.approx(float(best), abs=0.01)


@pytest.mark.parametrize("given", [False, True])
def test_the_phone_lists_agree_as_kaldis_scripts_demand(given, make_model, write, tmp_path):
    places = ["_B", "_E", "_I", "_S"]
    listed = [phone + place for phone in ("SIL", "NSN") for place in ["", *places]]
    listed = ["<eps>", *listed, *(phone + place for phone in "ba" for place in places)]
    table = write("phones", "".join(f"{name} {n}\n" for n, name in enumerate(listed)))
    lang = tmp_path / "lang"
    options = ExportOptions(phones=table if given else None)
    export_model(make_model("tag", ["a-b ab"]), "kaldi", lang, options)
    phones = read_symbols(lang / "phones.txt")

    def read(name):
        names, labels = (
            (lang / "phones" / f"{name}.{kind}").read_text().replace("shared split ", "").split()
            for kind in ("txt", "int")
        )
        assert names == [phones[int(label)] for label in labels] != []
        if name not in ("sets", "roots", "extra_questions"):
            assert (lang / "phones" / f"{name}.csl").read_text() == ":".join(labels) + "\n"
        return names

    real = read("silence") + read("nonsilence")
    assert sorted(["<eps>", *real, *read("disambig")]) == sorted(phones.values())
    assert sorted(read("sets")) == sorted(read("roots")) == sorted(real)
    assert {name[:3] for name in read("silence")} == {"SIL", "NSN" if given else "SPN"}
    assert read("optional_silence") == ["SIL"]
    assert read("context_indep") == read("silence")
    assert set(read("extra_questions")) == set(real)
    covered = [line for line in (lang / "topo").read_text().splitlines() if line[0] != "<"]
    assert sorted(phones[int(label)] for label in " ".join(covered).split()) == sorted(real)
    assert not list(lang.glob("phones/word_boundary*"))


def test_a_unit_with_white_space_is_left_out_and_listed(make_model, tmp_path):
    model = make_model("left", ["a ház a kert áll itt ma"] * 9 + ["ház_kert"], whole_words=True)
    model.language_model.units = [unit.replace("_", "\u00a0") for unit in model.units]
    assert export_model(model, "kaldi", tmp_path).missing_units == 1
    written = [path for path in tmp_path.rglob("*.txt") if "\u00a0" in path.read_text("utf-8")]
    assert written == [tmp_path / "missing.txt"]


def test_a_graph_states_its_memory_and_is_refused_if_it_would_not_fit(
    make_model, letters, messages, tmp_path
):
    with pytest.raises(InputError, match=r"graph .* needs \d\d\dM of memory, and the limit is 50M"):
        export_model(make_model(), "kaldi", tmp_path / "lang", ExportOptions(letters, memory="50M"))
    assert not list(tmp_path.iterdir())
    export_model(make_model(), "kaldi", tmp_path / "lang")
    assert "MB to build" in messages()


def test_the_lexicon_lists_no_unit_without_phones(make_model, tmp_path):
    export_model(make_model("sentencepiece", ["a -ház"]), "kaldi", tmp_path)
    assert "▁" in read_symbols(tmp_path / "words.txt").values()
    lines = (tmp_path / "lexicon.txt").read_text(encoding="utf-8").splitlines()
    assert min(len(line.split()) for line in lines) == 2
