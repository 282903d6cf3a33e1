import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.cleaning import stream
from corpora.cleaning.causes import Tally
from corpora.cleaning.passage import Cleaning
from corpora.cleaning.steps.abbreviations import read_abbreviations
from corpora.normalize import Normalizer
from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.in_memory import as_source
from corpora.support.errors import InputError

LETTERS = {
    "hu": "aábcdeéfghiíjklmnoóöőpqrstuúüűvwxyz",
    "fi": "ABCDEFGHIJKLMNOPQRSTUVWXYZÅÄÖ",
    "tr": "abcçdefgğhıijklmnoöprsştuüvyz",
    "ru": "абвгдежзийклмнопрстуфхцчшщъыьэюя",
}


def cleaned(text, language="hu", tokens=False, layout="text", **options):
    letters = frozenset(LETTERS[language]) if tokens else None
    cleaning, tally = Cleaning(Normalizer(language=language), letters, **options), Tally()
    source = as_source(text.split("\n"))
    blocks = stream.clean_text([source], TextFormat(format=layout), cleaning, tally)
    return "".join(blocks).splitlines(), tally.as_dict()


def words_by_cause(report):
    return {name: cause["words"] for name, cause in report["causes"].items()}


@pytest.mark.parametrize(
    "raw",
    [
        '<p class="a">A <b>v</b>ár <a href="http://a.hu/1">áll</a>.</p>',
        "<script>\nvar a = '<p>nem</p>';\n</script><style>p {}</style>A vár<br/>áll.",
        "<!-- nem\nez -->A v&aacute;r&nbsp;&amp;#225;ll.",
        "A &lt;i&gt;vár&lt;/i&gt; áll.<ref name=a>Kis 2001</ref><ref name=b/>",
        "{{Infobox\n|név={{ok|5}}\n}}A '''[[Várak|vár]]''' [[áll]].[[Fájl:a.jpg|egy [[kép]]]]",
        "{|\n|-\n| 1 || 2\n|}\n== Története ==\nA vár[12] áll.[forrás?]",
        "# Cím\n1) A **vár**² [áll](https://a.hu/b). ![kép](a.png)",
        "A vár https://tr.wikipedia.org/wiki/A_1?b=2 www.a.hu index.hu/2 áll a.b@c.hu @anna.",
        "{\\an8}<i>- A vár áll.</i> ♪ 😀",
        "A vÃ¡r Ã¡ll.",
        "A vÃ¡r áll.",
        "Főoldal | Sport | Kultúra\n© 2020 Várak Kft.\n12 4,5 17 230 9\nA vár áll.",
        "4. A vár áll.",
        "A vár\náll.",
    ],
)
def test_only_what_is_said_stays(raw):
    assert cleaned(raw)[0] == ["a vár áll"]


@pytest.mark.parametrize(
    ("language", "raw", "sentences"),
    [
        ("hu", "Jó? Igen! „Gyere!” – mondta.", "jó|igen|gyere mondta"),
        ("hu", "1900. május volt. Esett.", "ezerkilencszáz május volt|esett"),
        ("hu", "Itt él II. Béla. A 2. Hadsereg is.", "itt él második béla|a második hadsereg is"),
        ("hu", "Dr. Kis pl. Győrben él. Én nem.", "doktor kis például győrben él|én nem"),
        ("hu", "Alma, körte stb. Ez jó.", "alma körte és a többi|ez jó"),
        ("hu", "Várt. 20 nap telt el.", "várt|húsz nap telt el"),
        ("tr", "19. yüzyıl bitti. 1. Ordu geldi.", "on dokuzuncu yüzyıl bitti|birinci ordu geldi"),
        ("fi", "On 5. toukokuuta. Luku 7. Hyvä.", "on viides toukokuuta|luku seitsemän|hyvä"),
        ("fi", "On mm. rautaa. N. 5 mm.", "on muun muassa rautaa|noin viisi millimetriä"),
        ("ru", "А. С. Пушкин, т.е. поэт. Да.", "а с пушкин то есть поэт|да"),
        ("kn", "ಅವನು ಬಂದ. ಅವಳು ಹೋದಳು.", "ಅವನು ಬಂದ|ಅವಳು ಹೋದಳು"),
    ],
)  # fmt: skip
def test_paragraphs_are_cut_into_sentences(language, raw, sentences):
    assert cleaned(raw, language)[0] == sentences.split("|")


def test_transcripts_and_records_are_not_joined():
    assert cleaned("láttam Pétert\nhogy vagy\njól")[0] == ["láttam pétert", "hogy vagy", "jól"]
    assert cleaned("a Láttam,\nb hogy jön.", layout="kaldi")[0] == ["láttam", "hogy jön"]


@pytest.mark.parametrize(
    ("language", "raw", "spoken"),
    [
        ("hu", "Dvořák és Weiß oda-vissza", "dvorák és weiss oda vissza"),
        ("hu", "Az EU-ban elõtte, tudod-e?", "az euban előtte tudod e"),
        ("hu", "Itt 東京 大阪 és R2-D2 van.", "itt <unk> és <unk> van"),
        ("hu", "Ez <unk> és s\ufffdt volt.", "ez <unk> és <unk> volt"),
        ("fi", "EU:n García", "eun garcia"),
        ("tr", "Ankara’ya hâlâ Washington", "ankaraya hala <unk>"),
        ("ru", "Ещё кто-то, за́мок, cлово, Google", "еще кто то замок слово <unk>"),
    ],
)
def test_words_are_fitted_to_the_tokens_and_cost_no_sentence(language, raw, spoken):
    assert cleaned(raw, language, tokens=True)[0] == [spoken]


def test_a_cyrillic_letter_never_loses_its_mark():
    assert cleaned("это ўлада", "ru", tokens=True)[0] == ["это <unk>"]


def test_sentences_in_another_language_go():
    english = "This page is also available in English for all of our visitors."
    sentences, report = cleaned(f"Ne fenyegess engem! {english} A New York Times írta meg.")
    assert sentences == ["ne fenyegess engem", "a new york times írta meg"]
    assert words_by_cause(report) == {"other_language": 12}
    assert len(cleaned(english, keep_other_languages=True)[0]) == 1


@pytest.mark.parametrize(
    ("name", "language"), [("demo", "hu"), ("demo-kn", "kn"), ("demo-zu", "zu")]
)
def test_the_language_itself_stays(name, language):
    report = cleaned(DEMO_TEXTS[name].read_text(encoding="utf-8"), language)[1]
    assert "other_language" not in report["causes"]


def test_an_unknown_language_is_kept_and_told_what_it_lacks():
    # The filter would take this Zulu for Zulu, and so not for the language that is named.
    zulu = DEMO_TEXTS["demo-zu"].read_text(encoding="utf-8")
    sentences, report = cleaned(zulu + "Aghnaq 25 neghtuq.", "ess", keep_repeats=True)
    assert len(sentences) > zulu.count("\n") and sentences[-1] == "aghnaq <unk> neghtuq"
    assert ["number rules" in report["notes"][0], "filter" in report["notes"][1]] == [True, True]


def test_digits_can_be_kept():
    assert cleaned("Ez 1990-ben volt.", spell_numbers=False)[0] == ["ez 1990-ben volt"]


def test_copies_go_and_short_answers_keep_their_count():
    story = "".join(f"Ott volt a nagy {animal} is.\nIgen.\n" for animal in ("ló", "eb", "őz"))
    sentences, report = cleaned(story * 3)
    assert sentences == cleaned(story)[0] and sentences.count("igen") == 3
    assert words_by_cause(report) == {"repeat": 2 * 21}
    assert len(cleaned(story * 3, keep_repeats=True)[0]) == 18


def test_a_recurring_heading_is_boilerplate():
    page = "".join(f"Ott volt a nagy {animal} is.\nTovább olvasom\n" for animal in ("ló", "eb"))
    assert words_by_cause(cleaned(page)[1]) == {"boilerplate": 2}


def test_the_report_adds_up():
    report = cleaned("<p>Ez 25 alma, lásd www.alma.hu és 東京.</p>", tokens=True)[1]
    assert [report[key] for key in ("words_in", "words_out", "gaps", "sentences")] == [7, 5, 1, 1]
    assert report["kept_share"] == pytest.approx(5 / 7)
    assert report["causes"]["number"]["examples"] == [["25", "huszonöt"]]


def test_own_abbreviations_add_to_the_common_ones_and_replace_them():
    own = read_abbreviations(
        as_source(["# Címek", '"krt."\t"körút"', "", "dr. = doktornő", "u. utca"])
    )
    assert cleaned("Dr. Kis a Nagy krt. Fő u. felé megy, pl. ma.", abbreviations=own)[0] == [
        "doktornő kis a nagy körút fő utca felé megy például ma"
    ]


@pytest.mark.parametrize("line", ["krt.", "krt.;körút", "krt.;nagy körút", "a\tb\tc"])
def test_a_bad_abbreviation_is_refused_by_line(line):
    with pytest.raises(InputError, match="line 2: expected an abbreviation"):
        read_abbreviations(as_source(["u.\tutca", line]))


def test_a_joined_emoji_leaves_nothing_and_a_unit_sign_is_read():
    assert cleaned("Dolgozom 👩\u200d💻, és 25 ℃ van.")[0] == cleaned("Dolgozom, és 25 °C van.")[0]


def test_swapped_columns_are_refused():
    with pytest.raises(InputError, match="columns are swapped"):
        read_abbreviations(as_source(["utca\tu.", "körút\tkrt."]))


def test_passages_and_processes_do_not_change_the_result(monkeypatch):
    script = "<script>\n" + "var secret;\n" * 900 + "</script>\n"
    text = (DEMO_TEXTS["demo"].read_text(encoding="utf-8") + script) * 2
    whole = cleaned(text, keep_repeats=True)
    monkeypatch.setattr(stream, "_PASSAGE_CHARACTERS", 2000)
    monkeypatch.setenv("LM_BUILDER_THREADS", "2")
    assert cleaned(text, keep_repeats=True) == whole


PIECES = ["<p>", "<", ">", "[[", "]]", "{{", "&amp;", "&#10;", "1990", "-", ".", " ", " ", "\n"]
PIECES += ["ház", "É", "XIV", "%", "<unk>", "pl.", "½", "ß", "ж", "'", "\u200d", "\x1c", "\u2028"]


@pytest.mark.parametrize("language", LETTERS)
@given(
    st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", min_codepoint=32), max_size=80)
)
def test_any_text_gives_lines_that_the_tokens_spell(language, pieces):
    sentences, report = cleaned("".join(pieces), language, tokens=True)
    word = f"(<unk>|[{LETTERS[language].lower()}]+)"
    assert all(re.fullmatch(f"{word}( {word})*", sentence) for sentence in sentences)
    assert report["sentences"] == len(sentences)
