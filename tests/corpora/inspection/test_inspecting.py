import json
from collections import Counter
from pathlib import Path

from corpora.corpus import normalize_blocks
from corpora.inspection.statistics import corpus_statistics
from corpora.inspection.statistics_text import format_statistics
from corpora.normalize import Normalizer
from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.reading.lines import TextBlock


def statistics_of(text, **changed):
    normalizer = Normalizer(**changed)
    return corpus_statistics(
        normalize_blocks([TextBlock(text, Path("x"), 1)], normalizer), normalizer
    )


def test_the_command_agrees_with_plain_counting(cli):
    found = json.loads(cli("inspect", DEMO_TEXTS["demo"], "--json").stdout)
    words = Normalizer().words(DEMO_TEXTS["demo"].read_text(encoding="utf-8"))
    assert (found["words"], found["word_types"]) == (len(words), len(set(words)))
    assert found["words_seen_once"] == list(Counter(words).values()).count(1)
    assert found["vocabulary_growth"] == [
        {"words": size, "word_types": len(set(words[:size]))} for size in (1000, 4000, len(words))
    ]
    counts = {entry["character"]: entry["count"] for entry in found["characters"]}
    assert counts == Counter("".join(words))


def test_rare_and_foreign_characters_and_duplicates_are_found():
    found = statistics_of("Ház, kert\nház kert!\n\nház kert\nõz\nк\u0435кс\n")
    assert (found["lines"], found["sentences"], found["script"]) == (6, 5, "Latin")
    entries = {entry["character"]: entry for entry in found["characters"]}
    assert {key for key, entry in entries.items() if entry["foreign"]} == set("к\u0435с")
    assert {key for key, entry in entries.items() if entry["rare"]} == set("õ\u0435с")
    assert found["duplicates"] == {
        "sentences": 2,
        "commonest": [{"sentence": "ház kert", "count": 3}],
    }
    page = format_statistics(found)
    assert "U+00F5 latin small letter o with tilde, as in õz" in page
    assert "Duplicate sentences: 2 (40.0%)" in page


def test_control_characters_do_not_reach_the_terminal():
    page = format_statistics(statistics_of("a\x1bc\n" * 2 + "b\x07\n", drop_invisible=False))
    assert page.replace("\n", "").isprintable()
    assert "a\\x1bc" in page


def test_a_text_of_unknown_words_has_no_characters():
    found = statistics_of("<unk>\n")
    assert (found["words"], found["characters"], found["script"]) == (1, [], None)
    assert "Characters: 0\n" in format_statistics(found)
