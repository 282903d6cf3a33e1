import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpora.tokens import offsets_of
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.pieces import number_pieces, piece_lines

PIECE = st.text("ab\x7f\x80é\u07ff\u0800ಕ\uffff\U00010000👩", min_size=1, max_size=3)


def cut_batch(words):
    batch = WordBatch.of(list(map("".join, words)), None)
    starts = np.zeros(len(batch.codes), np.bool_)
    starts[offsets_of([len(piece) for word in words for piece in word])[:-1]] = True
    return batch, starts


@given(st.lists(st.tuples(st.integers(0, 2**63 - 1), st.lists(PIECE, min_size=1, max_size=4))))
def test_pieces_are_numbered_and_written_as_python_would(rows):
    batch, starts = cut_batch([word for _, word in rows])
    pieces = [piece for _, word in rows for piece in word]
    distinct, ids = number_pieces(batch.codes, starts)
    assert distinct == list(dict.fromkeys(pieces))
    assert [distinct[number] for number in ids] == pieces
    counts = np.array([count for count, _ in rows], np.int64)
    lines = piece_lines(batch.codes, batch.offsets, starts, counts)
    assert str(lines, "utf-8") == "".join(f"{count} {' + '.join(word)}\n" for count, word in rows)


def test_more_pieces_than_the_first_table_holds():
    pieces = list(map(str, range(40_000)))
    batch, starts = cut_batch([pieces, pieces])
    distinct, ids = number_pieces(batch.codes, starts)
    assert (distinct, ids.tolist()) == (pieces, 2 * list(range(40_000)))
