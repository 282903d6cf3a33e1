"""The rounds of `build`: one question at a time on a sample, then the finalists on all the text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from corpora.support.memory.limit import RUNTIME_BYTES, memory_limit
from corpora.support.progress import log
from lm_builder.evaluation.best_model import MAX_OOV_RATE
from lm_builder.export.abilities import Abilities
from lm_builder.models.composites.augment import AugmentedSettings
from lm_builder.neural.settings import LstmSettings
from lm_builder.ngram.formats.kenlm.order import KENLM_MAX_ORDER
from lm_builder.ngram.refit.budget.limits import largest_budget, refitting_bytes, wanted_for
from lm_builder.ngram.settings import NgramSettings
from lm_builder.pipeline.search.points import ORDERS, STRENGTHS, Point
from lm_builder.pipeline.search.trials import WORTH_A_STEP, Trials, around
from segmentation.methods.char import CharSettings
from segmentation.methods.fitted.settings import FittedSettings
from segmentation.methods.sentence_piece import SentencePieceSettings
from segmentation.methods.word import WordSettings
from segmentation.segmenter import SegmenterSettings
from segmentation.units.marking import Marking, Style

_MARKINGS: tuple[Style, ...] = ("tag", "left", "right", "both")
"""The likeliest winner first. `sentencepiece` marking gives the same model as `left`, nearly."""
_FIRST_ORDER, _FIRST_ORDER_OF_LETTERS, _FIRST_ORDER_OF_WORDS = 8, 12, 4
_LEAST_ORDER_OF_SUBWORDS = 6
_NGRAMS_A_WORD_TYPE = 10
"""A word's unigram takes the room of several n-grams, and leaves some for them."""
_CHARACTERS_A_UNIT = 2
_NODES_A_UNIT = 2
_FAR_MORE_UNITS = 8
_LEEWAY_OF_A_SIZE = 2
"""A size in bytes is reached from above, and may hold more n-grams than was thought."""


@dataclass(frozen=True)
class Search:
    """Finds the finalists, which are then in `trials.rows`."""

    trials: Trials
    model: NgramSettings
    """Holds the budget."""
    abilities: Abilities | None
    pieces: SegmenterSettings | None
    """The acoustic model's own, if the decoder takes no other units."""
    neural: bool

    def run(self) -> None:
        """Go through all rounds."""
        trials, abilities = self.trials, self.abilities
        if self.pieces and abilities and abilities.neural:
            only = Point(self.pieces, Marking("sentencepiece"), LstmSettings())
            trials.best_of("finalists", [only], whole=True)
            return
        rivals = []
        if self.pieces:
            best = self._best_order(self._point(self.pieces, _FIRST_ORDER, "sentencepiece"))
        elif abilities and abilities.whole_words:
            best = self._best_order(self._words())
        else:
            morphs = self._best_morphs()
            best = self._best_order(morphs)
            rivals = self._other_units(best)
            best = self._affordable(trials.for_whole_text(best))
            best = self._strength_on_whole_text(self._marking_on_whole_text(best, morphs))
        finalists = [*trials.rows, *map(self._affordable, [best, *rivals])]
        if self.neural:
            finalists.append(self._augmented(best))
        trials.best_of("finalists", list(dict.fromkeys(finalists)), whole=True, settles_ties=True)

    @property
    def _styles(self) -> list[Style]:
        return [s for s in _MARKINGS if not self.abilities or s in self.abilities.markings]

    @property
    def _orders(self) -> Sequence[int]:
        most = self.abilities and self.abilities.max_order
        return [order for order in ORDERS if order <= (most or order)]

    def _point(self, segmenter: SegmenterSettings, order: int, style: Style) -> Point:
        model = self.model.model_copy(update={"order": min(order, self._orders[-1])})
        return Point(segmenter, Marking(style), model)

    def _words(self) -> Point:
        point = self._point(WordSettings(), _FIRST_ORDER_OF_WORDS, "left")
        if budget := self.trials.budget(point):
            most = budget // (_NGRAMS_A_WORD_TYPE if self.model.max_bytes else 2)
            return point.with_segmenter(vocab_size=max(most, 1))
        return point

    def _best_morphs(self) -> Point:
        trials = self.trials
        fitted = self._point(FittedSettings(), _FIRST_ORDER, self._styles[0])
        size = trials.first_strength(fitted)
        pieces = replace(fitted, segmenter=SentencePieceSettings(model="bpe", vocab_size=size))
        best = trials.best_of("method", [fitted.with_segmenter(vocab_size=size), pieces])
        best = trials.best_strength(best)
        if isinstance(best.segmenter, FittedSettings):
            best = trials.best_of("dampening", [best, best.with_segmenter(dampening="log")])
            if getattr(best.segmenter, "dampening", None) == "log":
                best = trials.best_of("dampening", [best, best.with_segmenter(dampening="ones")])
        return trials.best_of(
            "marking", [replace(best, marking=Marking(style)) for style in self._styles]
        )

    def _best_order(self, point: Point) -> Point:
        # A sample favours low orders, and below 6 they lose on the whole text.
        least = 0 if isinstance(point.segmenter, WordSettings) else _LEAST_ORDER_OF_SUBWORDS
        orders = [order for order in self._orders if order >= least]
        first = around(orders, point.order or orders[-1])
        best = self.trials.climb(
            "order", orders, first, lambda order: point.with_model(order=order)
        )
        if not KENLM_MAX_ORDER < (best.order or 0) < _FIRST_ORDER_OF_LETTERS:
            return best
        stock = best.with_model(order=KENLM_MAX_ORDER)
        if self.trials.perplexity(best) > (1 - WORTH_A_STEP) * self.trials.perplexity(stock):
            return self.trials.best_of("order 6 is enough", [stock])
        return self.trials.best_of("order 6 or more", [stock, best], settles_ties=True)

    def _affordable(self, point: Point) -> Point:
        """Where the size would outgrow memory, the model gets as many n-grams as memory allows."""
        if getattr(point.model, "max_ngrams", None):
            return point
        units = self.trials.planner.corpus.summary()["train"]["characters"]
        units //= 1 if isinstance(point.segmenter, CharSettings) else _CHARACTERS_A_UNIT
        budget = self.trials.budget(point)
        candidates = wanted_for(budget and _LEEWAY_OF_A_SIZE * budget).most
        needed = RUNTIME_BYTES + refitting_bytes(min(_NODES_A_UNIT * units, candidates))
        if needed <= memory_limit() or not (most := largest_budget()):
            return point
        log.info(
            f"The memory allows {point.name} {most:,} n-grams; {(needed >> 20) + 1}M allows all."
        )
        return point.with_model(max_ngrams=most)

    def _marking_on_whole_text(self, point: Point, sampled: Point) -> Point:
        """Among the larger units of a far longer text, `<w>` may cost more than it tells."""
        trials = self.trials
        others = [Marking(style) for style in self._styles if style != "tag"]
        has_grown = (point.strength or 0) >= _FAR_MORE_UNITS * (sampled.strength or 1)
        if not (point.marking.style == "tag" and others and trials.budget(point) and has_grown):
            return point
        second = min(others, key=lambda one: trials.perplexity(replace(sampled, marking=one)))
        return trials.best_of("marking", [point, replace(point, marking=second)], whole=True)

    def _strength_on_whole_text(self, point: Point) -> Point:
        """With no budget, perplexity hardly depends on strength, and a sample tells enough."""
        trials, place = self.trials, STRENGTHS.index(point.strength)
        if trials.planner.settings.asr:
            first = around(STRENGTHS, STRENGTHS[place])
        elif trials.budget(point) and trials.share < 1:
            first = STRENGTHS[place : place + 2]
        else:
            return point
        return trials.climb(
            "strength", STRENGTHS, first, lambda size: point.with_segmenter(vocab_size=size), True
        )

    def _other_units(self, morphs: Point) -> list[Point]:
        """Letters and words, if they have a chance. A sample favours letters, and hides words."""
        rivals = [self._words()] if self._words_cover_dev() else []
        letters = self._point(CharSettings(), _FIRST_ORDER_OF_LETTERS, morphs.marking.style)
        if self.trials.best_of("letters", [morphs, letters]) == letters:
            rivals.append(self._best_order(letters))
        return rivals

    def _augmented(self, best: Point) -> Point:
        budget = self.model.model_dump(include={"max_ngrams", "max_bytes"}, exclude_none=True)
        order = min(best.order or 1, _FIRST_ORDER)
        return replace(best, model=AugmentedSettings(order=order, **budget))

    def _words_cover_dev(self) -> bool:
        splits = self.trials.planner.corpus.splits()
        return bool((splits.train.counts()[splits.dev.ids] == 0).mean() <= MAX_OOV_RATE)
