"""What a tagger keeps of its training text, and its stored form."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Annotated
from unicodedata import normalize

from pydantic import Field, model_validator

from corpora.support.errors import InputError
from corpora.support.settings import Settings
from segmentation.tagger.tagged_text import TaggedSentence

MAX_TAGS = 5_000
EDGE = -1
"""Stands in a tag sequence for the start and the end of the sentence."""

Count = Annotated[int, Field(ge=1, le=2**53)]
Lexicon = dict[str, dict[int, Count]]


class TagCounts(Settings):
    """Counts from which all probabilities follow. A tag is its index in `tags`."""

    tags: list[str] = Field(min_length=1, max_length=MAX_TAGS)
    trigrams: list[tuple[int, int, int, Count]] = Field(min_length=1)
    first_words: Lexicon
    """The tags of words that open a sentence, where a capital letter says little."""
    later_words: Lexicon

    @model_validator(mode="after")
    def _check_tag_numbers(self) -> "TagCounts":
        numbers = set(range(len(self.tags)))
        entries = [*self.first_words.values(), *self.later_words.values()]
        in_words = {tag for entry in entries for tag in entry}
        in_trigrams = {tag for *trigram, _ in self.trigrams for tag in trigram}
        if not all(entries) or in_words != numbers or in_trigrams != numbers | {EDGE}:
            raise ValueError("the counts do not match the list of tags")
        return self


def count_tags(sentences: Iterable[TaggedSentence]) -> TagCounts:
    """Count tag trigrams, and the tags of each word."""
    numbers: dict[str, int] = {}
    trigrams: Counter[tuple[int, int, int]] = Counter()
    first_words: defaultdict[str, Counter[int]] = defaultdict(Counter)
    later_words: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for sentence in filter(None, sentences):
        tags = [numbers.setdefault(normalize("NFC", tag), len(numbers)) for _, tag in sentence]
        padded = [EDGE, EDGE, *tags, EDGE]
        trigrams.update(zip(padded, padded[1:], padded[2:], strict=False))
        for position, (word, _) in enumerate(sentence):
            (later_words if position else first_words)[normalize("NFC", word)][tags[position]] += 1
    if not numbers:
        raise InputError("the training text has no tagged words; give at least one sentence")
    if len(numbers) > MAX_TAGS:
        raise InputError(
            f"the training text has {len(numbers):,} different tags and the limit is "
            f"{MAX_TAGS:,}; check that tags follow their words, and the `column`"
        )
    return TagCounts(
        tags=list(numbers),
        trigrams=[(*trigram, count) for trigram, count in trigrams.items()],
        first_words={word: dict(tags) for word, tags in first_words.items()},
        later_words={word: dict(tags) for word, tags in later_words.items()},
    )
