"""N-gram models as dictionaries, written from the formulas with no product code."""

import math
import random
from collections import Counter, defaultdict


def random_sentences(seed, count, units=30, longest=12):
    """Zipf-like text in which a unit depends on the one before."""
    chance = random.Random(seed)
    weights = [1 / (rank + 1) ** 1.5 for rank in range(units)]
    sentences = []
    for _ in range(count):
        steps = chance.choices(range(units), weights, k=chance.randint(1, longest))
        sentences.append(
            [f"é{(a + 2 * b) % units}" for a, b in zip(steps, [0, *steps], strict=False)]
        )
    return sentences


def raw_counts(sentences, order):
    counts = Counter()
    for sentence in sentences:
        padded = ("<s>", *sentence, "</s>")
        for length in range(1, order + 1):
            counts.update(padded[i : i + length] for i in range(len(padded) - length + 1))
    return counts


def discounts_of(counts):
    t = Counter(counts)
    if t[1] and t[2] and t[3]:
        y = t[1] / (t[1] + 2 * t[2])
        found = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
        if min(found) > 0:
            return [0, *found]
    return [0, 0.5, 1, 1.5]


def kneser_ney(sentences, vocabulary, order, prune=(0,)):
    """Maps each n-gram to its log10 probability and back-off weight."""
    raw = raw_counts(sentences, order)
    lefts = Counter(ngram[1:] for ngram in raw)
    adjusted = {(unit,): 0 for unit in vocabulary}
    adjusted |= {g: c if len(g) == order or g[0] == "<s>" else lefts[g] for g, c in raw.items()}
    adjusted["<s>",] = 0

    # lmplz tallies the suffixes of its last n-gram by their raw counts.
    appearance = ["<unk>", "<s>", "</s>", *(unit for sentence in sentences for unit in sentence)]
    rank = {unit: number for number, unit in enumerate(dict.fromkeys(appearance))}
    last = max(raw, key=lambda ngram: [rank[unit] for unit in reversed(ngram)])
    tallied = adjusted | {last[i:]: raw[last[i:]] for i in range(len(last))}

    probability, backoff = {(): 1 / (len(vocabulary) - 1)}, {}
    for length in range(1, order + 1):
        discounts = discounts_of(c for g, c in tallied.items() if len(g) == length)
        threshold = prune[min(length, len(prune)) - 1] if length > 1 else -1
        families = defaultdict(list)
        for ngram in adjusted:
            if len(ngram) == length:
                families[ngram[:-1]].append(ngram)
        for context, family in families.items():
            total = sum(adjusted[g] for g in family)
            kept = [g for g in family if raw[g] > threshold]
            own = {g: (adjusted[g] - discounts[min(adjusted[g], 3)]) / total for g in kept}
            backoff[context] = 1 - sum(own.values())
            probability |= {g: own[g] + backoff[context] * probability[g[1:]] for g in kept}
    probability["<s>",] = 1
    return {g: (math.log10(p), math.log10(backoff.get(g, 1))) for g, p in probability.items() if g}


def parse_arpa(text):
    """The same mapping, from a file with tabs."""
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {tuple(row[1].split(" ")): (float(row[0]), float([*row, 0][2])) for row in rows}


def format_arpa(entries):
    order = max(map(len, entries))
    sections = [[g for g in entries if len(g) == length] for length in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, 1))]
    for length, ngrams in enumerate(sections, 1):
        lines += ["", f"\\{length}-grams:"]
        for ngram in ngrams:
            weight = f"\t{entries[ngram][1]:.7f}" if length < order else ""
            lines.append(f"{entries[ngram][0]:.7f}\t{' '.join(ngram)}{weight}")
    return "\n".join([*lines, "", "\\end\\", ""])


def backoff_score(entries, ngram):
    if ngram in entries:
        return entries[ngram][0]
    return entries.get(ngram[:-1], (0, 0))[1] + backoff_score(entries, ngram[1:])


def sentence_scores(entries, sentences):
    known = ([unit if (unit,) in entries else "<unk>" for unit in s] for s in sentences)
    padded = [("<s>", *sentence, "</s>") for sentence in known]
    return [backoff_score(entries, p[:end]) for p in padded for end in range(2, len(p) + 1)]


def largest_difference(found, expected):
    assert found.keys() == expected.keys()
    return max(abs(a - b) for g in found for a, b in zip(found[g], expected[g], strict=True))
