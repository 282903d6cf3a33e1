"""A model in the files that each decoder reads, checked against that decoder first."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.files import atomic_folder, digest_of, files_in
from corpora.support.settings import nearest
from corpora.support.stored import Stored
from lm_builder.export.arpa import export_arpa, export_kenlm
from lm_builder.export.flashlight import export_flashlight
from lm_builder.export.kaldi.lang import export_kaldi
from lm_builder.export.options import ExportOptions
from lm_builder.export.pieces import export_icefall, export_nemo
from lm_builder.export.pyctcdecode import export_pyctcdecode
from lm_builder.export.unit_model import UnitModel
from lm_builder.models.model import Model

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
"""Each target's writer, which gives its fields of the record, and its options beside `tokens`."""


class ExportRecord(Stored):
    """`export.json`: what was written, and what the decoder must be told."""

    target: str
    marking: str
    marker: str
    order: int
    files: dict[str, str]
    """The SHA-256 of each file, by which a later export knows that it may be replaced."""
    missing_units: int = 0
    """How many units were left out for want of a spelling."""
    decoder: dict[str, Any] = {}  # noqa: RUF012
    """Settings that go with the files, such as Flashlight's `blank_token`."""


def export_model(
    model: Model, target: str, folder: Path | str, options: ExportOptions | None = None
) -> ExportRecord:
    """Write a folder for a decoder, whole or not at all."""
    folder, options = Path(folder), options or ExportOptions()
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
    earlier = _earlier_files(folder, target)
    with atomic_folder(folder, EXPORT_FILE) as temporary:
        details = write(units, options, temporary)
        record = ExportRecord(
            target=target,
            marking=model.marking.style,
            marker=model.marking.marker,
            order=units.ngram.order,
            files={name.as_posix(): digest_of(temporary / name) for name in files_in(temporary)},
            **details,
        )
        for name in {*record.files, *earlier}:
            if (folder / name).exists() and digest_of(folder / name) != earlier.get(name):
                raise InputError(
                    "is your own or edited file, which this export would replace; move it, or "
                    "name another folder",
                    folder / name,
                )
        record.write(temporary / EXPORT_FILE)
    # A graph of an earlier model beside the new word list would decode to the wrong words.
    for name in earlier.keys() - record.files:
        (folder / name).unlink(missing_ok=True)
    return record


def _earlier_files(folder: Path, target: str) -> dict[str, str]:
    if not (folder / EXPORT_FILE).is_file():
        return {}
    earlier = ExportRecord.read(folder / EXPORT_FILE)
    if earlier.target != target:
        raise InputError(f"holds an export for {earlier.target}; name another folder", folder)
    present = {name.as_posix() for name in files_in(folder)}
    return {name: digest for name, digest in earlier.files.items() if name in present}
