"""The base of all settings classes, and their checking with readable errors."""

import difflib
import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, cast, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
)

from corpora.support.errors import InputError

_FORMS = {
    "tuple_type": "a list such as [1, 2]",
    "dict_type": "keys with values, such as {type: word}",
    "model_type": "keys with values, such as {train: text.txt}",
}


class Settings(BaseModel):
    """Frozen, checked settings. The docstring under each field is its documentation."""

    model_config = ConfigDict(
        protected_namespaces=(),
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False,
        defer_build=True,
    )  # fmt: skip


SettingsType = TypeVar("SettingsType", bound=Settings)
Base = Path | Callable[[Path], Path] | None
"""The folder that files are relative to, or a function that gives it for each file.

With `None`, as for stored settings, the files need not exist.
"""


class SettingError(InputError):
    """A bad setting."""

    key = ""
    """Its dotted name, by which a recipe finds the line."""


def folder_of(path: Path, info: ValidationInfo) -> Path | None:
    """The folder that a file named in settings is relative to."""
    base: Base = (info.context or {}).get("base", Path())
    return base(path) if callable(base) else base


def is_stored(info: ValidationInfo) -> bool:
    """Whether settings come from a saved model, whose defaults may be an earlier release's."""
    return folder_of(Path(), info) is None


def resolve_input(path: Path, info: ValidationInfo) -> Path:
    """Find a file that settings name, relative to the recipe that holds them."""
    base = folder_of(path, info)
    if base is None:
        return path
    found = (base / path.expanduser()).absolute()
    if not found.exists():
        raise ValueError(f"no such file: {found}")
    return found


InputFile = Annotated[
    Path,
    AfterValidator(resolve_input),
    PlainSerializer(lambda path: path.name, return_type=str, when_used="json"),
]
"""A file or folder to read. Its content enters the cache key; only its name is stored."""


def named_files(value: Any) -> list[Path]:
    """Every file and folder that checked settings name, at any depth."""
    if isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    if isinstance(value, list | tuple):
        return [path for item in value for path in named_files(item)]
    return [value] if isinstance(value, Path) else []


Seed = Annotated[int, Field(ge=0, lt=2**31)]

WITH_OWN_FIELDS = PlainSerializer(lambda settings: settings.model_dump(mode="json"))
"""Stores settings with the fields of their own class, not only those of the declared one."""


def parse_settings(
    kind: type[SettingsType], values: Any, where: str = "", base: Base = Path()
) -> SettingsType:
    """Check `values`, which stand under the dotted key `where`."""
    try:
        return kind.model_validate(values, context={"base": base})
    except ValidationError as error:
        problems = error.errors()
        problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        keys = _keys_in(values, problem["loc"], problem["type"] == "missing")
        place = ".".join(str(key) for key in (where, *keys) if key != "")
        if problem["type"] == "extra_forbidden":
            cause = f"unknown key; {nearest(str(problem['loc'][-1]), _keys(kind, keys[:-1]))}"
        elif problem["type"] == "missing":
            cause = "this key is required; add it"
        elif problem["type"] in _FORMS:
            cause = f"expected {_FORMS[problem['type']]}, not {problem['input']!r:.60}"
        elif problem["type"] == "value_error":
            cause = problem["msg"].removeprefix("Value error, ")
        else:
            cause = f"{problem['msg']}, not {problem['input']!r:.60}"
        raise setting_error(place, cause) from error


def _keys_in(values: Any, location: Sequence[int | str], missing: bool) -> list[int | str]:
    """The keys of an error's location that the user wrote, without pydantic's union labels."""
    keys: list[int | str] = []
    for key in location:
        in_list = isinstance(values, list) and isinstance(key, int) and key < len(values)
        if in_list or (isinstance(values, Mapping) and key in values):
            keys.append(key)
            values = values[key]
    return [*keys, location[-1]] if missing else keys


def setting_error(key: str, cause: str) -> SettingError:
    """The error for a dotted key."""
    error = SettingError(f"{key}: {cause}" if key else cause)
    error.key = key
    return error


def nearest(wrong: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among `choices`."""
    names = sorted(choices)
    close = difflib.get_close_matches(wrong, names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"


def _keys(annotation: Any, location: list[int | str]) -> set[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return {key for part in get_args(annotation) for key in _keys(part, location)}
    fields = annotation.model_fields
    for depth, key in enumerate(location):
        if key in fields:
            return _keys(fields[str(key)].annotation, location[depth + 1 :])
    return set(fields)


@dataclass(frozen=True)
class Registry(Generic[SettingsType]):
    """The settings class of each `type`, as `module:Class`, imported when it is asked for."""

    noun: str
    classes: Mapping[str, str]

    def find(self, name: object, where: str = "") -> type[SettingsType]:
        """The settings class of a type."""
        if not isinstance(name, str) or name not in self.classes:
            problem = "needs a `type`" if name is None else f"type {name!r:.60} is unknown"
            raise setting_error(where, f"{self.noun} {problem}; {nearest(str(name), self.classes)}")
        module, attribute = self.classes[name].split(":")
        return cast(type[SettingsType], getattr(importlib.import_module(module), attribute))

    def parse(self, values: Any, where: str = "", base: Base = Path()) -> SettingsType:
        """Check a mapping against the class that its `type` names."""
        name = values.get("type") if isinstance(values, Mapping) else None
        return parse_settings(self.find(name, where), values, where, base)

    def validator(self) -> BeforeValidator:
        """Reads stored settings of any type; the files that they name need not exist."""
        return BeforeValidator(
            lambda values: values if isinstance(values, Settings) else self.parse(values, base=None)
        )
