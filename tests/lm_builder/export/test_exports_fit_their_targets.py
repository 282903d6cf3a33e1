import re
from dataclasses import replace

import pytest

from corpora.support.errors import InputError
from lm_builder.export.abilities import TARGETS, abilities_of
from lm_builder.export.targets import ExportOptions, export_model, loaded_bytes
from lm_builder.models.model import load_model
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from segmentation.units.marking import STYLES, Marking


def unigrams(path):
    section = path.read_text(encoding="utf-8").split("\\1-grams:\n")[1].split("\n\n")[0]
    return [line.split("\t")[1] for line in section.split("\n")]


def test_nemo_scores_ids_as_characters(pieces, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    tokenizer, model = pieces
    export_model(model, "nemo", tmp_path)
    assert chr(33 + 100) in unigrams(tmp_path / "lm.arpa")  # Python takes this one for a space.
    assert (tmp_path / "lm.arpa").read_bytes().startswith(b"\\data\\\n")
    encoded = " ".join(chr(piece + 100) for piece in tokenizer.encode("az ház ég"))
    [expected] = model.score(["az ház ég"]).known_log10_probability
    assert kenlm.Model(str(tmp_path / "lm.arpa")).score(encoded) == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("target", TARGETS)
def test_each_target_refuses_too_little_memory_before_it_writes(pieces, tmp_path, target):
    with pytest.raises(InputError, match=r"n-grams.* needs \d+M of memory, and the limit is 100M"):
        export_model(pieces[1], target, tmp_path / "out", ExportOptions(memory="100M"))
    assert not list(tmp_path.iterdir())


def test_the_memory_that_a_refusal_states_is_accepted(pieces, tmp_path):
    with pytest.raises(InputError) as refusal:
        export_model(pieces[1], "kenlm", tmp_path, ExportOptions(memory="100M"))
    needed = re.search(r"needs (\d+M)", str(refusal.value))[1]
    assert (
        "lm.bin" in export_model(pieces[1], "kenlm", tmp_path, ExportOptions(memory=needed)).files
    )


def test_nemo_gets_unk_only_as_the_rarest_unigram(pieces, tmp_path):
    """Its reader fails on a longer n-gram with `<unk>`, and gives that unigram to `<unk>`."""
    _, model = pieces
    assert 0 in model.language_model.levels[2].tokens
    export_model(model, "nemo", tmp_path)
    assert (tmp_path / "lm.arpa").read_text(encoding="utf-8").count("<unk>") == 1
    scores = read_arpa(tmp_path / "lm.arpa").levels[0].log10_probability
    assert scores[0] == scores[2:].min()


def test_nemo_gets_the_suffixes_that_another_tool_pruned(write, tmp_path):
    unigrams = "".join(f"-0.6\t{unit}\t-0.1\n" for unit in ("<s>", "</s>", "▁a", "▁b", "c"))
    sections = f"\\1-grams:\n{unigrams}\\2-grams:\n-0.4\t▁a ▁b\t-0.1\n\\3-grams:\n-0.3\t▁a ▁b c\n"
    arpa = write("in.arpa", f"\\data\\\nngram 1=5\nngram 2=1\nngram 3=1\n{sections}\\end\\\n")
    options = ExportOptions(AcousticTokens(("<unk>", "▁a", "▁b", "c")))
    export_model(load_model(arpa), "nemo", tmp_path / "out", options)
    assert "\tf g" in (tmp_path / "out" / "lm.arpa").read_text()


@pytest.mark.parametrize("order", [1, 3])
def test_no_arc_leads_to_state_0_which_icefall_takes_for_none(order, piece_models, tmp_path):
    export_model(piece_models[order], "icefall", tmp_path)
    rows = [line.split() for line in (tmp_path / f"{order}gram.fst.txt").read_text().splitlines()]
    assert rows[0][0] == "0"
    assert min(int(row[1]) for row in rows if len(row) > 2) == 1
    assert {row[0] for row in rows if len(row) == 2} == {row[0] for row in rows}


def test_icefall_has_every_piece_and_a_grammar_over_their_ids(pieces, tmp_path):
    kaldifst = pytest.importorskip("kaldifst")
    tokenizer, model = pieces
    assert export_model(model, "icefall", tmp_path).decoder["backoff_id"] == 36
    assert set(unigrams(tmp_path / "3gram.arpa")) >= set(map(tokenizer.id_to_piece, range(36)))
    text = (tmp_path / "3gram.fst.txt").read_text()
    arcs = [line.split() for line in text.splitlines() if len(line.split()) >= 4]
    assert {int(arc[2]) for arc in arcs} == set(range(1, 37))
    grammar = kaldifst.compile(text)
    assert grammar.start == 0
    kaldifst.arcsort(grammar, sort_type="olabel")
    sentence = kaldifst.make_linear_acceptor(tokenizer.encode("a ház áll itt"))
    path = kaldifst.shortest_path(kaldifst.compose(grammar, sentence))
    [expected] = model.score(["a ház áll itt"]).known_log10_probability
    cost = kaldifst.get_linear_symbol_sequence(path)[3].value
    assert cost == pytest.approx(-2.302585 * expected, abs=0.01)


@pytest.mark.parametrize("target", ["nemo", "icefall"])
def test_other_pieces_than_the_acoustic_models_are_refused(target, pieces, make_model, tmp_path):
    tokenizer, model = pieces
    shuffled = AcousticTokens(tuple(map(tokenizer.id_to_piece, range(35, -1, -1))))
    for wrong, tokens, cause in [
        (model, shuffled, "same order"),
        (make_model("left"), shuffled, "own pieces"),
        (make_model("sentencepiece"), shuffled, "no piece"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_model(wrong, target, tmp_path, ExportOptions(tokens))


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("form", [{}, {"structure": "probing"}, {"quantize": 8}])
def test_kenlm_loads_the_binary_model(order, form, make_model, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model = make_model(order=order)
    export_model(model, "kenlm", tmp_path, ExportOptions(**form))
    [expected] = model.score(["a ház +ak"]).log10_probability
    loaded = kenlm.Model(str(tmp_path / "lm.bin"))
    assert loaded.score("a ház +ak") == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "unknown"),
    [(ExportOptions(unk="<UNK>"), ["<UNK>"]), (ExportOptions(no_unk=True), [])],
)
def test_unknown_word_is_respelled_or_left_out(options, unknown, make_model, tmp_path):
    export_model(make_model(), "arpa", tmp_path, options)
    listed = unigrams(tmp_path / "lm.arpa")
    assert [unit for unit in listed if unit.lower() == "<unk>"] == unknown
    assert (tmp_path / "units.txt").read_text(encoding="utf-8").split() == listed
    model = read_arpa(tmp_path / "lm.arpa")
    assert (10 ** model.next_log10_probabilities(model.start())).sum() == pytest.approx(1, abs=1e-4)


def test_an_arpa_file_takes_the_case_of_the_tokens(make_model, tmp_path):
    tokens = AcousticTokens(("<pad>", "|", *"AÁHZK"))
    export_model(make_model("left", ["ház-ak"]), "arpa", tmp_path, ExportOptions(tokens))
    assert set(unigrams(tmp_path / "lm.arpa")[3:]) == {"HÁZ", "+HÁZ", "AK", "+AK"}


def test_a_few_units_that_cannot_be_spelled_are_left_out_and_listed(
    make_model, letters, messages, tmp_path
):
    model = make_model("left", ["a ház-ak-ban lak-nak a kert-ben áll 7"])
    assert export_model(model, "flashlight", tmp_path, ExportOptions(letters)).missing_units == 2
    assert (tmp_path / "missing.txt").read_text().split() == ["7", "+7"]
    assert "7" not in (tmp_path / "lexicon.txt").read_text(encoding="utf-8")
    assert "Left out" in messages()


def test_tokens_and_a_lexicon_may_be_given_in_memory(make_model, tmp_path):
    options = ExportOptions(["<blk>", "|", "T", "UW"], {"two": ["T UW"]})
    export_model(make_model("left", ["two"], whole_words=True), "flashlight", tmp_path, options)
    assert (tmp_path / "lexicon.txt").read_text() == "two\tT UW |\n"


def test_an_accent_may_be_a_token_of_its_own(make_model, tmp_path):
    tokens = AcousticTokens(("<pad>", "|", "\u0301", *"haz"))
    export_model(make_model("right", ["ház"]), "flashlight", tmp_path, ExportOptions(tokens))
    assert "ház\th a \u0301 z |\n" in (tmp_path / "lexicon.txt").read_text(encoding="utf-8")


def with_tokens(symbols):
    return ExportOptions(AcousticTokens(("<blk>", *symbols)))


@pytest.mark.parametrize(
    ("shape", "target", "options", "cause"),
    [
        ({}, "pyctcdecode", None, "whole words"),
        ({"order": 7}, "flashlight", None, "at most 6"),
        ({"order": 7, "whole_words": True}, "pyctcdecode", None, "at most 6"),
        ({}, "kaldi", with_tokens("|абвгд"), "cannot spell"),
        ({}, "kaldi", with_tokens("|aábehiklnortzAÁBEHIKLNORTZ"), "case differs"),
        ({}, "kaldi", with_tokens(["▁th", "▁a", "e"]), "own pieces"),
        (
            {"sentences": ["a-b"]},
            "arpa",
            with_tokens(["▁", "a", "b", "▁ab", "▁ba", "ab", "ba", "▁aa"]),
            "no unit",
        ),
        ({"sentences": ["a A"], "whole_words": True}, "pyctcdecode", with_tokens("|a"), "both"),
        ({"whole_words": True}, "pyctcdecode", with_tokens(["Ġa", "b"]), "byte-level"),
        ({}, "kaldi", with_tokens(["a", "##a", "##b"]), "WordPiece"),
        ({}, "arpa", ExportOptions(unk="ház"), "--unk"),
        ({}, "kaldi", ExportOptions(unk="two words"), "--unk"),
        ({}, "nemo", ExportOptions(lexicon_free=True), "takes no --lexicon-free"),
        ({}, "arpa", ExportOptions(quantize=8), "takes no --quantize"),
        ({}, "kenlm", ExportOptions(structure="probing", quantize=8), "only a trie"),
        ({}, "onnx", None, "own pieces"),
        ({}, "kaldy", None, "did you mean kaldi"),
    ],
)
def test_a_mismatch_is_refused_and_nothing_is_written(
    shape, target, options, cause, make_model, tmp_path
):
    with pytest.raises(InputError, match=cause):
        export_model(make_model(**shape), target, tmp_path / "out", options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("real", "claimed"),
    [
        ("both", "left"),
        ("right", "left"),
        ("tag", "left"),
        ("left", "tag"),
        ("left", "sentencepiece"),
    ],
)
def test_a_wrong_marking_is_refused(real, claimed, make_model, tmp_path):
    with pytest.raises(InputError, match="--marking"):
        export_model(replace(make_model(real), marking=Marking(claimed)), "arpa", tmp_path)


def test_exporting_again_leaves_no_stale_file_and_keeps_the_users(make_model, letters, tmp_path):
    export_model(make_model(), "kaldi", tmp_path, ExportOptions(letters))
    assert (tmp_path / "HLG.fst").exists()
    (tmp_path / "notes.txt").write_text("mine")
    export_model(make_model(), "kaldi", tmp_path)
    assert not (tmp_path / "HLG.fst").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("target", [name for name, able in TARGETS.items() if not able.neural])
def test_a_target_takes_what_its_abilities_say(target, pieces, make_model, letters, tmp_path):
    if TARGETS[target].own_pieces:
        models, options = [pieces[1]], ExportOptions()
    else:
        able, options = TARGETS[target], ExportOptions(letters)
        shape = {"order": able.max_order or 8, "whole_words": able.whole_words}
        models = [make_model(style, **shape) for style in STYLES if style in able.markings]
    for model in models:
        export_model(model, target, tmp_path, options)
        [loaded] = tmp_path.glob(abilities_of(target, options.tokens).loads)
        assert loaded.stat().st_size == loaded_bytes(model, target, options)


def test_tokens_that_are_pieces_need_a_model_of_them():
    tokens = AcousticTokens(("<blk>", "▁a", "b"))
    needing = {target for target in TARGETS if abilities_of(target, tokens).own_pieces}
    assert needing == TARGETS.keys() - {"pyctcdecode"}
