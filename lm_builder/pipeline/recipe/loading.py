"""A recipe: read, checked whole, and with its sweeps expanded."""

import fnmatch
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from corpora.support.errors import InputError
from corpora.support.memory.sizes import parse_size
from corpora.support.settings import (
    Base,
    InputFile,
    Registry,
    Seed,
    SettingError,
    Settings,
    SettingsType,
    nearest,
    parse_settings,
    setting_error,
)
from lm_builder.models.language_model import ModelSettings
from lm_builder.models.registry import MODELS
from lm_builder.pipeline.names import labels
from lm_builder.pipeline.recipe.bundled import find_recipe
from lm_builder.pipeline.recipe.corpus_settings import CorpusSettings
from lm_builder.pipeline.recipe.overrides import with_overrides
from lm_builder.pipeline.recipe.sweep import check_size, expand_entry
from lm_builder.pipeline.recipe.target_settings import TargetSettings
from lm_builder.pipeline.recipe.yaml_lines import YamlDocument, read_yaml
from lm_builder.recognition.asr import AsrSettings
from segmentation.registry import SEGMENTERS
from segmentation.segmenter import SegmenterSettings
from segmentation.units.marking import Marking, Style

ONLY_KEY, SEARCH_KEY = "only", "search"
_STRENGTH_KEYS = ("vocab_size", "corpus_weight", "path")
Item = TypeVar("Item")
OneOrMore = Annotated[
    tuple[Item, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]


class RecipeSettings(Settings):
    """The top level of a recipe."""

    corpus: CorpusSettings
    """The text."""
    segmenters: OneOrMore[dict[str, Any]]
    """The segmenters to compare. An entry with `search: true` has its `vocab_size` found on dev."""
    marking: OneOrMore[Style] | None = None
    """How cuts are marked; a list sweeps. `left`, unless an acoustic model's pieces are used."""
    marker: str = "+"
    """The mark of `left`, `right` and `both`, such as `"@@"`."""
    models: OneOrMore[dict[str, Any]] = ({"type": "ngram"},)
    """The language models. An entry with `only` trains on the segmenters that it names."""
    seed: Seed = 0
    """Seeds the held-out split and all training."""
    memory: str | int | None = None
    """The most memory that the whole run may take, such as `2G`. Unset, what the machine has."""
    gold: InputFile | None = None
    """Gold morphs; each row gains its segmenter's boundary F1."""
    asr: AsrSettings | None = None
    """Emissions and references; each n-gram row gains its word error rate."""
    target: TargetSettings | None = None
    """The decoder whose file `max_bytes` bounds and `lm_bytes` measures; ours if left out."""


@dataclass(frozen=True)
class Recipe:
    """What to run: every segmenter, marking and model combine into one row."""

    settings: RecipeSettings
    segmenters: dict[str, SegmenterSettings]
    models: dict[str, ModelSettings]
    pairs: set[tuple[str, str]]
    """The names of the segmenters, alone or with one marking, and of the models that combine."""
    memory: int | None
    searched: set[str]
    """The names of the segmenters whose strength is to be found."""

    def markings(self, segmenter: SegmenterSettings) -> list[Marking]:
        """The markings to try with a segmenter."""
        styles = self.settings.marking or (segmenter.default_style,)
        return [Marking(style, self.settings.marker) for style in dict.fromkeys(styles)]


def load_recipe(
    recipe: Path | str | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Recipe:
    """Check a recipe file, a bundled name or a mapping. `overrides` sets dotted keys."""
    overrides = overrides or {}
    path = None if isinstance(recipe, Mapping) else find_recipe(recipe)
    document = read_yaml(path) if path else YamlDocument(recipe)
    if not isinstance(document.value, Mapping):
        raise InputError(
            "not a recipe: it needs the keys `corpus` and `segmenters`. `lm-builder init` "
            "writes one, and `lm-builder compare` takes a text",
            path,
        )
    typed = _typed_paths(list(overrides.values()))

    def base(file: Path) -> Path:
        # A file named on the command line is where the shell would find it.
        in_working_folder = file in typed and (file.exists() or "*" in str(file))
        return Path() if in_working_folder or path is None else path.parent

    try:
        return _check(with_overrides(_with_lists(document.value), overrides), base)
    except SettingError as error:
        if any(f"{error.key}.".startswith(f"{key}.") for key in overrides):
            raise InputError(f"--set {error}") from error
        raise InputError(str(error), path, document.line_of(error.key)) from error


def _with_lists(values: Mapping[str, Any]) -> dict[str, Any]:
    """Spell out single and default entries as lists, so that `--set models.0.KEY` finds them."""
    spelled = {"models": list(RecipeSettings.model_fields["models"].default), **values}
    for key in ("segmenters", "models"):
        if isinstance(spelled.get(key), dict):
            spelled[key] = [spelled[key]]
    return spelled


def _check(values: dict[str, Any], base: Base) -> Recipe:
    settings = parse_settings(RecipeSettings, values, base=base)
    key = "marker"
    try:
        Marking(marker=settings.marker)
        key = "memory"
        memory = None if settings.memory is None else parse_size(str(settings.memory))
    except InputError as error:
        raise setting_error(key, str(error)) from error
    segmenters, is_searched = _segmenters(settings.segmenters, base)
    entries = [dict(entry) for entry in settings.models]
    wanted = [entry.pop(ONLY_KEY, "*") for entry in entries]
    models = _expand(MODELS, entries, base)
    all_models = [one for swept in models for one in swept]
    check_size(len(segmenters) * len(set(settings.marking or "1")) * len(all_models), "")
    segmenter_names, model_names = labels(segmenters), labels(all_models)
    entry_of_model = [place for place, swept in enumerate(models) for _ in swept]
    marked = [f"{name}_{style}" for name in segmenter_names for style in settings.marking or ()]
    pairs = {
        (segmenter, model)
        for model, place in zip(model_names, entry_of_model, strict=True)
        for segmenter in _matching(
            wanted[place], segmenter_names, marked, f"models.{place}.{ONLY_KEY}"
        )
    }
    return Recipe(
        settings,
        dict(zip(segmenter_names, segmenters, strict=True)),
        dict(zip(model_names, all_models, strict=True)),
        pairs,
        memory,
        set(compress(segmenter_names, is_searched)),
    )


def _segmenters(
    listed: Sequence[dict[str, Any]], base: Base
) -> tuple[list[SegmenterSettings], list[bool]]:
    """Each segmenter that the entries sweep, and whether its strength is searched."""
    entries = [dict(entry) for entry in listed]
    flags = [entry.pop(SEARCH_KEY, False) for entry in entries]
    segmenters, is_searched = [], []
    for place, swept in enumerate(_expand(SEGMENTERS, entries, base)):
        key, flag = f"segmenters.{place}.{SEARCH_KEY}", flags[place]
        if not isinstance(flag, bool):
            raise setting_error(key, f"expected true or false, not {flag!r:.60}")
        if flag and (stated := [name for name in _STRENGTH_KEYS if name in entries[place]]):
            raise setting_error(key, f"a search finds the strength; remove `{stated[0]}`")
        if flag and not all(hasattr(one, "vocab_size") and one.type != "word" for one in swept):
            raise setting_error(key, "this type of segmenter has no strength to search")
        segmenters += swept
        is_searched += [flag] * len(swept)
    return segmenters, is_searched


def _expand(
    registry: Registry[SettingsType], entries: Sequence[dict[str, Any]], base: Base
) -> list[list[SettingsType]]:
    """The settings that each entry sweeps."""
    expanded, key = [], f"{registry.noun}s"
    for place, entry in enumerate(entries):
        expanded.append(expand_entry(registry, entry, f"{key}.{place}", base))
        check_size(sum(map(len, expanded)), key)
    return expanded


def _matching(patterns: Any, names: list[str], marked: list[str], key: str) -> list[str]:
    found = []
    for pattern in map(str, patterns if patterns and isinstance(patterns, list) else [patterns]):
        matches = fnmatch.filter(names, pattern) or fnmatch.filter(marked, pattern)
        if not matches:
            raise setting_error(key, f"no segmenter is {pattern!r:.60}; {nearest(pattern, names)}")
        found += matches
    return found


def _typed_paths(value: Any) -> set[Path]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return {path for item in items for path in _typed_paths(item)}
    return {Path(value)} if isinstance(value, str | Path) else set()
