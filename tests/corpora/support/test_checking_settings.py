from pathlib import Path

import pytest

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.settings import InputFile, Registry, Settings, parse_settings


class Example(Settings):
    size: int
    weight: float = 1
    words: InputFile | None = None
    steps: tuple[Normalizer, ...] = ()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sise": 1}, r"top\.sise: unknown key; did you mean size\?"),
        ({"size": 1, "steps": [{"lowercse": 0}]}, r"top\.steps\.0\.lowercse: .* mean lowercase"),
        ({}, r"top\.size: this key is required"),
        ({"size": "many"}, r"top\.size: .*not 'many'"),
        ({"size": 1, "weight": float("nan")}, r"top\.weight: .*finite"),
        ({"size": 1, "words": "gone.txt"}, r"top\.words: no such file"),
    ],
)
def test_an_error_names_the_key_and_the_remedy(values, message):
    with pytest.raises(InputError, match=message):
        parse_settings(Example, values, "top")


def test_files_are_found_from_the_base_and_stored_by_name(tmp_path):
    (tmp_path / "words.txt").touch()
    found = parse_settings(Example, {"size": 1, "words": "words.txt"}, base=tmp_path)
    assert found.words == tmp_path / "words.txt"
    stored = found.model_dump(mode="json")
    assert parse_settings(Example, stored, base=None).words == Path("words.txt")


def test_a_registry_finds_the_class_or_the_nearest_type():
    registry = Registry("step", {"normalizer": "corpora.normalize:Normalizer"})
    assert registry.find("normalizer") is Normalizer
    with pytest.raises(InputError, match="did you mean normalizer"):
        registry.parse({"type": "normaliser"})
    with pytest.raises(InputError, match="step needs a `type`"):
        registry.parse({})
