"""The kernels read many bytes at a time, so Python's own `split` and `float` are the oracles."""

import random
import string
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder.ngram.formats.arpa.lines import Block, parse_entries
from lm_builder.ngram.formats.fields import Fields, UnitTable
from lm_builder.ngram.trie import ABSENT


def test_lines_of_every_length_are_cut_as_split_cuts_them():
    chance = random.Random(0)
    for length in range(300):
        # Bytes beside the white space in ASCII, and those that differ from it in the top bit.
        text = bytes(chance.choices(b"aaa\x08\x0e\x1f!\x8a\xa0\0  \t\r\v\f\n", k=length)) + b"\n"
        fields = Fields.of(text)
        cut = [text[start:end] for start, end in fields.spans]
        lines = [cut[first:end] for first, end in pairwise(fields.first_field)]
        assert lines == [line.split() for line in text.split(b"\n")[:-1]]


def test_units_that_differ_in_any_one_byte_or_in_length_get_their_own_ids():
    units = [
        "a" * before + middle + "a" * after
        for before in range(40)
        for after in range(40)
        for middle in "b\0"
    ]
    table, fields = UnitTable(units[::2]), Fields.of(f"{' '.join(units)}\n".encode())
    found = table.find(fields.data, fields.spans)
    assert found[::2].tolist() == list(range(len(units) // 2))
    assert (found[1::2] == ABSENT).all()
    ids = table.intern(fields.data, fields.spans)
    listed = table.units()
    assert [listed[unit] for unit in ids] == units


def weights_of(numbers):
    lines = "".join(f"-1 a {number}\n" for number in numbers)
    return parse_entries(Block("", lines.encode("latin-1"), Path("lm"), 1), 1).log10_backoff


def test_numbers_of_any_width_are_read_as_float_reads_them():
    chance = random.Random(1)
    numbers = [
        f"{sign}{'0' * zeros}{chance.randrange(100)}."
        + "".join(chance.choices(string.digits, k=decimals))
        + exponent
        for sign in ("", "-", "+")
        for zeros in range(10)
        for decimals in range(26)
        for exponent in ("", "e-3", "E-000000012")
    ]
    assert weights_of(numbers).tolist() == np.float32(list(map(float, numbers))).tolist()


@pytest.mark.parametrize("stray", "/:\xb5\xff")
@pytest.mark.parametrize("digits", [1, 7, 8, 9])
def test_a_byte_that_is_nearly_a_digit_is_refused(stray, digits):
    with pytest.raises(InputError, match="is not a back-off weight"):
        weights_of([f"-0.{'5' * digits}{stray}5"])
