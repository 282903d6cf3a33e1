import io

import pytest
import sentencepiece

from corpora.support.errors import InputError
from lm_builder import Marking, load_segmenter, train_segmenter
from segmentation.units.tokenizer import Tokenizer


def acoustic_model(path, text, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.splitlines()), model_writer=model,
        character_coverage=1.0, minloglevel=2, **{"vocab_size": 200, **options},
    )  # fmt: skip
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


@pytest.fixture(scope="module")
def text(hungarian):
    return (hungarian / "dev.txt").read_text(encoding="utf-8").lower() + "100% m2\n"


@pytest.mark.parametrize("model", ["unigram", "bpe"])
@pytest.mark.parametrize("size", [2, 120])
def test_the_size_is_a_ceiling_and_never_fatal(tmp_path, model, size):
    (tmp_path / "text").write_text("ház kert\n", encoding="utf-8")
    segmenter = train_segmenter("sentencepiece", tmp_path / "text", model=model, vocab_size=size)
    assert set("házkert") <= segmenter.inventory.morphs
    assert len(segmenter.inventory.morphs) <= max(size, len("házkert"))


def test_text_is_not_rewritten_and_joiners_stay(tmp_path):
    line = "m² ಸಾಫ್ಟ್\u200cವೇರ್ ﬁn"
    (tmp_path / "text").write_text(line, encoding="utf-8")
    tokenizer = Tokenizer(train_segmenter("sentencepiece", tmp_path / "text"))
    assert tokenizer.marking.rejoin(tokenizer.segment(line)) == line


def test_one_line_of_ten_megabytes_is_learned_from(tmp_path):
    (tmp_path / "text").write_text("ház kertekben " * 700_000 + "quux", encoding="utf-8")
    assert "q" in train_segmenter("sentencepiece", tmp_path / "text").inventory.morphs


def test_a_huge_text_is_sampled_and_still_covered(tmp_path):
    (tmp_path / "counts").write_text("1 quux\n9000000000000 ház\n", encoding="utf-8")
    tokenizer = Tokenizer(train_segmenter("sentencepiece", tmp_path / "counts", format="counts"))
    assert tokenizer.segment("ház quux") == "ház q +u +u +x"


def test_the_lone_word_mark_is_a_unit_only_in_its_own_marking(hungarian):
    segmenter = train_segmenter("sentencepiece", hungarian / "dev.txt", vocab_size=10)
    assert Tokenizer(segmenter, Marking("sentencepiece")).segment("ház") == "▁ h á z"
    assert Tokenizer(segmenter, Marking("left")).segment("ház") == "h +á +z"


def test_an_acoustic_models_pieces_are_exactly_the_units(tmp_path, text):
    processor = acoustic_model(tmp_path / "am.model", text)
    (tmp_path / "text").write_text(text, encoding="utf-8")
    tokenizer = Tokenizer(
        train_segmenter("sentencepiece", tmp_path / "text", path=tmp_path / "am.model")
    )
    assert sorted(tokenizer.units) == sorted(map(processor.id_to_piece, range(200)))
    line = "a kertekben sétálunk"
    assert tokenizer.segment(line).split() == processor.encode(line, out_type=str)
    # The first has an unknown character; the model's own NFKC would turn the second into m2.
    assert tokenizer.segment("q漢 m²") == "<unk> <unk>"


def brought(tmp_path, text, **options):
    processor = acoustic_model(tmp_path / "am.model", text, **options)
    train_segmenter("sentencepiece", text.splitlines(), path=tmp_path / "am.model").save(
        tmp_path / "pieces"
    )
    return processor, load_segmenter(tmp_path / "pieces")


def test_the_command_counts_the_words_that_it_cannot_spell(tmp_path, text, cli):
    brought(tmp_path, text)
    result = cli("segment", tmp_path / "pieces", "--marking", "left", stdin="a q漢 a q漢\n")
    assert result.stdout == "a <unk> a <unk>\n"
    assert "for 2 words" in result.stderr


@pytest.mark.parametrize(
    "options",
    [
        {"add_dummy_prefix": False},
        {"byte_fallback": True, "vocab_size": 400},
        {"model_type": "bpe", "user_defined_symbols": ["[noise]", "\n", "\t", "ker"]},
        {"model_type": "char"},
        {"normalization_rule_name": "nmt_nfkc_cf", "unk_piece": "[UNK]", "pad_id": 3},
    ],
    ids=str,
)
def test_any_kind_of_model_gives_its_own_pieces(tmp_path, text, options):
    processor, tokenizer = brought(tmp_path, text, **options)
    line = "a kertekben sétálunk" + " q漢" * ("byte_fallback" in options)
    in_a_sentence = processor.encode(f"a {line}", out_type=str)
    units = tokenizer.segment(line).split()
    assert units == in_a_sentence[len(processor.encode("a")) :]
    assert set(units) <= set(tokenizer.units)


def test_a_model_that_marks_word_ends_gives_its_cuts(tmp_path, text):
    processor, tokenizer = brought(tmp_path, text, treat_whitespace_as_suffix=True)
    for word in ("a", "kertekben", "sétálunk"):
        pieces = [piece.rstrip("▁") for piece in processor.encode(word, out_type=str)]
        assert tokenizer.segmenter.morphs(word) == [list(filter(None, pieces))]
        assert tokenizer.marking.rejoin(tokenizer.segment(word)) == word


def test_a_model_in_another_case_is_refused(tmp_path, hungarian, text):
    acoustic_model(tmp_path / "am.model", text.upper())
    with pytest.raises(InputError, match="letter case"):
        train_segmenter("sentencepiece", hungarian / "dev.txt", path=tmp_path / "am.model")


def test_another_file_is_not_taken_for_a_model(hungarian):
    with pytest.raises(InputError, match="not a SentencePiece model"):
        train_segmenter("sentencepiece", hungarian / "dev.txt", path=hungarian / "dev.txt")
