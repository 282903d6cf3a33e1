"""Real text in 4,000 SentencePiece units, kept in a work folder, for the n-gram size benchmarks."""

import io

import sentencepiece
from harness import data_folder

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.tokens import TokenText
from lm_builder.evaluation.marked_text import score_marked
from lm_builder.ngram.formats.unit_text import read_units
from segmentation.units.marking import Marking

PIECES = 4000


def words_of(corpus, split):
    path = data_folder() / "text" / corpus / f"{split}.txt.xz"
    return read_corpus([path], Normalizer(language=corpus[:2])).sentences


def train_pieces(words, size):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in words.type_counts().items()),
        model_writer=model,
        input_format="tsv",
        vocab_size=size,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def write_units(folder, corpus, others=(), size=PIECES):
    """Write `train.txt`, `dev.txt`, `test.txt`, and `NAME.txt` for each other training corpus.

    The pieces are learnt from `corpus`. Held-out sentences with a unit that its training text
    lacks are left out, since each tool prices an unknown unit in its own way.
    """
    if (folder / "test.txt").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    texts = {name: words_of(name, "train") for name in others}
    texts |= {split: words_of(corpus, split) for split in ("train", "dev", "test")}
    pieces = train_pieces(texts["train"], size)
    for name, words in texts.items():
        table = pieces.encode(list(words.vocabulary), out_type=str, num_threads=1)
        units = words.expand(TokenText.from_sentences(table))
        if name == "train":
            known = set(units.type_counts())
        kept = filter(known.issuperset, units) if name in ("dev", "test") else units
        text = "".join(" ".join(sentence) + "\n" for sentence in kept)
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")


def word_perplexity(model, folder, style="sentencepiece"):
    """Of the test text, by the scorer of `lm-builder ppl`."""
    scores = score_marked(read_units(folder / "test.txt"), Marking(style), model)
    return scores.measures().word_perplexity
