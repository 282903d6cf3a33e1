import io

import pytest
import sentencepiece

from corpora.support.errors import InputError
from lm_builder import Marking, train_segmenter
from segmentation.units.tokenizer import Tokenizer


def acoustic_model(path, text, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.splitlines()), model_writer=model, vocab_size=200,
        character_coverage=1.0, minloglevel=2, **options,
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
    assert tokenizer.units == [processor.id_to_piece(piece) for piece in range(200)]
    line = "a kertekben sétálunk"
    assert tokenizer.segment(line).split() == processor.encode(line, out_type=str)
    # The first has an unknown character; the model's own NFKC would turn the second into m2.
    assert tokenizer.segment("q漢 m²").split() == ["▁q漢", "▁m²"]


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [(str.upper, {}, "letter case"), (str.lower, {"add_dummy_prefix": False}, "word starts")],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, hungarian, text, change, options, cause):
    acoustic_model(tmp_path / "am.model", change(text), **options)
    with pytest.raises(InputError, match=cause):
        train_segmenter("sentencepiece", hungarian / "dev.txt", path=tmp_path / "am.model")


def test_another_file_is_not_taken_for_a_model(hungarian):
    with pytest.raises(InputError, match="not a SentencePiece model"):
        train_segmenter("sentencepiece", hungarian / "dev.txt", path=hungarian / "dev.txt")
