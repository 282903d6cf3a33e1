"""`search: true`: a segmenter's strength is found for each marking and model."""

from dataclasses import replace

from corpora.support.errors import InputError
from lm_builder.pipeline.engine.workers import Workers
from lm_builder.pipeline.plan import Plan, Planner
from lm_builder.pipeline.search.points import Point
from lm_builder.pipeline.search.trials import Trials


def with_searched_rows(plan: Plan, planner: Planner, workers: Workers) -> Plan:
    """The plan with a row for each search, named after the `vocab_size` that won."""
    trials, rows = Trials(planner, workers), {row.model.key: row for row in plan.rows}
    for name, segmenter, marking, model_name, model in plan.searches:
        start = Point(segmenter, marking, model)
        try:
            found = trials.best_strength(start)
        except InputError:
            # The row then fails as any other does, with its cause, and the rest go on.
            found = start.with_segmenter(vocab_size=trials.first_strength(start))
        found = trials.for_whole_text(found)
        row = planner.row(f"{name}-{found.strength}", found.segmenter, marking, model_name, model)
        rows.setdefault(row.model.key, row)
    return replace(plan, rows=list(rows.values()), searches=[], path=trials.path)
