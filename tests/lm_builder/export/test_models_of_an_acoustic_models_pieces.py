"""From each file that a tokenizer comes in, a segmenter that cuts as the tokenizer does."""

import json
import shutil

import pytest
import sentencepiece

from benchmarks.peer_decoders import Flashlight
from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from lm_builder import ExportOptions, export_model, load_model, read_tokens, run
from lm_builder.export.pieces.segmenter import segmenter_for_tokens


@pytest.fixture(scope="module")
def text(hungarian):
    lines = (hungarian / "train.txt").read_text(encoding="utf-8").splitlines()
    return [" ".join(Normalizer().words(line)) for line in lines]


def train_pieces(text, prefix, kind):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text), model_prefix=prefix, model_type=kind, vocab_size=300,
        character_coverage=1.0, normalization_rule_name="identity", minloglevel=2, num_threads=1,
    )  # fmt: skip
    return sentencepiece.SentencePieceProcessor(f"{prefix}.model")


@pytest.fixture(scope="module")
def trained(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    return folder, {kind: train_pieces(text, folder / kind, kind) for kind in ("bpe", "unigram")}


def ids_of(entry, text):
    return sentencepiece.SentencePieceProcessor(entry["path"]).encode(text, num_threads=1)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_sentencepieces_own_files_cut_exactly(kind, trained, text, tmp_path):
    folder, originals = trained
    model = folder / f"{kind}.model"
    assert segmenter_for_tokens(model, tmp_path) == {"type": "sentencepiece", "path": str(model)}
    assert segmenter_for_tokens(folder / f"{kind}.vocab", tmp_path)["path"] == str(model)
    assert not list(tmp_path.iterdir())
    alone = shutil.copy(folder / f"{kind}.vocab", tmp_path)
    assert ids_of(segmenter_for_tokens(alone, tmp_path), text) == originals[kind].encode(text)


def test_a_bare_list_cuts_exactly_for_bpe_and_nearly_for_unigram(trained, text, write, tmp_path):
    def listed(kind):
        pieces = map(trained[1][kind].id_to_piece, range(300))
        return write("tokens.txt", "".join(f"{piece} {n}\n" for n, piece in enumerate(pieces)))

    words = " ".join(text).split()
    found = ids_of(segmenter_for_tokens(listed("unigram"), tmp_path), words)
    assert sum(map(list.__eq__, found, trained[1]["unigram"].encode(words))) > 0.9 * len(words)
    entry = segmenter_for_tokens(listed("bpe"), tmp_path)
    assert ids_of(entry, text) == trained[1]["bpe"].encode(text)


@pytest.mark.parametrize("kind", ["BPE", "Unigram"])
def test_a_tokenizer_json_cuts_as_in_hugging_faces_library(kind, text, tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    tokenizer = tokenizers.Tokenizer(getattr(tokenizers.models, kind)())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    trainer = getattr(tokenizers.trainers, f"{kind.capitalize()}Trainer")
    tokenizer.train_from_iterator(text, trainer(vocab_size=300, special_tokens=["<pad>"]))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    entry = segmenter_for_tokens(tmp_path / "tokenizer.json", tmp_path)
    assert ids_of(entry, text) == [tokenizer.encode(line).ids for line in text]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"model": {"vocab": {"Ġa": 0, "b": 1}, "merges": []}}, "byte-level"),
        ({"model": {"vocab": {"▁a": 0, "b": 1}}}, "no scores or merges"),
    ],
)
def test_other_tokenizers_are_refused(content, cause, write, tmp_path):
    with pytest.raises(InputError, match=cause):
        segmenter_for_tokens(write("tokenizer.json", json.dumps(content)), tmp_path)


def test_pieces_in_capitals_serve_a_model_of_small_letters(text, speak, write, tmp_path):
    original = train_pieces([line.upper() for line in text], tmp_path / "capitals", "bpe")
    recipe = {
        "corpus": {"train": str(write("train.txt", "\n".join(text)))},
        "segmenters": [segmenter_for_tokens(tmp_path / "capitals.model", tmp_path)],
        "models": [{"type": "ngram", "order": 2}],
    }
    [row] = run(recipe, tmp_path / "run").rows
    model, tokens = (
        load_model(tmp_path / "run" / row.path),
        read_tokens(tmp_path / "capitals.model"),
    )
    for target in ("icefall", "arpa", "flashlight"):
        export_model(model, target, tmp_path / target, ExportOptions(tokens))
    for arpa in ("icefall/2gram.arpa", "arpa/lm.arpa"):
        assert set((tmp_path / arpa).read_text(encoding="utf-8").split()) >= set(tokens.written)
    # icefall's LODR needs an arc for every id, those of `<s>` and `</s>` too.
    lines = (tmp_path / "icefall" / "2gram.fst.txt").read_text().splitlines()
    unigrams = [int(row[2]) for row in map(str.split, lines) if row[0] == "1" and len(row) > 2]
    assert unigrams == list(range(1, 301))
    heard = speak(original.encode(text[0].upper(), out_type=str), tokens)
    assert Flashlight(tmp_path / "flashlight").decode(heard)[0] == text[0].upper().split()
