import tarfile
from pathlib import Path

import pytest

from corpora.reading.demo.texts import DEMO_TEXTS
from lm_builder import InputError, adapt, load_model, run
from lm_builder.models.folder import ModelFolder

ZULU = DEMO_TEXTS["demo-zu"].read_text(encoding="utf-8").splitlines()
NEW, DEV, TEST = [*ZULU[::2], "ñu ñañu", "ñu"], ZULU[1::4], ZULU[3::4]


@pytest.fixture(scope="module")
def folders(recipe_for, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    recipe = recipe_for({"type": "sentencepiece", "vocab_size": 200}, {"type": "word"})
    return {row.segmenter["type"]: out / row.path for row in run(recipe, out).rows}


def perplexity(model, lines):
    return model.score(lines).measures().word_perplexity


@pytest.mark.parametrize("kind", ["sentencepiece", "word"])
def test_the_result_is_a_whole_folder_that_knows_both_texts(folders, hungarian, tmp_path, kind):
    old, new = load_model(folders[kind]), adapt(folders[kind], NEW, tmp_path / "new", weight=0.3)
    before = (hungarian / "test.txt").read_text(encoding="utf-8").splitlines()
    assert new.language_model.ngrams == old.language_model.ngrams
    assert perplexity(new, TEST) < perplexity(old, TEST) / 5
    assert perplexity(new, before) < 2 * perplexity(old, before)
    assert [model.score(["ñu"]).measures().oov_rate for model in (old, new)] == [1, 0]
    assert list(map(new.tokenizer.segment, before)) == list(map(old.tokenizer.segment, before))
    assert list(new.units) == new.tokenizer.units
    after_start = new.language_model.next_log10_probabilities(new.language_model.start())
    assert (10**after_start).sum() == pytest.approx(1, abs=1e-3)


def test_the_weight_follows_dev(folders, hungarian, tmp_path):
    folder = folders["sentencepiece"]
    for_new = adapt(folder, NEW, tmp_path / "new", dev=DEV)
    for_old = adapt(folder, NEW, tmp_path / "old", dev=hungarian / "dev.txt")
    held_out = adapt(folder, NEW, tmp_path / "held")
    assert perplexity(for_new, TEST) < perplexity(for_old, TEST) / 5
    # Dev fits the smoothing too, so the held-out weight is judged against models without dev.
    half, most = (adapt(folder, NEW, tmp_path / str(one), weight=one) for one in (0.5, 0.99))
    assert perplexity(held_out, TEST) < 1.05 * perplexity(most, TEST) < perplexity(half, TEST)
    test = hungarian / "test.txt"
    unchanged = load_model(folder).evaluate(test).word_perplexity
    assert for_old.evaluate(test).word_perplexity < 1.1 * unchanged


def test_the_command_cleans_one_raw_sentence_and_records_its_file(cli, folders, tmp_path):
    (tmp_path / "new.html").write_text("<p>Jött 12 ñandu.</p>", encoding="utf-8")
    arguments = ["adapt", folders["word"], tmp_path / "new.html", "-o", tmp_path / "new", "--raw"]
    assert "3 words and the weight 0.100" in cli(*arguments, "--weight", 0.1).stderr
    assert {"tizenkét", "ñandu"} <= set(load_model(tmp_path / "new").units)
    assert ModelFolder.open(tmp_path / "new").sources[-1].name == "new.html"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": 0.5, "dev": DEV}, "not both"),
        ({"weight": 30}, "between 0 and 1"),
        ({"text": ["egy mondat"]}, "too few sentences"),
        ({"max_ngrams": 5}, "each unit needs a unigram"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(folders, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        adapt(folders["sentencepiece"], **{"text": NEW, **options}, output=tmp_path / "new")
    assert not list(tmp_path.iterdir())


def test_no_model_is_replaced_unasked(folders):
    with pytest.raises(InputError, match="is also an input"):
        adapt(folders["word"], NEW, folders["word"], overwrite=True)
    with pytest.raises(InputError, match="--overwrite"):
        adapt(folders["word"], NEW, folders["sentencepiece"])


def test_folders_of_format_version_1_are_taken(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "stored" / "version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    counted = [*tmp_path.glob("*/models/*ngram-2"), *tmp_path.glob("*/models/*augmented-2")]
    assert len(counted) == 11
    for folder in counted:
        old = load_model(folder)
        size = old.language_model.ngrams + 20
        new = adapt(old, ["a ñu", "ñu"], tmp_path / folder.name, weight=0.2, max_ngrams=size)
        assert new.normalizer == old.normalizer
        assert new.score(["ñu"]).measures().oov_rate == 0
    with pytest.raises(InputError, match="has type transformer"):
        adapt(tmp_path / "models/models/char_left_transformer", NEW, tmp_path / "neural")
