import json
import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.settings import parse_settings
from lm_builder import train_segmenter
from segmentation.analyzer.analysis import Analysis
from segmentation.analyzer.build import load_analyzer
from segmentation.analyzer.scores import evaluate_analyzer
from segmentation.analyzer.settings import HybridSettings
from segmentation.graphemes import Graphemes
from segmentation.segmenter import TrainingWords
from segmentation.tagger.model import Tagger
from segmentation.tagger.settings import TaggerSettings
from segmentation.trained import TrainedSegmenter

SYLLABLES = [consonant + vowel for consonant in "ptdrsv" for vowel in "aio"]
STEMS = random.Random(0).sample(
    [a + b + c for a in SYLLABLES for b in SYLLABLES for c in "rs"], 180
)
KNOWN, UNSEEN = STEMS[:150], STEMS[150:]
FOREIGN = [
    first + second
    for first in ("web", "jazz", "quiz", "")
    for second in ("club", "exchange", "highway", "lunch")
]


def forms_of(stem):
    """A language whose lemmas lose their final e, and which has one prefix."""
    for prefix, mood in (("", ""), ("mu^", "<neg>")):
        for suffix, tags in (("um", "<sg>"), ("el^um", "<pl>"), ("el^kun", "<pl><loc>")):
            cut = f"{prefix}{stem}^{suffix}"
            yield cut.replace("^", ""), f"{stem}e<n>{tags}{mood}", cut


def train(words=FOREIGN, **settings):
    words = TrainingWords(dict.fromkeys(words, 3), Graphemes(), Normalizer())
    return TrainedSegmenter.train(parse_settings(HybridSettings, settings), words)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "forms.tsv"
    path.write_text("".join("\t".join(row) + "\n" for stem in KNOWN for row in forms_of(stem)))
    return path


@pytest.fixture(scope="module", params=["bilstm", "transformer"])
def built(request, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    source = shutil.copy(table, folder / "gone.tsv")
    neural = {"epochs": 6, "width": 32, "decoder_width": 32, "learning_rate": 0.02}
    train(grammar=source, neural={**neural, "network": request.param}).save(folder / "hybrid")
    source.unlink()
    return folder / "hybrid"


@pytest.fixture(scope="module")
def analyzer(built):
    return load_analyzer(built)


@pytest.mark.parametrize("stage", ["neural", "guesser"])
def test_unseen_stems_get_lemma_tags_and_cuts(analyzer, stage):
    rows = [row for stem in UNSEEN for row in forms_of(stem)]
    found = analyzer.analyze([form for form, _, _ in rows], [stage])
    right = [
        (best.form, best.reading, "^".join(best.morphs)) == row
        for (best, *_), row in zip(found, rows, strict=True)
    ]
    assert sum(right) >= 0.95 * len(rows)


def test_each_word_goes_to_the_first_stage_that_is_sure(analyzer):
    compound = KNOWN[0] + KNOWN[1] + "elum"
    words = [KNOWN[0] + "elum", UNSEEN[0] + "elum", "jazzclub", compound]
    best = [analyses[0] for analyses in analyzer.analyze(words)]
    assert [analysis.stage for analysis in best] == ["rules", "neural", "morfessor", "morfessor"]
    assert analyzer.analyze(["jazzclubhighway"])[0][0].morphs == ["jazz", "club", "highway"]


def test_a_hypothesis_that_generates_the_word_beats_a_likelier_one(analyzer):
    stem = UNSEEN[0]
    wrong = Analysis(stem + "um", stem + "e<n><pl>", (5,), "neural", 0.1)
    right = Analysis(stem + "um", stem + "e<n><sg>", (5,), "neural", 3.0)
    assert [kept.reading for kept in analyzer.guesser.rerank([wrong, right])] == [right.reading]


@given(st.lists(st.text("paroumelkß\u0301İ^<> ಕಿ", min_size=1, max_size=12), max_size=4))
def test_morphs_join_to_the_word_and_cuts_spare_graphemes(analyzer, words):
    for word, analyses, cuts in zip(
        words, analyzer.analyze(words), analyzer.cuts(words), strict=True
    ):
        assert analyses
        assert all("".join(analysis.morphs) == word for analysis in analyses)
        assert set(cuts) <= set(Graphemes().boundaries(word))


def test_evaluation_scores_each_stage_and_the_chain(analyzer):
    gold = ["\t".join(row) for stem in (KNOWN[0], UNSEEN[0]) for row in forms_of(stem)]
    scores = evaluate_analyzer(analyzer, gold)
    found = {stage: measures["accuracy"] for stage, measures in scores.items()}
    assert found == {"rules": 0.5, "neural": 1, "guesser": 1, "chain": 1}


def test_a_built_folder_is_a_grammar_and_keeps_its_model(built, tmp_path):
    train(grammar=built).save(tmp_path / "again")
    for weights in built.glob("*.safetensors"):
        assert (tmp_path / "again" / weights.name).read_bytes() == weights.read_bytes()
    assert load_analyzer(tmp_path / "again").chain == ["rules", "neural", "morfessor"]
    assert not any(str(built.parent) in path.read_text() for path in built.glob("*.json"))


@pytest.mark.parametrize("name", ["analyzer.json", "guesser.json", "grammar.tsv"])
def test_a_damaged_folder_is_refused(built, tmp_path, name):
    copy = shutil.copytree(built, tmp_path / "copy")
    (copy / name).write_text('{"format_version": 1, "lemmas": []}')
    with pytest.raises(InputError, match=name):
        load_analyzer(copy)


def test_vocab_size_cuts_rare_stems_further(table):
    words = [form for stem in KNOWN for form, _, _ in forms_of(stem)]
    whole = train(words, grammar=table, fallback="guesser")
    bounded = train(words, grammar=table, fallback="guesser", vocab_size=60)
    assert len(bounded.inventory.morphs) <= 60 < len(whole.inventory.morphs)


def test_lower_cased_text_finds_the_names_of_a_grammar(sample_dix):
    assert train(grammar=sample_dix, fallback="morfessor").morphs("Paris's") == [["paris", "'s"]]


def test_lower_cased_wx_is_refused():
    with pytest.raises(InputError, match="lowercase"):
        train(["hudugaru", "maraxalli"], grammar="kannada", fallback="morfessor")


def test_a_python_caller_keeps_the_capitals_of_wx():
    text = ["huduganigeV maraxalli"]
    trained = train_segmenter("hybrid", text, grammar="kannada", fallback="morfessor")
    assert trained.morphs("mAdixalYu") == [["mAd", "ixa", "lYu"]]


def test_a_build_does_not_write_over_the_stems_that_it_reads(cli, sample_dix, tmp_path):
    (tmp_path / "stems").write_text("dog cat__n\n")
    build = ("analyzer", "build", sample_dix, "--set", "fallback=morfessor", "-o", "built")
    cli(*build, "--stems", "stems", cwd=tmp_path)
    (tmp_path / "built/stems.tsv").write_text("# mine\nrat cat__n\n")
    assert "holds an input" in cli(*build, "--stems=built/stems.tsv", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "built/stems.tsv").read_text() == "# mine\nrat cat__n\n"


def test_the_bundled_name_is_stored_as_a_name():
    settings = parse_settings(HybridSettings, {"grammar": "kannada"})
    assert settings.grammar.is_file()
    assert settings.model_dump(mode="json")["grammar"] == "kannada"


@pytest.mark.parametrize(("noun", "verb"), [("NOUN", "VERB"), ("n.pl", "vblex.pri")])
def test_a_tagger_chooses_the_reading_that_fits_the_context(sample_dix, noun, verb):
    sentences = [[("the", "DET"), ("cats", noun)], [("she", "PRON"), ("paints", verb)]] * 5
    tagger = Tagger.train(sentences, TaggerSettings())
    text = [["the", "walks"], ["she", "walks"]]
    found = load_analyzer(sample_dix).analyze_text(text, tagger=tagger)
    readings = [[analysis.reading for analysis in sentence[1][1]] for sentence in found]
    assert readings == [["walk<n><pl>"], ["walk<vblex><pri>"]]


def test_the_commands_work_together(cli, sample_dix, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("Dog, dogs and the dog's cats.\n")
    folder = tmp_path / "built"
    cli("analyzer", "build", sample_dix, "--grow", text, "-o", folder, "--set", "fallback=guesser")
    assert (folder / "stems.tsv").read_text() == "dog\tcat__n\t# dog dog's dogs\n"
    assert cli("analyzer", "analyze", folder, stdin="Dogs!\n").stdout == (
        "Dogs\tdog<n><pl>\tDog^s\trules\n\n"
    )
    (tmp_path / "all.tsv").write_text(cli("analyzer", "generate", folder, "--all").stdout)
    scores = json.loads(cli("analyzer", "eval", sample_dix, tmp_path / "all.tsv", "--json").stdout)
    assert 0.8 < scores["rules"]["accuracy"] == scores["rules"]["type_coverage"] < 1


def test_wx_in_and_kannada_script_out(cli):
    output = cli(
        "analyzer", "analyze", "kannada", "--script=kannada", "--json", stdin="xeviyalli 7x"
    )
    known, unknown = json.loads(output.stdout)
    assert known["analyses"][0]["morphs"] == ["ದೇವಿ", "ಯಲ್ಲಿ"]
    assert unknown["analyses"] == []
