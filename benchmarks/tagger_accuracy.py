"""Part-of-speech accuracy on UD Hungarian-Szeged, beside a most-frequent-tag baseline."""

import sys
from collections import Counter, defaultdict
from itertools import accumulate

from harness import data_folder, print_table

from segmentation.tagger.model import Tagger
from segmentation.tagger.scores import score_tagger
from segmentation.tagger.settings import TaggerSettings
from segmentation.tagger.tagged_text import read_tagged

SMALL_TOKENS = 7_500
SMALL_TARGET, FULL_TARGET = 0.767, 0.88


def first_tokens(sentences, limit):
    totals = accumulate(map(len, sentences))
    return [sentence for sentence, total in zip(sentences, totals, strict=True) if total <= limit]


def baseline_accuracy(train, test):
    """Each word gets its commonest tag, and an unknown word the commonest of all."""
    tags_of_word, all_tags = defaultdict(Counter), Counter()
    for word, tag in (pair for sentence in train for pair in sentence):
        tags_of_word[word.lower()][tag] += 1
        all_tags[tag] += 1
    pairs = [pair for sentence in test for pair in sentence]
    guesses = (tags_of_word.get(word.lower(), all_tags).most_common(1)[0][0] for word, _ in pairs)
    return sum(guess == tag for guess, (_, tag) in zip(guesses, pairs, strict=True)) / len(pairs)


def main():
    folder = data_folder() / "morph" / "ud_hungarian_szeged"
    everything = read_tagged(folder / "hu_szeged-ud-train.conllu.xz")
    test = read_tagged(folder / "hu_szeged-ud-test.conllu.xz")
    rows, reached = [], True
    small = first_tokens(everything, SMALL_TOKENS)
    for train, target in ((small, SMALL_TARGET), (everything, FULL_TARGET)):
        tokens = f"{sum(map(len, train)):,}"
        rows.append((tokens, "commonest tag", f"{baseline_accuracy(train, test):.1%}", "", "", ""))
        for name, order in (("bigram", 2), ("trigram", 3)):
            scores = score_tagger(Tagger.train(train, TaggerSettings(order=order)), test)
            shares = (scores.accuracy, scores.known_accuracy, scores.unknown_accuracy)
            unknown = scores.unknown_tokens / scores.tokens
            rows.append((tokens, name, *(f"{share:.1%}" for share in (*shares, unknown))))
            reached &= scores.accuracy >= target
    print_table(("training tokens", "model", "all", "known", "unknown", "share unknown"), rows)
    if not reached:
        sys.exit(f"below the targets of {SMALL_TARGET:.1%} and {FULL_TARGET:.1%}")


if __name__ == "__main__":
    main()
