"""Unigram models of several sizes, beside SentencePiece's trainer with its own candidates.

    python benchmarks/sentencepiece_sweep.py [CORPUS [SIZE]...]

Both learn from the same word counts. A 6-gram over each model's pieces is scored on dev. Each
size takes about two minutes on `hu-novels`.
"""

import sys
import time
from dataclasses import replace

from harness import print_table
from unit_texts import train_pieces, words_of

from corpora.normalize import Normalizer
from corpora.reserved import RESERVED
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import estimate
from segmentation.graphemes import Graphemes
from segmentation.methods.sentence_piece import SentencePieceSettings
from segmentation.segmenter import TrainingWords

ORDER = 6


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), f"{time.process_time() - start:.1f}"


def word_perplexity(pieces, train, dev):
    units = list(dict.fromkeys([*RESERVED, *map(pieces.id_to_piece, range(len(pieces)))]))

    def in_pieces(words):
        table = pieces.encode(list(words.vocabulary), out_type=str)
        return words.expand(TokenText.from_sentences(table, units))

    total = estimate(in_pieces(train), ORDER).log10_probabilities(in_pieces(dev)).sum()
    return f"{10 ** (-total / dev.predicted_tokens):,.0f}"


def rows(corpus, sizes):
    train, dev = words_of(corpus, "train"), words_of(corpus, "dev")
    words, shared = TrainingWords(train.type_counts(), Graphemes(), Normalizer()), {}
    for size in sizes:
        settings = SentencePieceSettings(vocab_size=size)
        start = settings.starts_from()
        if start.vocab_size not in shared:
            shared[start.vocab_size], seconds = timed(start.train, words)
            yield [f"{start.vocab_size:,} shared BPE pieces", seconds, "", "", ""]
        ours, seconds = timed(settings.train, replace(words, start=shared[start.vocab_size]))
        theirs, their_seconds = timed(train_pieces, train, size)
        scores = [word_perplexity(pieces, train, dev) for pieces in (ours.processor, theirs)]
        yield [f"{size:,} unigram pieces", seconds, their_seconds, *scores]


if __name__ == "__main__":
    corpus, *sizes = sys.argv[1:] or ["hu-novels"]
    print_table(
        ["model", "CPU s", "SentencePiece alone", "dev perplexity", "SentencePiece alone"],
        rows(corpus, list(map(int, sizes)) or [1000]),
    )
