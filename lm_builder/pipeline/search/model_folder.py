"""Putting what `build` made into its folder, with no loss of the user's work."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from corpora.reading.catalogue import Download
from corpora.support.errors import InputError
from corpora.support.files import digest_of, files_in
from corpora.support.stored import Stored
from lm_builder.models.folder import MODEL_FILE
from lm_builder.pipeline.engine.run_record import REMEDY, TrainingText, refuse_other_texts

_RECORD_FILE = ".build.json"


class _Record(Stored):
    texts: Sequence[TrainingText]
    files: dict[str, list[str]]
    """The hashes that each file may have: two while it is being replaced."""


class BuildFolder:
    """Replaces only what an earlier build wrote from the same text, unless told to overwrite."""

    def __init__(self, out: Path, texts: Sequence[Path | Download], overwrite: bool):
        self._out, self._overwrite = out, overwrite
        self._texts = [TrainingText.of(text, out) for text in texts]

    def check(self, names: Sequence[str] = ()) -> _Record:
        """Refuse a folder in which something would be lost. Call it before any work."""
        out, record = self._out, _Record(texts=[], files={})
        if out.exists() and not out.is_dir():
            raise InputError("this is a file; name a folder for the model", out)
        if (out / _RECORD_FILE).is_file():
            record = _Record.read(out / _RECORD_FILE)
        if self._overwrite or not out.exists():
            return record
        if not record.files and any(out.iterdir()):
            raise InputError(f"holds files that no build wrote; {REMEDY}", out)
        refuse_other_texts(out, record.texts, self._texts)
        for name in dict.fromkeys([*record.files, *names]):
            if (out / name).exists() and digest_of(out / name) not in record.files.get(name, ()):
                raise InputError(
                    f"is your own or edited file, which this build would replace; {REMEDY}",
                    out / name,
                )
        return record

    def fill(self, staged: Path) -> None:
        """Move all files in. The folder is a model again only once it is whole."""
        new = {name.as_posix(): [digest_of(staged / name)] for name in files_in(staged)}
        out, old = self._out, self.check(list(new)).files
        out.mkdir(parents=True, exist_ok=True)
        either = {name: [*old.get(name, ()), *new.get(name, ())] for name in old | new}
        _Record(texts=self._texts, files=either).write(out / _RECORD_FILE)
        present = {name.as_posix() for name in files_in(out)}
        for name in present & {MODEL_FILE, *(old.keys() - new.keys())}:
            (out / name).unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (out / parent).rmdir()
        for name in sorted(new, key=lambda name: name == MODEL_FILE):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staged / name, out / name)
        _Record(texts=self._texts, files=new).write(out / _RECORD_FILE)
