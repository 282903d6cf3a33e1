"""The JSON files that we store: versioned, and checked field by field as they are read."""

from pathlib import Path
from typing import Any, ClassVar, Self

from corpora.support.errors import InputError
from corpora.support.files import read_json, write_json
from corpora.support.settings import Settings, parse_settings


class Stored(Settings):
    """The fields of a subclass are the content of its file."""

    format_version: ClassVar[int] = 2

    @classmethod
    def migrate(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        """The content of a file of `version` as the next version would hold it."""
        return values

    def as_dict(self) -> dict[str, Any]:
        """The content of the file."""
        return {"format_version": self.format_version, **self.model_dump(mode="json")}

    def write(self, path: Path) -> None:
        """Write the file."""
        write_json(path, self.as_dict())

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read what `write` wrote, in this release or an earlier one. The file is not changed."""
        values = read_json(path)
        version = values.pop("format_version", None) if isinstance(values, dict) else None
        if not isinstance(version, int) or version < 1:
            raise InputError("has no format_version, so lm-builder did not write it", path)
        if version > cls.format_version:
            raise InputError(
                f"has format version {version} and this release reads up to "
                f"{cls.format_version}; upgrade lm-builder",
                path,
            )
        try:
            for older in range(version, cls.format_version):
                values = cls.migrate(values, older)
            return parse_settings(cls, values, base=None)
        except (InputError, KeyError, TypeError) as error:
            raise InputError(f"is damaged ({error}); restore it, or make it again", path) from error
