"""The names of `corpora` and `segmentation` that are part of the public API."""

from corpora.errors import InputError
from corpora.normalize import Normalizer
from corpora.progress import show_messages
from corpora.tokens import TokenText
from segmentation.gold.scores import GoldScores, evaluate_segmenter
from segmentation.marking import Marking
from segmentation.tokenizer import Tokenizer
from segmentation.trained import TrainedSegmenter

__all__ = [
    "GoldScores",
    "InputError",
    "Marking",
    "Normalizer",
    "TokenText",
    "Tokenizer",
    "TrainedSegmenter",
    "evaluate_segmenter",
    "show_messages",
]
