"""The names of `corpora` and `segmentation` that are part of the public API."""

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.progress import show_messages
from corpora.tokens import TokenText
from segmentation.analyzer.build import load_analyzer
from segmentation.analyzer.chain import Analyzer
from segmentation.gold.scores import GoldScores, evaluate_segmenter
from segmentation.tagger.model import Tagger
from segmentation.tagger.scores import TaggerScores, score_tagger
from segmentation.tagger.settings import TaggerSettings
from segmentation.tagger.tagged_text import read_tagged
from segmentation.trained import TrainedSegmenter
from segmentation.units.marking import Marking
from segmentation.units.tokenizer import Tokenizer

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
