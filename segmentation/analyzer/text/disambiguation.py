"""Choosing among the readings of a word by its context."""

from typing import TYPE_CHECKING

from segmentation.analyzer.analysis import AnalysedSentence, Analysis

if TYPE_CHECKING:
    from segmentation.tagger.model import Tagger

_UNIVERSAL = {
    "noun": "n", "propn": "np", "verb": "v vblex vbser vbhaver vbmod vaux",
    "aux": "vaux vbser vbhaver vbmod", "adj": "a guna", "adv": "preadv avy", "adp": "pr post avy",
    "pron": "prn pn pro rel", "det": "art predet guna", "num": "snk", "cconj": "cnjcoo conj avy",
    "sconj": "cnjsub cnjadv conj avy", "intj": "ij avy", "part": "avy",
}  # fmt: skip
"""The word classes of grammars that each tag of Universal Dependencies covers."""


def disambiguate(sentence: AnalysedSentence, tagger: "Tagger") -> AnalysedSentence:
    """Keep the readings that fit the tags which the tagger chooses."""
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
