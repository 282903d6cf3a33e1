"""Knowing the files that lm-builder wrote, so that none is taken for a user's text."""

import re
from functools import cache
from pathlib import Path

RUN_RECORD, EARLIER_FOLDER = ".run.json", "earlier"
REPORT_NAMES = ("results.json", "results.tsv", "results.tex", "report.html", "plots")

_FOLDER_SIGNATURES = ("model.json", "segmenter.json", "tagger.json", "export.json")
_RECIPE_SUFFIXES = (".yaml", ".yml")
_is_cache_entry = re.compile(r"[a-z-]+-[0-9a-f]{20}(?:\.partial|\.checkpoints)?").fullmatch


def without_own_files(files: list[Path], root: Path) -> list[Path]:
    """Leave out recipes, models, exports, results and caches that were found below `root`."""

    @cache
    def is_own(path: Path) -> bool:
        if path == root:
            return False
        return (
            is_own(path.parent)
            or is_product(path.parent)
            or bool(_is_cache_entry(path.name))
            or (path.name in (*REPORT_NAMES, EARLIER_FOLDER) and _is_run(path.parent))
            or (path.parent.name == "models" and path.is_dir() and _is_run(path.parent.parent))
        )

    @cache
    def is_product(folder: Path) -> bool:
        return any(_is_stored(folder / name) for name in _FOLDER_SIGNATURES)

    return [file for file in files if file.suffix not in _RECIPE_SUFFIXES and not is_own(file)]


def _is_run(folder: Path) -> bool:
    return _is_stored(folder / RUN_RECORD) or _is_stored(folder / REPORT_NAMES[0])


def _is_stored(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return b'"format_version"' in stream.read(64)
