"""The recipes that come with the package."""

from pathlib import Path

from corpora.support.errors import InputError

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the folder inside the package; a checkout has it at the top.
_FOLDER = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"


def bundled_recipes() -> dict[str, Path]:
    """The file of each bundled recipe, by name."""
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def find_recipe(recipe: Path | str) -> Path:
    """A recipe file, or else the bundled recipe of that name."""
    path, bundled = Path(recipe), bundled_recipes()
    if path.exists() and not path.is_dir():
        return path
    if str(recipe) in bundled:
        return bundled[str(recipe)]
    raise InputError(f"no such recipe file; the bundled recipes are {', '.join(bundled)}", path)
