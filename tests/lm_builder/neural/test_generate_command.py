from lm_builder.models.generation import generate_sentences
from lm_builder.models.model import Model
from lm_builder.ngram.estimate.kneser_ney import estimate


def test_samples_are_rejoined_and_batches_differ(lstm, units):
    model = Model(lstm, units.marking)
    marked = list(generate_sentences(model, 200, units=True))
    assert len(marked) == 200
    assert marked[:64] != marked[64:128]
    joined = [line.replace(" +", "").lstrip("+") for line in marked]
    assert list(generate_sentences(model, 200)) == joined != marked


def test_generate_prints_words_from_a_bare_model(cli, units, tmp_path):
    estimate(units.train, 3).save(tmp_path)
    printed = cli("generate", tmp_path / "ngrams.bin", "--marking", "left", "-n", 30).stdout
    assert printed.count("\n") == 30
    assert "+" not in printed
    assert "ak\n" in printed
