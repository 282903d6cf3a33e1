import pytest

from corpora.tokens import TokenText
from lm_builder.models.model import Model, load_model
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.pipeline.run import run
from segmentation.units.marking import Marking

PIECE_TEXT = [
    f"{a} {b} {c}"
    for a in ("a ház", "az ól")
    for b in ("áll", "ég", "nő")
    for c in ["itt", "ott", "ma"]
]


@pytest.fixture(scope="session")
def tokenizer_folder(tmp_path_factory):
    """`bpe.model`, an acoustic model's tokenizer laid out as icefall's, and its `train.txt`."""
    import sentencepiece

    folder = tmp_path_factory.mktemp("pieces")
    (folder / "train.txt").write_text("\n".join(PIECE_TEXT), encoding="utf-8")
    sentencepiece.SentencePieceTrainer.train(
        input=folder / "train.txt", model_prefix=folder / "bpe", model_type="bpe", vocab_size=36,
        user_defined_symbols=["<blk>", "<sos/eos>"], unk_id=2, bos_id=-1, eos_id=-1, minloglevel=2,
    )  # fmt: skip
    return folder


@pytest.fixture(scope="session")
def piece_models(tokenizer_folder):
    """Models over those pieces, by order. The text has words that the pieces cannot spell."""
    text = tokenizer_folder / "gaps.txt"
    text.write_text("\n".join([*PIECE_TEXT, *["a ház xyx"] * 9]), encoding="utf-8")
    recipe = {
        "corpus": {"train": str(text)},
        "segmenters": [{"type": "sentencepiece", "path": str(tokenizer_folder / "bpe.model")}],
        "models": [{"type": "ngram", "order": order} for order in (1, 3)],
    }
    rows = run(recipe, tokenizer_folder / "run").rows
    models = [load_model(tokenizer_folder / "run" / row.path) for row in rows]
    return {model.language_model.order: model for model in models}


@pytest.fixture(scope="session")
def pieces(tokenizer_folder, piece_models):
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(str(tokenizer_folder / "bpe.model")), piece_models[
        3
    ]


@pytest.fixture(scope="session")
def model_with_gaps():
    """A model in which `<unk>` is by far the likeliest unit after `▁a`."""
    sentences = [["▁a", "<unk>", "▁ház"]] * 20 + [["▁a", "▁kert", "▁ház"]]
    return Model(estimate(TokenText.from_sentences(sentences), 3), Marking("sentencepiece"))
