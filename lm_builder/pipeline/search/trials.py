"""Trying points in rounds, and keeping the path that the search took."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.ngram.settings import NgramSettings
from lm_builder.pipeline.engine.cache import is_cached
from lm_builder.pipeline.engine.schedule import refusals, run_steps
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.engine.workers import Workers
from lm_builder.pipeline.plan import PlannedRow, Planner, steps_for
from lm_builder.pipeline.recipe.target_settings import ngrams_for
from lm_builder.pipeline.search.points import STRENGTHS, Point, likely_strength
from lm_builder.pipeline.search.steps import SampleStep, TrialStep
from lm_builder.pipeline.steps.results_step import choose_row
from lm_builder.pipeline.steps.segmenter_steps import SegmenterStep, UnitsStep
from lm_builder.report.results import Trial

Value = TypeVar("Value")

_SAMPLE_SHARE = 0.2
_SAMPLE_WORDS = (50_000, 500_000)
_LEAST_TRIAL_NGRAMS = 20_000
WORTH_A_STEP = 0.003
"""A winner on the edge must lower perplexity by this share for the range to be widened."""


class Trials:
    """Runs rounds of a search as cached steps. It sees dev only, and needs the corpus step done."""

    def __init__(self, planner: Planner, workers: Workers):
        self.planner, self._workers = planner, workers
        self.path: list[Trial] = []
        self.rows: dict[Point, PlannedRow] = {}
        """Those that were trained on all the text."""
        self.failed: dict[str, str] = {}
        corpus = planner.corpus
        self.words: int = corpus.summary()["train"]["words"]
        least, most = _SAMPLE_WORDS
        self.share = min(max(_SAMPLE_SHARE * self.words, least), most, self.words) / self.words
        self._sample = SampleStep(
            corpus.cache, "", corpus.settings, corpus.seed, corpus, self.share
        )
        self._perplexities: dict[tuple[Point, bool], float] = {}

    def budget(self, point: Point) -> int | None:
        """About how many n-grams a point's model may have."""
        if size := getattr(point.model, "max_bytes", None):
            return ngrams_for(size, self.planner.settings.target)
        return getattr(point.model, "max_ngrams", None)

    def first_strength(self, point: Point) -> int:
        """Where to start on the sample."""
        return STRENGTHS[likely_strength(self.share * self.words, self._trial_budget(point))]

    def for_whole_text(self, point: Point) -> Point:
        """A sample's best strength, scaled to all the text."""
        steps = likely_strength(self.words, self.budget(point))
        steps -= STRENGTHS.index(self.first_strength(point))
        place = min(STRENGTHS.index(point.strength) + steps, len(STRENGTHS) - 1)
        return point.with_segmenter(vocab_size=STRENGTHS[place])

    def perplexity(self, point: Point, whole: bool = False) -> float:
        """On dev; infinite for a point that failed or was not tried."""
        return self._perplexities.get((point, whole), float("inf"))

    def best_of(
        self,
        question: str,
        points: Sequence[Point],
        whole: bool = False,
        settles_ties: bool = False,
    ) -> Point:
        """Run one round, on the sample or on all the text, and give the point that leads.

        Of points that dev cannot tell apart, the lowest perplexity leads, since small gains add
        up. With `settles_ties`, the rule for the best model decides that too.
        """
        rows = {point: self._row(point) if whole else self._trial(point) for point in points}
        steps: list[Step] = [step for row in rows.values() for step in row.steps]
        if whole:  # The sample may not be drawn yet.
            self.failed |= refusals(steps)
        wanted = [step for step in steps if step.key not in self.failed]
        waiting = [step for step in steps_for(wanted) if step.key not in self.failed]
        waiting = [step for step in waiting if not is_cached(step)]
        known = [step for step in waiting if self._causes(steps_for([step]))]
        self.failed |= {step.key: self._causes(steps_for([step]))[0] for step in known}
        self.failed |= run_steps([step for step in waiting if step not in known], self._workers)
        done = {point: row for point, row in rows.items() if not self._causes(row.steps)}
        if not done:
            raise InputError(self._causes(steps)[0])
        for point, row in rows.items():
            if point not in done:
                log.warning(f"Left out {row.name}: {self._causes(row.steps)[0]}")
        for point, row in done.items():
            self._perplexities[point, whole] = row.model.summary()["dev"]["word_perplexity"]
        choice = choose_row(list(done.values()))
        leading = {choice.best} if settles_ties else choice.tied
        leader = min(
            (point for point, row in done.items() if row.name in leading),
            key=lambda point: self.perplexity(point, whole),
        )
        self._record(question, rows, leader, whole)
        return leader

    def climb(
        self,
        question: str,
        values: Sequence[Value],
        first: Sequence[Value],
        point_at: Callable[[Value], Point],
        whole: bool = False,
    ) -> Point:
        """Try the `first` values, and go on along `values` while the winner is on the edge."""
        low, high = values.index(first[0]), values.index(first[-1])
        while True:
            points = [point_at(value) for value in values[low : high + 1]]
            best = self.best_of(question, points, whole)
            others = [self.perplexity(point, whole) for point in points if point != best]
            if self.perplexity(best, whole) > (1 - WORTH_A_STEP) * min(others, default=0):
                return best
            if best == points[-1] and high < len(values) - 1:
                high += 1
            elif best == points[0] and low > 0:
                low -= 1
            else:
                return best

    def best_strength(self, point: Point) -> Point:
        """On the sample."""
        first = around(STRENGTHS, self.first_strength(point))
        return self.climb(
            "strength", STRENGTHS, first, lambda size: point.with_segmenter(vocab_size=size)
        )

    def _causes(self, steps: Sequence[Step]) -> list[str]:
        return [self.failed[step.key] for step in steps if step.key in self.failed]

    def _row(self, point: Point) -> PlannedRow:
        segmenter, _, model = point.name.split("_")
        row = self.planner.row(segmenter, point.segmenter, point.marking, model, point.model)
        return self.rows.setdefault(point, row)

    def _trial_budget(self, point: Point) -> int | None:
        budget = self.budget(point)
        return budget and max(int(self.share * budget), min(budget, _LEAST_TRIAL_NGRAMS))

    def _trial(self, point: Point) -> PlannedRow:
        cache, name = self._sample.cache, point.name
        own = point.model if isinstance(point.model, NgramSettings) else NgramSettings()
        model = own.model_copy(
            update={"max_ngrams": self._trial_budget(point), "max_bytes": None, "prune": ()}
        )
        segmenter = SegmenterStep(cache, name.split("_")[0], self._sample, point.segmenter)
        units = UnitsStep(cache, name.rpartition("_")[0], segmenter, point.marking)
        step = TrialStep(cache, name, units, self.planner.spelling, model, {}, None)
        return PlannedRow(name, step, None, None)

    def _record(
        self, question: str, rows: dict[Point, PlannedRow], leader: Point, whole: bool
    ) -> None:
        """A round that was widened replaces its narrower form."""
        words = self.words if whole else self._sample.summary()["train"]["words"]
        number = self.path[-1].round if self.path else 0
        last = [trial for trial in self.path if trial.round == number]
        names = {row.name for row in rows.values()}
        if last and all(
            (t.question, t.words) == (question, words) and t.name in names for t in last
        ):
            del self.path[-len(last) :]
        else:
            number += 1
        for point, row in rows.items():
            causes = self._causes(row.steps)
            dev = {} if causes else row.model.summary()["dev"]
            trial = Trial(
                round=number,
                question=question,
                name=row.name,
                words=words,
                word_perplexity=dev.get("word_perplexity"),
                oov_rate=dev.get("oov_rate"),
                wer=row.asr.summary()["dev_wer"] if row.asr and not causes else None,
                leads=point == leader,
                failure=causes[0] if causes else None,
            )
            self.path.append(trial)
        log.info(f"Round {number}, {question}: {leader.name} leads.")


def around(values: Sequence[Value], middle: Value) -> Sequence[Value]:
    """A value and its neighbours."""
    place = values.index(middle)
    return values[max(place - 1, 0) : place + 2]
