import pytest

from lm_builder.pipeline.run import run

SENTENCES = [
    f"a {noun} {verb}"
    for noun in ("ház", "kert", "bank", "házak", "kertben")
    for verb in ("áll", "lakik", "kitart")
]


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Trains a model on a small text, and gives its folder."""
    folder = tmp_path_factory.mktemp("rescoring")
    lines = [f"{first} {second}" for first in SENTENCES for second in SENTENCES]
    (folder / "train.txt").write_text("\n".join(lines), encoding="utf-8")

    def model_folder(segmenter="char", marking="left", **model):
        recipe = {
            "corpus": {"train": str(folder / "train.txt")},
            "segmenters": [{"type": segmenter}],
            "marking": marking,
            "models": [model or {"type": "ngram", "order": 4}],
        }
        out = tmp_path_factory.mktemp("run")
        return out / run(recipe, out, cache=folder / "cache").rows[0].path

    return model_folder


@pytest.fixture(scope="session")
def model_path(train):
    return train()
