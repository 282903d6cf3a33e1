import pytest

from lm_builder.pipeline.search.build import build


@pytest.fixture(scope="package")
def small(hungarian, tmp_path_factory):
    """A folder with texts so short that a whole search takes seconds, and a cache for them."""
    folder = tmp_path_factory.mktemp("small")
    for part, size in (("train", 400), ("dev", 40), ("test", 40)):
        lines = (hungarian / f"{part}.txt").read_text(encoding="utf-8").splitlines(keepends=True)
        (folder / f"{part}.txt").write_text("".join(lines[:size]), encoding="utf-8")
    return folder


@pytest.fixture(scope="package")
def build_small(small):
    def build_into(out, texts=small / "train.txt", **options):
        given = {"dev": small / "dev.txt", "test": small / "test.txt", "cache": small / "cache"}
        return build(texts, out, language="hu", **given | options)

    return build_into
