from segmentation.graphemes import Graphemes
from segmentation.segmenter import morphs_at
from segmentation.units.inventory import Inventory
from segmentation.units.placed import FIRST, LAST
from segmentation.units.recut import MorphLimit, cheapest_cuts


def recut(morph, costs):
    cuts = cheapest_cuts(morph, Graphemes("hu"), lambda start, end: costs.get(morph[start:end]))
    return morphs_at(morph, cuts)


def test_the_likeliest_pieces_win():
    assert recut("kertek", {"kert": 3, "ek": 2, "ker": 1, "tek": 5}) == ["kert", "ek"]


def test_a_grapheme_is_cut_only_when_nothing_else_spells_it():
    assert recut("asz", {"as": 1, "z": 1, "a": 9, "sz": 9}) == ["a", "sz"]
    assert recut("asz", {"as": 1, "z": 1, "a": 9}) == ["as", "z"]


def test_an_unknown_character_stands_alone():
    assert recut("háQz", {"há": 1, "z": 1}) == ["há", "Q", "z"]


def test_a_limit_keeps_the_commonest_morphs_and_spells_the_rest():
    counts = {("ház", FIRST): 9, ("ban", LAST): 6, ("ak", LAST): 4, ("bank", FIRST): 1}
    limit = MorphLimit.choose(Inventory(counts), 9, Graphemes())
    assert set(limit.kept) == {*"házbank", "ház", "ban"}
    assert morphs_at("bankban", limit.apply("bankban", (4,))) == ["ban", "k", "ban"]
