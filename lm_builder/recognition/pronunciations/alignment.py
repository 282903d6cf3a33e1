"""Aligning the letters of words with their phones.

A letter is silent or gives a phone, and may give further phones after that. The probabilities
of these events are learned by expectation maximisation, as for the stochastic edit distance of
Ristad and Yianilos (1998).
"""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from corpora.support.kernels.compiled import inline_kernel, kernel
from corpora.tokens import Floats, Ids, TokenText, offsets_of
from lm_builder.recognition.pronunciations.lexicon_file import Phones

MAX_SYMBOLS = 200
"""The most letters, and the most phones, of one word. The work grows with their product."""

_ROUNDS = 12
_MAX_TRAINING_WORDS = 50_000
_UNSEEN_COUNT = 1e-4
# The events of a letter. `_SILENT` has no phone, and is kept under phone 0.
_SILENT, _FIRST_PHONE, _FURTHER_PHONE = range(3)


def align(words: Sequence[Sequence[str]], pronunciations: Sequence[Phones]) -> list[list[int]]:
    """For each word, given as its morphs, how many phones precede each letter and the end.

    Every morph gets at least one phone, so a word needs as many phones as it has morphs.
    """
    spelled = ["".join(morphs) for morphs in words]
    letters = TokenText.from_sentences(map(_letters_of, spelled))
    phones = TokenText.from_sentences(pronunciations)
    morph_lengths = [len(morph) for morphs in words for morph in morphs]
    starts_morph = np.zeros(len(letters.ids) + 1, np.bool_)
    starts_morph[offsets_of(morph_lengths)] = True

    costs = -np.log(_fit(letters, phones))
    places = letters.offsets + np.arange(len(words) + 1)
    phones_before = np.zeros(places[-1], np.int32)
    for_all = (letters.ids, letters.offsets, phones.ids, phones.offsets)
    _align_all(*for_all, starts_morph, costs, phones_before)
    found = phones_before.tolist()
    return [found[start:end] for start, end in pairwise(places.tolist())]


def _letters_of(word: str) -> list[str]:
    """The second of two equal letters is a symbol of its own, so `ll` is always read one way."""
    letters: list[str] = []
    for letter, run in groupby(word):
        letters.append(letter)
        letters += [2 * letter] * (len(list(run)) - 1)
    return letters


def _fit(letters: TokenText, phones: TokenText) -> Floats:
    """The probability of each event, by letter, kind of event and phone."""
    sample = np.arange(0, len(letters), -(-len(letters) // _MAX_TRAINING_WORDS))
    letters, phones = letters.select(sample), phones.select(sample)
    events = np.full((len(letters.vocabulary), 3, len(phones.vocabulary)), 0.2)
    events[:, _FIRST_PHONE] = 1  # The first guess is one phone for each letter.
    for _ in range(_ROUNDS):
        counts = np.full_like(events, _UNSEEN_COUNT)
        _count_events(letters.ids, letters.offsets, phones.ids, phones.offsets, events, counts)
        events = counts / counts.sum(axis=(1, 2), keepdims=True)
    return events


@kernel
def _count_events(
    all_letters: Ids,
    letter_offsets: NDArray[np.int64],
    all_phones: Ids,
    phone_offsets: NDArray[np.int64],
    events: Floats,
    counts: Floats,
) -> None:
    """Add the expected count of each event, by the forward-backward algorithm."""
    for word in range(len(letter_offsets) - 1):
        letters = all_letters[letter_offsets[word] : letter_offsets[word + 1]]
        phones = all_phones[phone_offsets[word] : phone_offsets[word + 1]]
        forward = np.zeros((len(letters) + 1, len(phones) + 1))
        forward[0, 0] = 1
        for read in range(1, len(letters) + 1):
            for said in range(len(phones) + 1):
                for event in range(3 if said else 1):
                    read_before, said_before, phone = _before(event, read, said, phones)
                    probability = events[letters[read - 1], event, phone]
                    forward[read, said] += forward[read_before, said_before] * probability
        if forward[-1, -1] < 1e-300:
            continue
        backward = np.zeros(forward.shape)
        backward[-1, -1] = 1 / forward[-1, -1]
        for read in range(len(letters), 0, -1):
            for said in range(len(phones), -1, -1):
                for event in range(3 if said else 1):
                    read_before, said_before, phone = _before(event, read, said, phones)
                    rest = events[letters[read - 1], event, phone] * backward[read, said]
                    backward[read_before, said_before] += rest
                    share = forward[read_before, said_before] * rest
                    counts[letters[read - 1], event, phone] += share


@inline_kernel
def _before(event: int, read: int, said: int, phones: Ids) -> tuple[int, int, int]:
    """The numbers of letters read and of phones said before an event, and its phone."""
    if event == _SILENT:
        return read - 1, said, 0
    return (read - 1 if event == _FIRST_PHONE else read), said - 1, int(phones[said - 1])


@kernel
def _align_all(
    all_letters: Ids,
    letter_offsets: NDArray[np.int64],
    all_phones: Ids,
    phone_offsets: NDArray[np.int64],
    starts_morph: NDArray[np.bool_],
    costs: Floats,
    phones_before: Ids,
) -> None:
    """Viterbi search. A cell also tells whether the current morph has a phone yet."""
    for word in range(len(letter_offsets) - 1):
        first = letter_offsets[word]
        letters = all_letters[first : letter_offsets[word + 1]]
        phones = all_phones[phone_offsets[word] : phone_offsets[word + 1]]
        best = np.full((len(letters) + 1, len(phones) + 1, 2), np.inf)
        came_by = np.zeros(best.shape, np.int64)
        best[0, 0, 1] = 0
        for read in range(1, len(letters) + 1):
            for said in range(len(phones) + 1):
                for event in range(3 if said else 1):
                    read_before, said_before, phone = _before(event, read, said, phones)
                    new_morph = event != _FURTHER_PHONE and starts_morph[first + read - 1]
                    for had_phone in range(1 if new_morph else 0, 2):
                        has_phone = 1 if event != _SILENT else 0 if new_morph else had_phone
                        cost = best[read_before, said_before, had_phone]
                        cost += costs[letters[read - 1], event, phone]
                        if cost < best[read, said, has_phone]:
                            best[read, said, has_phone] = cost
                            came_by[read, said, has_phone] = 2 * event + had_phone
        read, said, has_phone = len(letters), len(phones), 1
        phones_before[first + word + read] = said
        while read:
            event, has_phone = divmod(came_by[read, said, has_phone], 2)
            read, said, _ = _before(event, read, said, phones)
            if event != _FURTHER_PHONE:
                phones_before[first + word + read] = said
