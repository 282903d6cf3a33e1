"""Copying a run's results from the cache into its folder, with no loss of the user's work."""

import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from filelock import FileLock

from corpora.reading.catalogue import Download
from corpora.support.errors import InputError
from corpora.support.files import digest_of, files_in, unfinished
from corpora.support.outputs import check_outputs
from corpora.support.own_files import EARLIER_FOLDER, REPORT_NAMES, RUN_RECORD
from corpora.support.progress import log
from lm_builder.models.folder import MODEL_FILE, ModelFolder
from lm_builder.pipeline.engine.cache import TIMING_FILE
from lm_builder.pipeline.engine.run_record import (
    REMEDY,
    RunRecord,
    TrainingText,
    model_of,
    refuse_other_texts,
)
from lm_builder.pipeline.steps.results_step import MODELS_FOLDER, ResultsStep

_PARTIAL = ".partial"


class Publisher:
    """Replaces only what an earlier run wrote from the same text, unless told to overwrite."""

    def __init__(
        self,
        out: Path,
        texts: Sequence[Path | Download],
        inputs: Sequence[Path],
        overwrite: bool,
    ):
        self._out, self._inputs, self._overwrite = out, inputs, overwrite
        self._digests: dict[tuple[Path, int, int], str] = {}
        self._texts = [TrainingText.of(text, out) for text in texts]

    def check(self, rows: Collection[str]) -> RunRecord:
        """Refuse a folder into which these rows cannot be published. Call it before any work."""
        out, folders = self._out, [f"{MODELS_FOLDER}/{row}" for row in rows]
        if out.exists() and not out.is_dir():
            raise InputError("this is a file; name a folder for the results", out)
        check_outputs([out], self._inputs, beside_inputs=True)
        check_outputs([out / name for name in (*folders, *REPORT_NAMES)], self._inputs)
        record = RunRecord.of_folder(out)
        if self._overwrite:
            return record
        refuse_other_texts(out, record.texts, self._texts)
        for name in (*REPORT_NAMES, *folders):
            ours = [file for file in record.files if PurePosixPath(file).is_relative_to(name)]
            if not ours and _holds_something(out / name):
                raise InputError(f"holds a {name} that no run wrote; move it, {REMEDY}", out)
            for file in ours:
                self._refuse_edited(file, record.files[file])
        return record

    def publish(self, results: ResultsStep) -> None:
        """Bring the folder up to date. If this is killed, the next run finishes it."""
        self._out.mkdir(parents=True, exist_ok=True)
        with FileLock(self._out / f"{RUN_RECORD}.lock"):
            before = self.check([row.name for row in results.rows])
            new = _files_of(results)
            for name, (_, digest) in new.items():
                if not self._overwrite and name not in before.files:
                    self._refuse_edited(name, [digest])
            steps = {row.name: row.model.key for row in results.rows}
            kept = self._rows_to_keep(before, steps, results.failures)
            old = {name: was for name, was in before.files.items() if model_of(name) not in kept}
            dropped = set(map(model_of, old)) - {None, *steps}
            before.write(self._out / RUN_RECORD)  # A folder of format version 1 has none yet.
            self._set_aside(self._irreplaceable(before, old, dropped, results.cache))
            after = RunRecord(
                texts=self._texts,
                files={name: was for name, was in before.files.items() if name not in old}
                | {name: [digest] for name, (_, digest) in new.items()},
                steps={row: key for row, key in before.steps.items() if row in kept} | steps,
            )
            # Until the end, each file may be the old one or the new one.
            after.merged_with(before).write(self._out / RUN_RECORD)
            self._remove(old.keys() - new.keys())
            for name, (source, digest) in new.items():
                if not self._is_one_of(name, [digest]):
                    _copy(source, self._out / name)
            after.write(self._out / RUN_RECORD)
        if dropped:
            names = ", ".join(sorted(map(str, dropped)))
            log.info(f"No longer in the recipe, so gone from {self._out / MODELS_FOLDER}: {names}.")

    def _refuse_edited(self, name: str, digests: Sequence[str]) -> None:
        if digests and (self._out / name).exists() and not self._is_one_of(name, digests):
            raise InputError(
                f"is your own or edited file, which this run would replace; move it, {REMEDY}",
                self._out / name,
            )

    def _rows_to_keep(
        self, before: RunRecord, steps: Collection[str], failed: Collection[str]
    ) -> set[str]:
        """Rows that are not renewed and still stay: one that failed, or one that is an input."""
        inputs = [path.resolve() for path in self._inputs]
        folder = (self._out / MODELS_FOLDER).resolve()
        return {
            row
            for row in map(model_of, before.files)
            if row and row not in steps
            if row in failed or any(path.is_relative_to(folder / row) for path in inputs)
        }

    def _irreplaceable(
        self,
        before: RunRecord,
        old: Mapping[str, Sequence[str]],
        dropped: Iterable[str | None],
        cache: Path,
    ) -> set[str]:
        """The files that may hold edits, and the dropped rows that the cache cannot give back."""
        names = {name for name, digests in old.items() if not digests}
        for row in filter(None, dropped):
            folder = f"{MODELS_FOLDER}/{row}"
            files = [f"{folder}/{file.as_posix()}" for file in files_in(self._out / folder)]
            files = [name for name in files if not name.endswith(_PARTIAL)]
            is_cached = row in before.steps and (cache / before.steps[row]).is_dir()
            if not (is_cached and all(self._is_one_of(name, old.get(name, ())) for name in files)):
                names.update(files)
        return {name for name in names if (self._out / name).exists()}

    def _set_aside(self, names: set[str]) -> None:
        if not names:
            return
        folders = (self._out / EARLIER_FOLDER / str(number) for number in count(1))
        aside = next(folder for folder in folders if not folder.exists())
        for name in sorted(names):
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._out / name, aside / name)
        self._remove(names)
        log.info(f"Moved {len(names):,} files that could not be made again to {aside}.")

    def _remove(self, names: Iterable[str]) -> None:
        """Delete files, and the folders that this leaves empty."""
        for name in names:
            (self._out / name).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self._out / parent).rmdir()

    def _is_one_of(self, name: str, digests: Sequence[str]) -> bool:
        return (self._out / name).is_file() and self._digest(self._out / name) in digests

    def _digest(self, path: Path) -> str:
        status = path.stat()
        if (version := (path, status.st_ino, status.st_ctime_ns)) not in self._digests:
            self._digests[version] = digest_of(path)
        return self._digests[version]


def _files_of(results: ResultsStep) -> dict[str, tuple[Path, str]]:
    """Where in the cache each file is, and its hash. What describes other files comes last."""
    files = {}
    for row in results.rows:
        source = row.model.model_folder
        digests = {name: part.sha256 for name, part in ModelFolder.open(source).parts.items()}
        for name, digest in (digests | {MODEL_FILE: digest_of(source / MODEL_FILE)}).items():
            files[f"{MODELS_FOLDER}/{row.name}/{name}"] = source / name, digest
    for file in files_in(results.folder):
        if file != Path(TIMING_FILE):
            files[file.as_posix()] = results.folder / file, digest_of(results.folder / file)
    return files


def _copy(source: Path, target: Path) -> None:
    """A copy, so that edits cannot reach the cache. The next run reuses a killed one's name."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with unfinished(target.with_name(f".{target.name}{_PARTIAL}")) as partial:
        shutil.copyfile(source, partial)
        partial.replace(target)


def _holds_something(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()
