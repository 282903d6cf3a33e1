import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from corpora.support.errors import InputError
from corpora.support.training.weights import load_weights, save_weights


def tied(width=3):
    model = nn.Sequential(nn.Embedding(5, width), nn.Linear(width, 5))
    model[1].weight = model[0].weight
    return model


def test_tied_weights_come_back_equal_and_tied(tmp_path):
    model = tied()
    save_weights(model, tmp_path / "weights")
    loaded = load_weights(tied, tmp_path / "weights")
    assert loaded[0].weight is loaded[1].weight
    assert torch.equal(loaded(torch.arange(5)), model(torch.arange(5)))


def test_weights_of_another_shape_are_refused(tmp_path):
    save_weights(tied(4), tmp_path / "weights")
    with pytest.raises(InputError, match=r"float32\[5, 4\].*float32\[5, 3\]"):
        load_weights(tied, tmp_path / "weights")


def test_weights_that_are_not_numbers_are_refused(tmp_path):
    model = tied()
    model[1].bias.data[2] = torch.nan
    save_weights(model, tmp_path / "weights")
    with pytest.raises(InputError, match="not finite"):
        load_weights(tied, tmp_path / "weights")


def test_a_pickle_is_refused(tmp_path):
    torch.save(tied().state_dict(), tmp_path / "weights")
    with pytest.raises(InputError, match="not a whole safetensors file"):
        load_weights(tied, tmp_path / "weights")


@given(st.integers(0, 150), st.binary(max_size=3))
def test_a_damaged_file_gives_a_message(tmp_path_factory, place, insertion):
    path = tmp_path_factory.getbasetemp() / "damaged.safetensors"
    save_weights(tied(), path)
    whole = path.read_bytes()
    path.write_bytes(whole[:place] + insertion + whole[place + 4 :])
    with pytest.raises(InputError, match=r"damaged\.safetensors"):
        load_weights(tied, path)
