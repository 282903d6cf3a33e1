"""A model in the files that each decoder reads, checked against that decoder first."""

import tempfile
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from corpora.support.errors import InputError
from corpora.support.files import atomic_folder, digest_of, files_in, unfinished
from corpora.support.memory.limit import limited_to
from corpora.support.outputs import check_outputs
from corpora.support.stored import Stored
from lm_builder.export.abilities import abilities_of
from lm_builder.export.memory import check_export
from lm_builder.export.options import ExportOptions
from lm_builder.models.model import Model
from lm_builder.ngram.model import NgramModel

EXPORT_FILE = "export.json"

_WRITERS = {
    "kaldi": "kaldi.lang:export_kaldi",
    "flashlight": "flashlight:export_flashlight",
    "nemo": "nemo:export_nemo",
    "icefall": "icefall:export_icefall",
    "onnx": "onnx.files:export_onnx",
    "pyctcdecode": "pyctcdecode:export_pyctcdecode",
    "kenlm": "arpa:export_kenlm",
    "arpa": "arpa:export_arpa",
}
"""Imported only when used, which shortens the start."""


class ExportRecord(Stored):
    """`export.json`: what was written, and what the decoder must be told."""

    target: str
    marking: str
    marker: str
    order: int | None
    """`None` for a neural model."""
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
    given = [options.tokens and options.tokens.path, options.lexicon, options.phones]
    inputs = [model.path, *model.other_paths, *given]
    check_outputs([folder], inputs, beside_inputs=True)
    _check_options(target, options)
    earlier = _earlier_files(folder, target)
    check_outputs([folder / name for name in (*earlier, EXPORT_FILE)], inputs)
    with atomic_folder(folder, EXPORT_FILE) as temporary:
        details = _write(model, target, options, temporary)
        inner = model.language_model
        record = ExportRecord(
            target=target,
            marking=model.marking.style,
            marker=model.marking.marker,
            order=inner.order if isinstance(inner, NgramModel) else None,
            files={name.as_posix(): digest_of(temporary / name) for name in files_in(temporary)},
            **details,
        )
        for name in {*record.files, *earlier}:
            ours = (earlier.get(name), record.files.get(name))
            if (folder / name).exists() and digest_of(folder / name) not in ours:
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


def loaded_bytes(model: Model, target: str, options: ExportOptions | None = None) -> int:
    """The size of the file that the target's decoder would load, by exporting it aside."""
    options = options or ExportOptions()
    _check_options(target, options)
    with tempfile.TemporaryDirectory() as scratch, unfinished(Path(scratch)) as folder:
        _write(model, target, options, folder)
        loaded = folder.glob(abilities_of(target, options.tokens).loads)
        return sum(path.stat().st_size for path in loaded)


def _write(model: Model, target: str, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """Fill the folder, and give the target's fields of the record."""
    with limited_to(options.memory):
        if isinstance(model.language_model, NgramModel):
            check_export(model.language_model, target, options)
        return dict(resolve_name(f"{__package__}.{_WRITERS[target]}")(model, options, folder))


def _check_options(target: str, options: ExportOptions) -> None:
    accepted = ("tokens", "memory", *abilities_of(target, options.tokens).options)
    for option in fields(options):
        if getattr(options, option.name) != option.default and option.name not in accepted:
            raise InputError(f"{target} takes no --{option.name.replace('_', '-')}; leave it out")


def _earlier_files(folder: Path, target: str) -> dict[str, str]:
    # An export that was killed as it replaced files left the record under the second name.
    records = (folder / EXPORT_FILE, folder / f".{EXPORT_FILE}.replacing")
    path = next((path for path in records if path.is_file() and path.stat().st_size), None)
    if path is None:
        return {}
    earlier = ExportRecord.read(path)
    if earlier.target != target:
        raise InputError(f"holds an export for {earlier.target}; name another folder", folder)
    present = {name.as_posix() for name in files_in(folder)}
    return {name: digest for name, digest in earlier.files.items() if name in present}
