import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from corpora.cleaning.numbers.languages import NUMBER_LANGUAGES, number_speller, spell_numbers
from corpora.support.errors import InputError

LINES = Path(__file__).with_name("cases.tsv").read_text(encoding="utf-8").splitlines()
CASES = [line.split("\t") for line in LINES[1:]]
# From 101,000 on, num2words itself goes wrong in Turkish and German.
COUNTS = [*range(130), *range(130, 3000, 37), *range(3000, 100_000, 997)]


def strictly(text, language):
    speller = number_speller(language)
    spoken = speller.pattern.sub(lambda match: speller.read(match) or "0", text)
    return "?" if re.search(r"\d", spoken) else spoken


def letters(text):
    return re.sub(r"[\s,-]", "", text.lower()).replace("ё", "е")


@pytest.mark.parametrize(("language", "written", "spoken"), CASES)
def test_numbers_are_read_in_their_context(language, written, spoken):
    assert strictly(written, language) == spoken


@pytest.mark.parametrize("language", ["hu", "fi", "tr", "ru", "de", "fr", "pl", "id"])
def test_cardinals_agree_with_num2words(language):
    for count in COUNTS:
        expected = num2words(count, lang=language)
        # It says "one thousand" in Russian, and mixes up Hungarian's two words for 2.
        expected = re.sub(r"két$", "kettő", re.sub(r"^одна (?=тысяча )", "", expected))
        expected = expected.replace("kettőezer", "kétezer")
        assert letters(spell_numbers(str(count), language)) == letters(expected)


@pytest.mark.parametrize(
    ("language", "form", "options"),
    [
        ("hu", "a {}. nap", {}),
        ("tr", "{}. gün", {}),
        ("fi", "{}. päivä", {}),
        ("fi", "{}. päivässä", {"case": "inessive"}),
        ("ru", "{}-й день", {}),
        ("ru", "{}-го дня", {"case": "g"}),
        ("ru", "{}-ю ночь", {"case": "a", "gender": "f"}),
    ],
)
def test_ordinals_agree_with_num2words(language, form, options):
    for count in range(1, 1000):
        ordinal = num2words(count, lang=language, to="ordinal", **options)
        expected = re.sub(r"\{\}\S*", ordinal.replace("kétik", "kettedik"), form)
        assert letters(spell_numbers(form.format(count), language)) == letters(expected)


@pytest.mark.parametrize("case", ["genitive", "inessive", "elative", "allative", "translative"])
def test_finnish_endings_agree_with_num2words(case):
    for count in range(1, 300):
        expected = num2words(count, lang="fi", case=case)
        ending = re.sub(r"toista$", "", expected)[-1 if case == "genitive" else -3 :]
        assert letters(spell_numbers(f"{count}:{ending}", "fi")) == letters(expected)


@pytest.mark.parametrize("language", sorted(set(NUMBER_LANGUAGES) - {"en"}))
def test_no_language_falls_back_on_english(language):
    assert not re.search(r"\d|twenty|point|percent\b", spell_numbers("25,5 %", language))


def test_a_guess_is_the_base_form_and_codes_stay():
    assert spell_numbers("81 artiklan R2-D2", "fin") == "kahdeksankymmentäyksi artiklan R2-D2"


def test_a_language_without_rules_is_told_so():
    with pytest.raises(InputError, match="no rules for spelling out numbers in 'kn'"):
        spell_numbers("5", "kn")


PIECES = [*"0125.,:-–/'%$ ", "1990", "000", "XIV", "I", "km", "TL", "г", "млн", "milj", "ben", "n"]


@pytest.mark.parametrize("language", ["hu", "fi", "tr", "ru", "en", "cs"])
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8), max_size=40))
def test_any_text_is_read_or_left_and_its_neighbours_stay(language, chunks):
    spoken = spell_numbers(f"ééé, {'; '.join(map(''.join, chunks))}; ééé", language)
    assert spoken.startswith("ééé, ") and spoken.endswith("; ééé")
    assert "None" not in spoken and "{" not in spoken
