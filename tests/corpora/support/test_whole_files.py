import bz2
import gzip
import importlib
import lzma
import sys
from pathlib import Path

import pytest

from corpora.support.errors import InputError
from corpora.support.files import atomic_folder, open_input, open_output, write_text
from corpora.support.stored import Stored

zstd = importlib.import_module(
    "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
)
CODECS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}


def read(path):
    with open_input(path) as stream:
        return stream.read()


@pytest.mark.parametrize("suffix", CODECS)
def test_compression_follows_the_extension_and_is_repeatable(tmp_path, suffix):
    first, second = tmp_path / "new" / f"a{suffix}", tmp_path / f"b{suffix}"
    write_text(first, "ház\n")
    write_text(second, "ház\n")
    assert CODECS[suffix].decompress(first.read_bytes()) == read(first) == "ház\n".encode()
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"plain text, not packed"])
def test_a_damaged_archive_is_refused(tmp_path, suffix, damage):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(damage(CODECS[suffix].compress(b"text\n" * 100)))
    with pytest.raises(InputError, match=f"not a whole \\{suffix} file"):
        read(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: no such file"):
        read(tmp_path / "gone")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_writing_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_text(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "target").read_text() == "new"


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out", "model.json") as folder:
        (folder / "model.json").touch()
        raise KeyboardInterrupt
    assert not any(tmp_path.iterdir())


def test_only_our_own_folder_is_overwritten_and_the_users_files_stay(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not ours"), atomic_folder(tmp_path, "model.json"):
        pass
    (tmp_path / "model.json").write_text("old")
    with atomic_folder(tmp_path, "model.json") as folder:
        (folder / "model.json").write_text("new")
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == {"notes": "mine", "model.json": "new"}
    for name in ("mine", "ours"):
        with atomic_folder(tmp_path, "model.json") as folder:
            (folder / "model.json").touch()
            write_text(folder / "phones" / name, name)
    assert {path.name for path in (tmp_path / "phones").iterdir()} == {"mine", "ours"}


def test_a_replacement_that_was_killed_can_be_made_again(tmp_path, monkeypatch):
    def fill(content):
        with atomic_folder(tmp_path, "model.json") as folder:
            for name in ("model.json", "units.txt"):
                (folder / name).write_text(content)

    def killed(source, target, replace=Path.replace):
        if target.name == "model.json":
            raise KeyboardInterrupt
        replace(source, target)

    fill("old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", killed)
        fill("new")
    assert not (tmp_path / "model.json").exists()
    fill("new")
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == {"model.json": "new", "units.txt": "new"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no format_version"),
        ('{"format_version": 99}', "upgrade"),
        ('{"format_version": 1, "extra": 0}', "is damaged"),
    ],
)
def test_stored_json_is_checked(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=message):
        Stored.read(tmp_path / "a.json")
