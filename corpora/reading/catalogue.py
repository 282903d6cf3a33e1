"""Corpora by address or by name: downloaded once, checked, and cached."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import field_validator

from corpora.reading.formats.readers import FormatName
from corpora.support.errors import InputError
from corpora.support.progress import log, progress
from corpora.support.settings import Settings

DOWNLOADS_VARIABLE = "LM_BUILDER_DOWNLOADS"


class Download(Settings):
    """A file on the web, known by its checksum."""

    url: str
    """An `http` or `https` address. A name that ends in `.gz`, `.zst` or the like is unpacked."""
    sha256: str
    """The checksum of the file, as `sha256sum` prints it."""

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("give an address that starts with https:// or http://")
        return url

    @field_validator("sha256")
    @classmethod
    def _check_sha256(cls, sha256: str) -> str:
        if not re.fullmatch(r"[0-9a-fA-F]{64}", sha256):
            raise ValueError("give the 64 hexadecimal digits that `sha256sum FILE` prints")
        return sha256.lower()

    @property
    def name(self) -> str:
        """The file's name, safe for any file system."""
        return re.sub(r"[^\w.-]", "_", urlsplit(self.url).path.rpartition("/")[2], flags=re.A)[-99:]

    @property
    def address(self) -> str:
        """The address without password or query, which may hold secrets: for showing or storing."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def fetch(download: Download) -> Path:
    """The local copy of a file, which is downloaded unless the cache has it intact."""
    import pooch
    from requests import RequestException

    def transfer(url: str, temporary: str, _: object) -> None:
        log.info("Downloading %s", download.address)
        with progress(f"Downloading {download.name}"):
            as_stored = {"Accept-Encoding": "identity"}
            pooch.HTTPDownloader(chunk_size=1 << 16, headers=as_stored)(url, temporary, None)
        found = pooch.file_hash(temporary)
        if found != download.sha256:
            raise InputError(
                f"its SHA-256 is {found}, not {download.sha256}; the file has changed or "
                "arrived damaged, so check `url` and `sha256`",
                download.address,
            )

    pooch.get_logger().setLevel("WARNING")
    folder = os.environ.get(DOWNLOADS_VARIABLE) or pooch.os_cache("lm-builder")
    name = f"{download.sha256[:16]}-{download.name}"
    try:
        return Path(pooch.retrieve(download.url, download.sha256, name, folder, None, transfer))
    except RequestException as error:
        answer = error.response
        cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code}"
        raise InputError(
            f"could not be downloaded ({cause}); check the address and the network, or fetch "
            "the file yourself and name it in the recipe",
            download.address,
        ) from error


@dataclass(frozen=True)
class CatalogueEntry:
    """An open corpus, pinned to exact bytes."""

    description: str
    language: str
    format: FormatName
    licence: str
    credit: str
    train: Download
    dev: Download | None = None
    test: Download | None = None


def _treebank_file(repository: str, commit: str, name: str, sha256: str) -> Download:
    url = f"https://raw.githubusercontent.com/UniversalDependencies/{repository}/{commit}/{name}"
    return Download(url=url, sha256=sha256)


def _szeged(split: str, sha256: str) -> Download:
    commit = "8f08ba648e6f6345212a721b7cb1ad78c5924f0e"
    return _treebank_file("UD_Hungarian-Szeged", commit, f"hu_szeged-ud-{split}.conllu", sha256)


CATALOGUE = {
    "ud-hungarian-szeged": CatalogueEntry(
        description="Hungarian newspaper text, 1,800 sentences",
        language="hu",
        format="conllu",
        licence="CC BY-NC-SA 3.0 (non-commercial)",
        credit="Richárd Farkas, Katalin Simkó, Zsolt Szántó, Viktor Varga and Veronika Vincze",
        train=_szeged("train", "1e9d02111d6e842ad60d20cccfb43d8f758b4cc311d13e2044af2e285372847a"),
        dev=_szeged("dev", "8cb5b630e09d5d938ce624b06fe3abe57a631533f5aef186ba533daca6e4ab5b"),
        test=_szeged("test", "9031ec98f775ceae6940580a1bb4ef8a2a9e9bee38c40eb9e8ce0f006b56fa59"),
    ),
    "ud-yupik-sli": CatalogueEntry(
        description="St. Lawrence Island Yupik grammar exercises, 309 sentences",
        language="ess",
        format="conllu",
        licence="CC BY-SA 4.0",
        credit="Hyunji Hayley Park, Lane Schwartz and Francis Tyers; sentences from Jacobson 2001",
        # The treebank has this one file, so dev and test are held out from it.
        train=_treebank_file(
            "UD_Yupik-SLI",
            "04c287103c752fe0bcd7512b4136dc8d007f074d",
            "ess_sli-ud-test.conllu",
            "7fa6d43981be1d2eb0875dd15c3163a2588182343ba304d3339a4565d21f38f0",
        ),
    ),
}
