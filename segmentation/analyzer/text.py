"""Analysing running text: finding multiword forms, and choosing among readings in context."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from corpora.corpus import normalize_blocks
from corpora.normalize import Normalizer
from corpora.reading.lines import TextBlock
from segmentation.analyzer.analysis import Analysis
from segmentation.analyzer.chain import Analyzer
from segmentation.analyzer.rules.grammar import Grammar

if TYPE_CHECKING:
    from segmentation.tagger.model import Tagger

AnalysedSentence = list[tuple[str, list[Analysis]]]
CASED = Normalizer(lowercase=False)
"""Capitals tell names apart, and in WX they are letters of their own."""
MAX_MULTIWORD = 10
_UNIVERSAL = {
    "noun": "n", "propn": "np", "verb": "v vblex vbser vbhaver vbmod vaux",
    "aux": "vaux vbser vbhaver vbmod", "adj": "a guna", "adv": "preadv avy", "adp": "pr post avy",
    "pron": "prn pn pro rel", "det": "art predet guna", "num": "snk", "cconj": "cnjcoo conj avy",
    "sconj": "cnjsub cnjadv conj avy", "intj": "ij avy", "part": "avy",
}  # fmt: skip
"""The word classes of grammars that each tag of Universal Dependencies covers."""


def sentences_of(block: TextBlock) -> list[list[str]]:
    """The words of each line."""
    return list(normalize_blocks([block], CASED).lines)


def analyze_sentences(
    analyzer: Analyzer,
    sentences: Sequence[Sequence[str]],
    stages: Collection[str] | None = None,
    tagger: "Tagger | None" = None,
) -> list[AnalysedSentence]:
    """Each form of each sentence with its analyses. A tagger keeps those that fit the context."""
    grammar = analyzer.grammar
    if grammar.rules.multiword and (not stages or "rules" in stages):
        types = {word for sentence in sentences for word in sentence}
        openers = {word for word in types if grammar.continues(grammar.native(word))}
        sentences = [_join_multiwords(grammar, sentence, openers) for sentence in sentences]
    forms = list(dict.fromkeys(form for sentence in sentences for form in sentence))
    found = dict(zip(forms, analyzer.analyze(forms, stages), strict=True))
    analysed = [[(form, found[form]) for form in sentence] for sentence in sentences]
    return [_disambiguate(sentence, tagger) for sentence in analysed] if tagger else analysed


def _join_multiwords(grammar: Grammar, words: Sequence[str], openers: set[str]) -> list[str]:
    """From left to right, take the longest run of words that the rules know as one form."""
    forms, start = [], 0
    while start < len(words):
        stop = start + 1
        if words[start] in openers:
            for end in range(start + 2, min(start + MAX_MULTIWORD, len(words)) + 1):
                run = grammar.native(" ".join(words[start:end]))
                if grammar.analyze(run):
                    stop = end
                if not grammar.continues(run):
                    break
        forms.append(" ".join(words[start:stop]))
        start = stop
    return forms


def _disambiguate(sentence: AnalysedSentence, tagger: "Tagger") -> AnalysedSentence:
    allowed = [
        {tag for tag in tagger.tags if any(_fits(tag, analysis) for analysis in analyses)}
        for _, analyses in sentence
    ]
    tags = tagger.tag([form for form, _ in sentence], allowed)
    return [
        (form, [analysis for analysis in analyses if _fits(tag, analysis)] or analyses)
        for (form, analyses), tag in zip(sentence, tags, strict=True)
    ]


def _fits(tag: str, analysis: Analysis) -> bool:
    """A tagger's `NOUN` fits a reading that begins `<n>`; its `n.pl` fits one with both tags."""
    word_class, *features = tag.lower().split(".")
    own = [tag.lower() for tag in analysis.tags]
    classes = [word_class, *_UNIVERSAL.get(word_class, "").split()]
    return bool(own) and own[0] in classes and set(features) <= set(own)
