import json
import shutil
from dataclasses import replace

import pytest

from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.models.model import load_model
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.pipeline.run import run
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from segmentation.units.marking import Marking

TEXT = [
    f"{a} {b} {c}"
    for a in ("a ház", "az ól")
    for b in ("áll", "ég", "nő")
    for c in ["itt", "ott", "ma"]
]


def unigrams(path):
    section = path.read_text(encoding="utf-8").split("\\1-grams:\n")[1].split("\n\n")[0]
    return [line.split("\t")[1] for line in section.split("\n")]


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    """An acoustic model's tokenizer, laid out as icefall's, and a model over its pieces."""
    import sentencepiece

    folder = tmp_path_factory.mktemp("pieces")
    (folder / "train.txt").write_text("\n".join(TEXT), encoding="utf-8")
    sentencepiece.SentencePieceTrainer.train(
        input=folder / "train.txt", model_prefix=folder / "bpe", model_type="bpe", vocab_size=36,
        user_defined_symbols=["<blk>", "<sos/eos>"], unk_id=2, bos_id=-1, eos_id=-1, minloglevel=2,
    )  # fmt: skip
    recipe = {
        "corpus": {"train": str(folder / "train.txt")},
        "segmenters": [{"type": "sentencepiece", "path": str(folder / "bpe.model")}],
        "models": [{"type": "ngram", "order": 3}],
    }
    [row] = run(recipe, folder / "run").rows
    tokenizer = sentencepiece.SentencePieceProcessor(str(folder / "bpe.model"))
    return tokenizer, load_model(folder / "run" / row.path)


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
    sentence = kaldifst.make_linear_acceptor(tokenizer.encode(TEXT[0]))
    path = kaldifst.shortest_path(kaldifst.compose(grammar, sentence))
    [expected] = model.score([TEXT[0]]).known_log10_probability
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


def test_pyctcdecode_folder_has_words_in_the_tokens_case(make_model, tmp_path):
    tokens = AcousticTokens(("<pad>", "<unk>", "|", *"AÁHZK"))
    model = make_model("left", ["a ház", "a ház-ak"], whole_words=True)
    export_model(model, "pyctcdecode", tmp_path, ExportOptions(tokens))
    alphabet = json.loads((tmp_path / "alphabet.json").read_text(encoding="utf-8"))
    assert alphabet == {"labels": ["", "⁇", " ", *"AÁHZK"], "is_bpe": False}
    inner = tmp_path / "language_model"
    assert {path.name for path in inner.iterdir()} == {"attrs.json", "unigrams.txt", "lm.arpa"}
    words = (inner / "unigrams.txt").read_text(encoding="utf-8").split()
    assert words == unigrams(inner / "lm.arpa")[3:] == ["A", "HÁZ", "HÁZAK"]


@pytest.mark.skipif(not shutil.which("build_binary"), reason="needs KenLM's build_binary")
@pytest.mark.parametrize("order", [1, 3])
def test_kenlm_loads_the_binary_model(order, make_model, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model = make_model(order=order)
    export_model(model, "kenlm", tmp_path)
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
        ({}, "arpa", ExportOptions(unk="ház"), "--unk"),
        ({}, "kaldi", ExportOptions(unk="two words"), "--unk"),
        ({}, "nemo", ExportOptions(lexicon_free=True), "takes no --lexicon-free"),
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
