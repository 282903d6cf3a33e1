"""The names of `corpora` and `segmentation` that are part of the public API."""

from corpora.errors import InputError
from corpora.normalize import Normalizer
from corpora.progress import show_messages
from corpora.tokens import TokenText
from segmentation.analyzer.build import load_analyzer
from segmentation.analyzer.chain import Analyzer
from segmentation.analyzer.tagger import (
    Tagger,
    TaggerScores,
    TaggerSettings,
    read_tagged,
    score_tagger,
)
from segmentation.gold.scores import GoldScores, evaluate_segmenter
from segmentation.marking import Marking
from segmentation.tokenizer import Tokenizer
from segmentation.trained import TrainedSegmenter

__all__ = [
    "Analyzer",
    "GoldScores",
    "InputError",
    "Marking",
    "Normalizer",
    "Tagger",
    "TaggerScores",
    "TaggerSettings",
    "TokenText",
    "Tokenizer",
    "TrainedSegmenter",
    "evaluate_segmenter",
    "load_analyzer",
    "read_tagged",
    "score_tagger",
    "show_messages",
]
