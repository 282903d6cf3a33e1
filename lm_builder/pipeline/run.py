"""Running a recipe into a folder."""

import filecmp
import shutil
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from corpora.support.errors import InputError
from corpora.support.files import atomic_folder, atomic_path, check_replaceable, files_in
from corpora.support.progress import log
from corpora.support.training.ranks import barrier, rank
from lm_builder.models.folder import MODEL_FILE
from lm_builder.ngram.formats.kenlm_order import warn_above_kenlm_order
from lm_builder.pipeline.engine.cache import TIMING_FILE, ensure_cached, is_cached, lock_file
from lm_builder.pipeline.engine.schedule import run_steps
from lm_builder.pipeline.engine.workers import choose_workers
from lm_builder.pipeline.plan import Plan, PlannedRow, plan_recipe
from lm_builder.pipeline.recipe.loading import load_recipe
from lm_builder.pipeline.steps.results_step import MODELS_FOLDER, ResultsStep
from lm_builder.report.results import RESULTS_FILE, Results, load_results

_RESULT_NAMES = ("results.tsv", "report.html", "plots")

RecipeSource = Path | str | Mapping[str, Any]


def run(
    recipe: RecipeSource,
    out: Path | str,
    *,
    overrides: Mapping[str, Any] | None = None,
    cache: Path | str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Results:
    """Run a recipe file, a bundled name or a mapping. Rows that fail are in `failures`."""
    out = Path(out)
    plan = _plan(recipe, out, overrides, cache)
    _check_destination(out, plan)
    new_folders = [path for path in (plan.corpus.cache, out) if not path.exists()]
    with closing(choose_workers(jobs, scheduler)) as workers:
        failed = run_steps(plan.steps, workers)
    if plan.corpus.key in failed:
        _leave_no_trace(plan, new_folders)
    results = _results_step(plan, failed)
    if rank() == 0:
        ensure_cached(results)
        with FileLock(lock_file(results)):
            _publish(results, out)
        _tell_about(plan.corpus.summary())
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
    return [
        (step.title, is_cached(step)) for step in _plan(recipe, Path(out), overrides, cache).steps
    ]


def _plan(
    recipe: RecipeSource, out: Path, overrides: Mapping[str, Any] | None, cache: Path | str | None
) -> Plan:
    return plan_recipe(load_recipe(recipe, overrides), Path(cache or out / "cache").absolute())


def _check_destination(out: Path, plan: Plan) -> None:
    if out.exists() and not out.is_dir():
        raise InputError("this is a file; name a folder for the results", out)
    if (out / RESULTS_FILE).exists():
        try:
            load_results(out)
        except InputError as error:
            raise InputError(
                f"holds a {RESULTS_FILE} that no run wrote; move it, or name another folder", out
            ) from error
    elif taken := [name for name in _RESULT_NAMES if (out / name).exists()]:
        raise InputError(
            f"holds a {taken[0]} that no run wrote; move it, or name another folder", out
        )
    for row in plan.rows:
        check_replaceable(out / MODELS_FOLDER / row.name, MODEL_FILE)


def _leave_no_trace(plan: Plan, new_folders: list[Path]) -> None:
    """A run that could not even read its text leaves no empty folders."""
    if new_folders:
        lock = lock_file(plan.corpus)
        lock.unlink(missing_ok=True)
        for folder in (lock.parent, *new_folders):
            with suppress(OSError):
                folder.rmdir()


def _results_step(plan: Plan, failed: Mapping[str, str]) -> ResultsStep:
    rows: list[PlannedRow] = []
    failures = {}
    for row in plan.rows:
        if causes := [failed[step.key] for step in row.steps if step.key in failed]:
            failures[row.name] = causes[0]
        if row.model.key not in failed:
            gold = None if row.gold and row.gold.key in failed else row.gold
            asr = None if row.asr and row.asr.key in failed else row.asr
            rows.append(replace(row, gold=gold, asr=asr))
    if not rows:
        raise InputError("; ".join(dict.fromkeys(failures.values())))
    return ResultsStep(plan.corpus.cache, "", plan.corpus, rows, failures)


def _publish(results: ResultsStep, out: Path) -> None:
    """Copy from the cache, so that an edit to a published file cannot reach it."""
    for row in results.rows:
        source, target = row.model.model_folder, out / MODELS_FOLDER / row.name
        if not all(_is_copy(source / name, target / name) for name in files_in(source)):
            with atomic_folder(target, MODEL_FILE) as temporary:
                shutil.copytree(source, temporary, dirs_exist_ok=True)
    # results.json goes first, since it is what marks the other files as ours.
    for name in sorted(files_in(results.folder), key=lambda name: name != Path(RESULTS_FILE)):
        if name != Path(TIMING_FILE):
            with atomic_path(out / name) as temporary:
                shutil.copyfile(results.folder / name, temporary)


def _is_copy(source: Path, target: Path) -> bool:
    return target.is_file() and filecmp.cmp(source, target)


def _tell_about(corpus: Mapping[str, Any]) -> None:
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
