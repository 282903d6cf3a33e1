"""The probability of a text by listing every way to cut it."""

import math
from itertools import product

from corpora.tokens import TokenText


def cuts_of(word):
    if word:
        yield [word]
    for place in range(1, len(word)):
        yield from ([word[:place], *rest] for rest in cuts_of(word[place:]))


def log_probability(model, text):
    marking, known = model.marking, set(model.units)
    ways = []
    for word in text.split():
        cuts = list(cuts_of(word))
        if marking.style == "sentencepiece":
            cuts += [["", *cut] for cut in cuts]
        ways.append([units for units in map(marking.mark, cuts) if known.issuperset(units)])
    sentences = TokenText.from_sentences(map(marking.sentence, product(*ways)))
    if not len(sentences):
        return -math.inf
    scores = iter(model.language_model.log10_probabilities(sentences))
    return math.log(
        sum(10 ** sum(next(scores) for _ in range(size + 1)) for size in sentences.lengths)
    )
