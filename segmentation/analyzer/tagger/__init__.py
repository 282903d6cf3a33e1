"""A hidden Markov model part-of-speech tagger, for any tag set."""

from segmentation.analyzer.tagger.model import Tagger
from segmentation.analyzer.tagger.scores import TaggerScores, score_tagger
from segmentation.analyzer.tagger.settings import TaggerSettings
from segmentation.analyzer.tagger.tagged_text import TaggedSentence, read_tagged

__all__ = [
    "TaggedSentence",
    "Tagger",
    "TaggerScores",
    "TaggerSettings",
    "read_tagged",
    "score_tagger",
]
