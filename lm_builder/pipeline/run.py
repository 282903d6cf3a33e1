"""Running a recipe into a folder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corpora.support.errors import InputError
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from corpora.support.training.ranks import barrier, from_first_rank, rank
from lm_builder.ngram.formats.kenlm.order import warn_above_kenlm_order
from lm_builder.pipeline.engine.cache import ensure_cached, is_cached, lock_file
from lm_builder.pipeline.engine.publishing import Publisher
from lm_builder.pipeline.engine.recipe_files import files_of, with_lines_saved, without_other_files
from lm_builder.pipeline.engine.schedule import refusals, run_steps
from lm_builder.pipeline.engine.workers import Workers, open_workers
from lm_builder.pipeline.plan import Planner, plan_recipe, steps_for
from lm_builder.pipeline.recipe.bundled import find_recipe
from lm_builder.pipeline.recipe.loading import Recipe, load_recipe
from lm_builder.pipeline.steps.corpus_step import CorpusStep
from lm_builder.pipeline.steps.results_step import ResultsStep
from lm_builder.report.results import Results, load_results

RecipeSource = Path | str | Mapping[str, Any]


def run(
    recipe: RecipeSource,
    out: Path | str,
    *,
    overrides: Mapping[str, Any] | None = None,
    cache: Path | str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Results:
    """Run a recipe file, a bundled name or a mapping. Rows that fail are in `failures`.

    `overwrite` lets it replace edited files in `out`, and models that are of another text.
    """
    out = Path(out)
    cache = cache_folder(out, cache)
    loaded, inputs = _load(recipe, overrides, cache)
    check_outputs([cache], inputs, beside_inputs=True)
    plan = plan_recipe(loaded, cache)
    texts = [text for source in loaded.settings.corpus.training_sources for text in source.train]
    publisher = Publisher(out, texts, inputs, overwrite)
    publisher.check([row.name for row in plan.rows])
    with open_workers(jobs, scheduler, loaded.memory) as workers:
        read_corpus_first(plan.corpus, workers, [cache, out])
        if plan.searches:
            from lm_builder.pipeline.search.strengths import with_searched_rows

            plan = with_searched_rows(plan, Planner(loaded, cache), workers)
        wanted = [step for row in plan.rows for step in row.steps]
        failed = refusals(wanted)
        steps = steps_for([step for step in wanted if step.key not in failed])
        failed |= run_steps([step for step in steps if step.key != plan.corpus.key], workers)
    results = ResultsStep.of(plan, failed)
    if rank() == 0:
        ensure_cached(results)
        publisher.publish(results)
        tell_about_corpus(plan.corpus.summary())
        warn_above_kenlm_order(max(getattr(row.model.settings, "order", 0) for row in plan.rows))
    barrier()
    return load_results(results.folder)


def dry_run(
    recipe: RecipeSource,
    out: Path | str,
    *,
    overrides: Mapping[str, Any] | None = None,
    cache: Path | str | None = None,
) -> list[tuple[str, bool]]:
    """The title of each step of a run, and whether it is cached. Nothing is written."""
    with TemporaryDirectory() as scratch:
        loaded, _ = _load(recipe, overrides, Path(scratch))
        plan = plan_recipe(loaded, cache_folder(Path(out), cache))
        searches = [f"search {name}_{mark.style}_{lm}" for name, _, mark, lm, _ in plan.searches]
        steps = [(step.title, is_cached(step)) for step in plan.steps]
        return steps + [(title, False) for title in searches]


def cache_folder(out: Path, cache: Path | str | None) -> Path:
    """The cache of a run into `out`."""
    return Path(cache or out / "cache").absolute()


def _load(
    recipe: RecipeSource, overrides: Mapping[str, Any] | None, folder_for_lines: Path
) -> tuple[Recipe, list[Path]]:
    """The checked recipe, and all that it reads."""
    if isinstance(recipe, Mapping):
        loaded, file = load_recipe(with_lines_saved(recipe, folder_for_lines), overrides), None
    else:
        loaded, file = load_recipe(recipe, overrides), find_recipe(recipe)
    return without_other_files(loaded, file), [*files_of(loaded), *filter(None, [file])]


def read_corpus_first(corpus: CorpusStep, workers: Workers, folders: Sequence[Path]) -> None:
    """A run that cannot even read its text ends here, and leaves none of `folders` empty."""
    new_folders = [path for path in folders if not path.exists()]
    if from_first_rank(is_cached(corpus)) or not (failed := run_steps([corpus], workers)):
        return
    if new_folders and not corpus.checkpoints.exists():
        lock = lock_file(corpus)
        lock.unlink(missing_ok=True)
        for folder in (lock.parent, *new_folders):
            with suppress(OSError):
                folder.rmdir()
    raise InputError(failed[corpus.key])


def tell_about_corpus(corpus: Mapping[str, Any]) -> None:
    """Log the sizes of the text, its overlap, and what was dropped."""
    sizes = ", ".join(f"{part} {corpus[part]['words']:,}" for part in ("train", "dev", "test"))
    held_out = f" ({' and '.join(corpus['held_out'])} held out)" if corpus["held_out"] else ""
    log.info(f"Words: {sizes}{held_out}.")
    log.info(
        f"{corpus['test_in_train']:.1%} of the test sentences and {corpus['dev_in_train']:.1%} of "
        "the dev sentences are also in train."
    )
    for part, sentences in corpus["unspellable_sentences"].items():
        log.info(f"Dropped {sentences:,} sentences of {part} that the alphabet cannot spell.")
    if marks := corpus["normalization"]["dropped"]["sentence_marks"]:
        log.info(f"Dropped {marks:,} literal <s> and </s> from train.")
