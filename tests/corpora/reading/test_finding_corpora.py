import gzip
import hashlib
import lzma
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from corpora.reading.catalogue import CATALOGUE, DOWNLOADS_VARIABLE, Download, fetch
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.paths import expand_paths
from corpora.support.settings import parse_settings

CONTENT = gzip.compress("ház\n".encode(), mtime=0)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def tree(tmp_path):
    base = tmp_path / "texts [2020]"
    for name in ("b.txt", "a.txt", "a[1].txt", ".hidden.txt", "sub/c.txt", "sub/.git/d.txt"):
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).touch()
    (base / "empty").mkdir()
    return base


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["."], "a.txt a[1].txt b.txt sub/c.txt"),
        (["b.txt", "?.txt"], "b.txt a.txt"),
        (["**/*.txt"], "a.txt a[1].txt b.txt sub/c.txt"),
        (["s*"], "sub/c.txt"),
        (["a[1].txt", ".hidden.txt"], "a[1].txt .hidden.txt"),
    ],
)
def test_files_folders_and_globs(tree, patterns, expected):
    files = [tree / name for name in expected.split()]
    assert expand_paths(patterns, tree) == files
    assert expand_paths([tree / pattern for pattern in patterns]) == files


def test_a_data_sets_card_is_no_text(tmp_path):
    for name in ("README.md", "train-00000-of-00001.parquet"):
        (tmp_path / name).touch()
    assert expand_paths([tmp_path]) == [tmp_path / "train-00000-of-00001.parquet"]


def test_standard_input_is_no_file(tree):
    assert expand_paths(["-"], tree) == [Path("-")]


@pytest.mark.parametrize("pattern", ["*.xz", "no/such.txt", "empty"])
def test_a_pattern_that_finds_nothing_is_refused(tree, pattern):
    with pytest.raises(InputError, match=r"no such file|holds no files"):
        expand_paths(["a.txt", pattern], tree)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[:5] if "cut" in self.path else CONTENT)

    def log_message(self, *_):
        """Keep quiet."""


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv(DOWNLOADS_VARIABLE, str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.host = 0, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_damaged(server):
    download = Download(url=f"http://{server.host}/text.gz?raw=1", sha256=SHA256.upper())
    path = fetch(download)
    assert list(read_lines(path)) == [(1, "ház")]
    assert (fetch(download), server.requests) == (path, 1)
    path.write_bytes(b"damaged")
    assert (fetch(download).read_bytes(), server.requests) == (CONTENT, 2)


@pytest.mark.parametrize(
    ("name", "sha256", "message"),
    [
        ("text", "0" * 64, f"its SHA-256 is {SHA256}"),
        ("missing", SHA256, "HTTP 404"),
        ("cut", SHA256, "could not be downloaded|damaged"),
    ],
)
def test_a_failed_download_leaves_no_file_and_shows_no_secret(
    server, tmp_path, name, sha256, message
):
    with pytest.raises(InputError, match=message) as caught:
        fetch(Download(url=f"http://me:secret@{server.host}/{name}?key=secret", sha256=sha256))
    assert "secret" not in str(caught.value)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("url", "sha256", "key"),
    [
        ("text.txt", SHA256, "url"),
        ("file:///text", SHA256, "url"),
        ("http://127.0.0.1/", "a", "sha256"),
    ],
)
def test_bad_download_settings_are_refused(url, sha256, key):
    with pytest.raises(InputError, match=f"^{key}: give"):
        parse_settings(Download, {"url": url, "sha256": sha256})


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_checksums_are_those_of_the_treebanks(data, name):
    entry, folder = CATALOGUE[name], data / "morph" / name.replace("-", "_")
    for download in filter(None, (entry.train, entry.dev, entry.test)):
        content = lzma.decompress((folder / f"{download.name}.xz").read_bytes())
        assert hashlib.sha256(content).hexdigest() == download.sha256
