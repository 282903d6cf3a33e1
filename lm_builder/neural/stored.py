"""Reading the JSON files of a model."""

from pathlib import Path

from corpora.errors import InputError
from corpora.files import read_versioned_json
from corpora.settings import SettingsType, parse_settings


def read_stored(kind: type[SettingsType], path: Path) -> SettingsType:
    """Read and check a file that holds the fields of `kind`, `format_version` among them."""
    values = read_versioned_json(path, kind.model_fields["format_version"].default)
    try:
        return parse_settings(kind, values, base=None)
    except InputError as error:
        raise InputError(f"{error}; restore the file", path) from error
