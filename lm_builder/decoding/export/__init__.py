"""A model in the files that each decoder reads, checked against that decoder first."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from corpora.errors import InputError
from corpora.files import atomic_folder, read_versioned_json, write_json
from corpora.settings import nearest
from lm_builder.decoding.export.arpa import export_arpa, export_kenlm
from lm_builder.decoding.export.flashlight import export_flashlight
from lm_builder.decoding.export.kaldi import export_kaldi
from lm_builder.decoding.export.options import ExportOptions
from lm_builder.decoding.export.pieces import export_icefall, export_nemo
from lm_builder.decoding.export.pyctcdecode import export_pyctcdecode
from lm_builder.decoding.unit_model import UnitModel
from lm_builder.model import Model

__all__ = ["ExportOptions", "export_model"]

EXPORT_FILE = "export.json"

_Exporter = Callable[[UnitModel, ExportOptions, Path], dict[str, Any]]
_TARGETS: dict[str, tuple[_Exporter, tuple[str, ...]]] = {
    "kaldi": (
        export_kaldi,
        ("lexicon", "phones", "silence_phone", "unk", "lm_weight", "insertion_penalty"),
    ),
    "flashlight": (export_flashlight, ("lexicon", "lexicon_free")),
    "nemo": (export_nemo, ()),
    "icefall": (export_icefall, ()),
    "pyctcdecode": (export_pyctcdecode, ("lm_weight", "insertion_penalty")),
    "kenlm": (export_kenlm, ()),
    "arpa": (export_arpa, ("unk", "no_unk")),
}
"""Each target's writer, and the options that it takes beside `tokens`."""


def export_model(
    model: Model, target: str, folder: Path, options: ExportOptions | None = None
) -> dict[str, Any]:
    """Write a folder for a decoder, whole or not at all. Returns what `export.json` holds."""
    options = options or ExportOptions()
    if target not in _TARGETS:
        raise InputError(f"unknown target {target!r}; {nearest(target, _TARGETS)}")
    write, accepted = _TARGETS[target]
    for option in fields(options):
        if getattr(options, option.name) != option.default and option.name not in (
            *accepted,
            "tokens",
        ):
            raise InputError(f"{target} takes no --{option.name.replace('_', '-')}; leave it out")
    units = UnitModel(model)
    earlier = _earlier_files(folder)
    with atomic_folder(folder, EXPORT_FILE) as temporary:
        details = write(units, options, temporary)
        record = {
            "format_version": 1,
            "target": target,
            "marking": model.marking.style,
            "marker": model.marking.marker,
            "order": units.ngram.order,
            **details,
            "files": sorted(_files_in(temporary)),
        }
        write_json(temporary / EXPORT_FILE, record)
    # A graph of an earlier model beside the new word list would decode to the wrong words.
    for name in earlier.difference(record["files"]):
        (folder / name).unlink(missing_ok=True)
    return record


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _earlier_files(folder: Path) -> set[str]:
    if not (folder / EXPORT_FILE).is_file():
        return set()
    listed = read_versioned_json(folder / EXPORT_FILE, 1).get("files")
    return {name for name in _files_in(folder) if isinstance(listed, list) and name in listed}
