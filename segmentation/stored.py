"""A JSON file of a trained segmenter, checked field by field as it is read."""

from pathlib import Path
from typing import ClassVar, Self

from corpora.errors import InputError
from corpora.files import read_versioned_json, write_json
from corpora.settings import Settings, parse_settings


class Stored(Settings):
    """The fields of a subclass are the content of its file."""

    format_version: ClassVar[int] = 1

    def write(self, path: Path) -> None:
        """Write the file."""
        write_json(path, {"format_version": self.format_version, **self.model_dump(mode="json")})

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read what `write` wrote."""
        values = read_versioned_json(path, cls.format_version)
        del values["format_version"]
        try:
            return parse_settings(cls, values, base=None)
        except InputError as error:
            raise InputError(f"is damaged ({error}); restore it, or train again", path) from error
