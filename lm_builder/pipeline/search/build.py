"""From texts to the best model for a size and a decoder."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import yaml

from corpora.reading.in_memory import PathOrLines
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.memory.limit import limited_to
from corpora.support.memory.sizes import parse_size
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from corpora.support.settings import Settings
from lm_builder.export.abilities import Abilities
from lm_builder.export.pieces.segmenter import segmenter_for_tokens
from lm_builder.export.targets import export_model
from lm_builder.models.folder import SEGMENTER_FOLDER
from lm_builder.models.model import load_model
from lm_builder.ngram.settings import NgramSettings
from lm_builder.pipeline.compare import RECIPE_FILE
from lm_builder.pipeline.engine.cache import TIMING_FILE, ensure_cached
from lm_builder.pipeline.engine.fingerprint import fingerprint
from lm_builder.pipeline.engine.recipe_files import files_of, with_lines_saved, without_other_files
from lm_builder.pipeline.engine.workers import open_workers
from lm_builder.pipeline.plan import Plan, PlannedRow, Planner
from lm_builder.pipeline.recipe.given_texts import (
    Texts,
    seen_from,
    text_entries,
    text_entry,
    training_values,
    without_unset,
)
from lm_builder.pipeline.recipe.loading import Recipe, load_recipe
from lm_builder.pipeline.run import read_corpus_first, tell_about_corpus
from lm_builder.pipeline.search.model_folder import BuildFolder
from lm_builder.pipeline.search.rounds import Search
from lm_builder.pipeline.search.trials import Trials
from lm_builder.pipeline.steps.results_step import ResultsStep
from lm_builder.recognition.acoustic.emissions import read_emissions
from lm_builder.recognition.acoustic.tokens import read_tokens
from lm_builder.recognition.transcripts.utterances import read_references
from lm_builder.recognition.tuning import with_utterances
from lm_builder.report.results import Results, load_results
from segmentation.registry import SEGMENTERS
from segmentation.segmenter import SegmenterSettings

EXPORT_FOLDER = "export"


def build(
    texts: Texts,
    out: Path | str,
    *,
    dev: PathOrLines | None = None,
    test: PathOrLines | None = None,
    size: str | int | None = None,
    max_ngrams: int | None = None,
    target: str | None = None,
    tokens: Path | str | None = None,
    blank: str | None = None,
    raw: bool = False,
    neural: bool = False,
    dev_emissions: Path | str | None = None,
    dev_reference: Path | str | None = None,
    cache: Path | str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    memory: str | int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **corpus: Any,
) -> Results:
    """Search for the best model, and leave it in `out` with its recipe, results and report.

    `texts` is a file or lines, or a list of those with the in-domain text first. `target` is the
    command's `--for`. Further keywords are those of a recipe's `corpus`, such as `language`.
    """
    out = Path(out)
    # The cache holds the training text, so it must not travel with the model.
    cache = Path(cache or f"{os.path.abspath(out)}.cache").absolute()  # noqa: PTH100
    _check_options(size, max_ngrams, target, tokens, raw, dev_emissions, dev_reference)
    max_bytes = None if size is None else parse_size(str(size))
    budget = without_unset({"max_bytes": max_bytes, "max_ngrams": max_ngrams})
    entries = text_entries(texts)
    check_outputs([out, cache], [*entries, dev, test, tokens, dev_emissions, dev_reference])
    corpus |= training_values(entries, selects=bool(budget))
    corpus |= {"dev": text_entry(dev, "dev"), "test": text_entry(test, "test")}
    if raw:
        corpus = {"clean": True, "alphabet": tokens} | corpus
    acoustic = {"tokens": tokens, "blank": blank}
    values = {
        "corpus": corpus,
        "segmenters": {"type": "char"},
        "models": {"type": "ngram", **(budget or {"tuned": True})},
        "target": target and {"to": target, **acoustic},
        "asr": dev_emissions
        and {"emissions": dev_emissions, "references": dev_reference, **acoustic},
        "memory": memory,
        "seed": seed,
    }
    values = with_lines_saved(without_unset(values), cache)
    recipe = without_other_files(load_recipe(values), None)
    check_outputs([out], files_of(recipe))
    check_outputs([cache], files_of(recipe), beside_inputs=True)
    train = [text for source in recipe.settings.corpus.training_sources for text in source.train]
    folder = BuildFolder(out, train, overwrite)
    folder.check()
    _check_speech(recipe)
    results = _search(recipe, cache, neural, jobs, scheduler)
    best = next(row for row in results.rows if row.name == load_results(results.folder).best)
    with limited_to(recipe.memory), TemporaryDirectory(dir=cache, prefix=".") as scratch:
        staged = Path(scratch, "model")
        _stage(results, best, recipe, staged)
        _write_recipe(staged, out, values, best)
        folder.fill(staged)
    tell_about_corpus(results.corpus.summary())
    log.info(f"{cache} makes the next build quicker. The model does not need it.")
    return load_results(out)


def _check_options(
    size: object,
    max_ngrams: object,
    target: object,
    tokens: object,
    raw: bool,
    emissions: object,
    reference: object,
) -> None:
    if size is not None and max_ngrams is not None:
        raise InputError("--size and --max-ngrams both set the size; give one of them")
    if (emissions is None) != (reference is None):
        raise InputError("--dev-emissions and --dev-reference go together; give both")
    if emissions and not tokens:
        raise InputError("--dev-emissions needs the acoustic model's --tokens")
    if tokens and not (target or raw or emissions):
        log.info("Our own decoder needs --tokens only when it decodes, so this model suits any.")


def _check_speech(recipe: Recipe) -> None:
    """Decoding comes last, and a wrong file should not cost the whole search."""
    if (asr := recipe.settings.asr) and asr.emissions and asr.tokens:
        emissions = read_emissions(asr.emissions, read_tokens(asr.tokens, asr.blank))
        said = read_references(asr.references, normalizer=recipe.settings.corpus.normalizer)
        with_utterances(said, emissions, asr.references)


def _search(
    recipe: Recipe, cache: Path, neural: bool, jobs: int, scheduler: str | None
) -> ResultsStep:
    (model,), target = recipe.models.values(), recipe.settings.target
    model, abilities = cast(NgramSettings, model), target.abilities() if target else None
    pieces = _check_target(recipe, model, abilities, cache) if abilities else None
    planner = Planner(recipe, cache)
    with open_workers(jobs, scheduler, recipe.memory) as workers:
        read_corpus_first(planner.corpus, workers, [cache])
        trials = Trials(planner, workers)
        Search(trials, model, abilities, pieces, neural).run()
    plan = Plan(planner.corpus, list(trials.rows.values()), path=trials.path)
    results = replace(ResultsStep.of(plan, trials.failed), built=True)
    ensure_cached(results)
    return results


def _check_target(
    recipe: Recipe, model: NgramSettings, abilities: Abilities, cache: Path
) -> SegmenterSettings | None:
    """Refuse what the decoder cannot take. Gives the units that it insists on, if any."""
    target = recipe.settings.target
    assert target
    if abilities.neural and (model.max_bytes or model.max_ngrams or recipe.settings.asr):
        raise InputError(f"{target.to} takes a neural model, which has no size budget and no WER")
    if target.tokens is None and abilities.own_pieces:
        raise InputError(f"--for {target.to} needs the acoustic model's --tokens")
    if not (abilities.own_pieces and target.tokens):
        return None
    language = recipe.settings.corpus.language
    folder = cache / f"pieces-{fingerprint([target.tokens, language])}"
    return SEGMENTERS.parse(segmenter_for_tokens(target.tokens, folder, language))


def _stage(results: ResultsStep, best: PlannedRow, recipe: Recipe, staged: Path) -> None:
    shutil.copytree(best.model.model_folder, staged)
    if target := recipe.settings.target:
        options = replace(target.options(), quantize=best.model.summary().get("quantize"))
        export_model(
            load_model(best.model.model_folder), target.to, staged / EXPORT_FOLDER, options
        )
    ignored = shutil.ignore_patterns(TIMING_FILE)
    shutil.copytree(results.folder, staged, ignore=ignored, dirs_exist_ok=True)


def _write_recipe(staged: Path, out: Path, values: dict[str, Any], best: PlannedRow) -> None:
    def stated(settings: Settings) -> dict[str, Any]:
        return {"type": dict(settings)["type"], **settings.model_dump(exclude_unset=True)}

    units = best.model.units
    values = seen_from(out, values) | {
        "segmenters": [stated(units.segmenter.settings)],
        "marking": units.marking.style,
        "models": [seen_from(out, stated(best.model.settings))],
    }
    if "path" in values["segmenters"][0]:
        # The acoustic model's pieces may lie in the cache; the model has its own copy.
        (pieces,) = (staged / SEGMENTER_FOLDER).glob("*.model")
        values["segmenters"][0]["path"] = pieces.relative_to(staged).as_posix()
    body = yaml.safe_dump(values, sort_keys=False, default_flow_style=None, allow_unicode=True)
    heading = "# The model that `lm-builder build` chose. `lm-builder run` trains it again.\n"
    write_text(staged / RECIPE_FILE, heading + body)
