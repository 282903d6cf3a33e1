"""The `corpus` section of a recipe."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationInfo, model_validator

from corpora.normalize import Language, Normalizer
from corpora.reading.catalogue import CATALOGUE, Download
from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.reading.formats.sentences import TextFormat
from corpora.support.errors import InputError
from corpora.support.paths import expand_paths
from corpora.support.settings import InputFile, Settings, folder_of, nearest, parse_settings
from segmentation.segmenter import Letters

_FORMAT_KEYS = set(TextFormat.model_fields)


def as_seen_from(folder: Path, text: str) -> str:
    """How a recipe in `folder` names a text that the working folder knows as `text`."""
    if text in DEMO_TEXTS and not Path(text).is_file():
        return text
    path = Path(text).expanduser()
    return str(path) if path.is_absolute() else os.path.relpath(path, folder.resolve())


def _find_texts(value: Any, info: ValidationInfo) -> list[Path | Download]:
    found: list[Path | Download] = []
    for entry in value if isinstance(value, list | tuple) else [value]:
        try:
            found += _find_text(entry, info)
        except InputError as error:
            raise ValueError(str(error)) from error
    if not found:
        raise ValueError("the list is empty; name a file")
    return list({_identity(text): text for text in found}.values())


def _identity(text: Path | Download) -> Path | Download:
    return text.resolve() if isinstance(text, Path) else text


def _find_text(entry: Any, info: ValidationInfo) -> list[Path] | list[Download]:
    if isinstance(entry, dict | Download):
        return [parse_settings(Download, entry)]
    if not isinstance(entry, str | Path) or not str(entry):
        raise InputError(f"expected a file name, not {entry!r:.60}")
    if str(entry) == "-":
        raise InputError("a run cannot read standard input; save the text to a file")
    if "://" in str(entry):
        raise InputError("write a download as {url: ..., sha256: ...}")
    base = folder_of(Path(entry), info) or Path()
    if entry in DEMO_TEXTS and not (base / entry).is_file():
        return [DEMO_TEXTS[str(entry)]]
    return [path.absolute() for path in expand_paths([entry], base)]


def _switch(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


_Text = Path | Download
Texts = Annotated[
    tuple[_Text, ...], BeforeValidator(_find_texts, json_schema_input_type=_Text | list[_Text])
]


class Source(TextFormat):
    """One of several training corpora."""

    name: str
    """What the source is called in messages."""
    train: Texts
    """Its text, given as under `corpus`."""
    weight: PositiveFloat | None = None
    """Its share of the n-gram mixture. Sources without one share the rest, as fitted on dev."""
    keep: Literal["auto"] | Annotated[float, Field(gt=0, le=1)] | None = None
    """Keep this share of its sentences, the most like the first source; `auto` lets dev choose."""


class CleanSettings(Settings):
    """How raw text is cleaned."""

    abbreviations: InputFile | None = None
    """A file with an abbreviation, a tab and its words on each line."""
    spell_numbers: bool = True
    """Write numbers in words."""
    keep_other_languages: bool = False
    """Turn the language filter off."""


class CorpusSettings(TextFormat):
    """The text of a recipe."""

    train: Texts | None = None
    """A file, folder, glob or `{url, sha256}`, or a list of them, relative to the recipe."""
    dev: Texts | None = None
    """Text for tuning and for choosing the best row; held out from `train` if left out."""
    test: Texts | None = None
    """Text for the reported figures; held out from `train` if left out."""
    sources: tuple[Source, ...] = ()
    """Several training corpora in place of `train`. Text is held out from the first."""
    name: str | None = None
    """A corpus of the catalogue, which sets the texts, their format and the language."""
    language: Language | None = None
    """A code such as `hu`, for casing and graphemes."""
    letters: Letters = ()
    """More letters of several characters, which are never cut."""
    alphabet: InputFile | None = None
    """An acoustic model's tokens. A word they cannot spell costs its sentence, unless cleaned."""
    clean: Annotated[
        CleanSettings | None,
        BeforeValidator(_switch, json_schema_input_type=bool | CleanSettings | None),
    ] = None
    """`true`, or the settings below, turns raw text into spoken sentences first."""
    keep_repeats: bool = False
    """Train on copied passages as often as they occur."""
    normalize: Normalizer = Normalizer()
    """Changes to the normalisation."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthands(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(values)
        if "train" not in values and ("url" in values or "sha256" in values):
            values["train"] = {key: values.pop(key) for key in ("url", "sha256") if key in values}
        name = values.get("name")
        if name is None:
            return values
        if not isinstance(name, str) or name not in CATALOGUE:
            raise ValueError(f"no corpus is named {name!r:.60}; {nearest(str(name), CATALOGUE)}")
        keys = ("train", "dev", "test", "format", "language")
        return {key: getattr(CATALOGUE[name], key) for key in keys} | values

    @model_validator(mode="after")
    def _check_training_text(self) -> Self:
        if bool(self.train) == bool(self.sources):
            raise ValueError("give `train` or `sources`, and not both")
        if len({source.name for source in self.sources}) < len(self.sources):
            raise ValueError("two sources have one name; rename one")
        weights = [source.weight for source in self.sources if source.weight]
        if len(weights) < len(self.sources) and sum(weights) >= 1:
            raise ValueError(
                "the weights leave nothing for the sources without one; give shares that sum to "
                "less than 1, or give every source a weight"
            )
        if self.sources and self.sources[0].keep is not None:
            raise ValueError(
                "`keep` selects what is like the first source; list the in-domain text first, "
                "and put `keep` on another"
            )
        return self

    @property
    def normalizer(self) -> Normalizer:
        """The normalisation, in the corpus's language."""
        return self.normalize.model_copy(
            update={"language": self.language} if self.language else {}
        )

    @property
    def training_sources(self) -> list[Source]:
        """`sources`, or `train` as the only one. They inherit the format that they leave out.

        The dev and test files are left out where a folder or a glob takes them in.
        """
        held = {_identity(text) for text in (*(self.dev or ()), *(self.test or ()))}
        return [
            source.model_copy(
                update={
                    **{key: getattr(self, key) for key in _FORMAT_KEYS - source.model_fields_set},
                    "train": tuple(text for text in source.train if _identity(text) not in held)
                    or source.train,
                }
            )
            for source in self.sources
            or [Source.model_construct(name="train", train=self.train or ())]
        ]
