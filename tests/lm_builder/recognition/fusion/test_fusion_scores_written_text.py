import math
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
import tokenizers
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import PreTrainedTokenizerFast

from lm_builder.models.text_scorer.scorer import TextScorer
from lm_builder.recognition.acoustic.token_bytes import TokenBytes
from lm_builder.recognition.fusion.beam import DEFAULT_WEIGHTS, NO_MODEL, Beam, weights_from
from lm_builder.recognition.fusion.processor import FusionProcessor
from lm_builder.recognition.fusion.written_text import Written, WrittenScorer

WRITTEN = "A házakban, 1984-ben: „laknak” a Москва kertben!"
END = "END"


@pytest.fixture(scope="module")
def model(make_model):
    return make_model("tag")


@pytest.fixture(scope="module")
def scorer(model):
    return WrittenScorer(model)


def test_case_and_punctuation_do_not_count(model, scorer):
    expected = TextScorer(model).score(["a kertben áll a ház"])[0]
    assert scorer.score(" A kertben – ÁLL, a „Ház”!") == pytest.approx((expected, 5, 15, 0, 0))


@given(st.sets(st.integers(0, len(WRITTEN.encode()))))
def test_the_score_is_the_same_wherever_tokens_end(scorer, cuts):
    text, data = Written(), WRITTEN.encode()
    for start, end in pairwise([0, *sorted(cuts), len(data)]):
        text = scorer.extended(text, data[start:end])
    assert scorer.ended(text) == pytest.approx(scorer.score(WRITTEN))


@pytest.mark.parametrize("word", ["1984", "Москва"])
def test_a_word_that_the_model_cannot_spell_costs_little_and_earns_nothing(scorer, word):
    gain = scorer.extended(Written(), word.encode()).score.weighted(DEFAULT_WEIGHTS)
    assert -0.7 * len(word) < gain <= 0


def test_a_hotword_earns_only_if_it_is_completed(model):
    scorer = WrittenScorer(model, ["Kert Utca", "bank\t-3"])
    assert scorer.extended(Written(), b"a kert ut").score.hotword_credit > 0
    credits = [
        scorer.score(text).hotword_credit for text in ("A kert utca.", "a kert utcai", "bank")
    ]
    assert credits[0] > 0
    assert credits[1:] == [0, -3]
    assert scorer.score("kert utca kert utca").hotword_credit == credits[0]


def searched(scorer, weights, next_tokens, size=5):
    """A beam over a recognizer that gives the odds of each token after a text."""
    pieces = defaultdict(bytes)
    beam = Beam(scorer, weights, size, pieces, END, 99)
    while beam.live:
        options = {}
        for path in beam.live:
            odds = sorted(next_tokens(path.tokens).items(), key=lambda pair: -pair[1])
            options[path.tokens] = {token: math.log(odd) for token, odd in odds}
            pieces.update({token: token.encode() for token, _ in odds if token != END})
        beam.advance(options)
    return beam


def search(*arguments):
    beam = searched(*arguments)
    return "".join(beam.results()[0].tokens), beam.has_failed


def in_turn(*steps):
    return lambda tokens: [*steps, {END: 1}][len(tokens)]


def test_the_model_mends_a_suffix_and_leaves_the_writing(model, scorer):
    heard = in_turn({" A": 1}, {" Ház": 1}, {"ben": 0.55, "ban": 0.45}, {",": 1}, {" 12": 1})
    assert search(scorer, NO_MODEL, heard)[0] == " A Házben, 12"
    assert search(scorer, DEFAULT_WEIGHTS, heard)[0] == " A Házban, 12"
    assert search(WrittenScorer(model, ["házben"]), DEFAULT_WEIGHTS, heard)[0] == " A Házben, 12"


@pytest.mark.parametrize("seed", range(8))
def test_merged_hypotheses_give_the_lists_of_a_full_search(seed, scorer):
    """Each word has two readings, of one token and of two, so rivals arrive at different steps."""
    odds = np.random.default_rng(seed).uniform(0.2, 0.8, 5)

    def heard(tokens):
        place = tokens.count(" és")
        last = tokens[-1] if tokens else " és"
        if last == " és":
            return (
                {f" a{place}": odds[place], f" b{place}": 1 - odds[place]}
                if place < 5
                else {END: 1}
            )
        return {{" a": " x", " b": "c", "c": " x", " x": " y", " y": " és"}[last[:2]]: 1}

    beam = searched(scorer, NO_MODEL, heard, size=4)
    every = sorted(np.log(list(product(*zip(odds, 1 - odds, strict=True)))).sum(1), reverse=True)
    assert [one.heard for one in beam.results()] == pytest.approx(every[:4])
    for one in beam.results():
        steps = zip(one.histories, [*one.tokens, END], strict=True)
        assert sum(math.log(heard(before)[token]) for before, token in steps) == pytest.approx(
            one.heard
        )


def test_a_bonus_cannot_buy_words_after_a_clear_end(scorer):
    heard = in_turn({" a ház": 1}, {END: 0.95, " a kertben": 0.05})
    assert search(scorer, weights_from({"letter_bonus": 5}), heard)[0] == " a ház"


def test_a_model_that_dislikes_the_rest_does_not_stop_early(scorer):
    heard = in_turn({" a ház": 1}, {" tzrk": 0.55, END: 0.45}, {" zzti": 0.9, END: 0.1})
    assert search(scorer, weights_from({"lm_weight": 2}), heard)[0] == " a ház tzrk zzti"


def test_a_loop_is_left_even_if_the_bonus_pays_for_it(scorer):
    def heard(tokens):
        return {" a ház": 0.9, END: 0.1} if tokens else {" a ház": 1}

    weights = weights_from({"letter_bonus": 5})
    assert search(scorer, weights, heard) == (" a ház", True)


def test_a_high_weight_does_not_let_long_words_crowd_the_speech_out_of_the_beam(scorer):
    """The bonus all but pays for the longer text, which a whole LM weight a letter would favour."""
    said, longer = " a", " a gyerekek a kertben"
    gains = [scorer.extended(Written(), text.encode()).score for text in (said, longer)]
    letters = gains[1].letters - gains[0].letters
    cost = 2 * (gains[0].mixed(NO_MODEL) - gains[1].mixed(NO_MODEL))
    weights = weights_from({"lm_weight": 2, "letter_bonus": cost / letters - 1})
    heard = in_turn({said: 0.6, longer: 0.4})
    assert search(scorer, weights, heard, 1)[0] == said
    generous = replace(weights, letter_bonus=weights.letter_bonus + 0.8)
    assert search(scorer, generous, heard, 1)[0] == longer


def test_a_weight_given_for_a_model_that_was_tuned_off_keeps_the_second_pass():
    saved = replace(NO_MODEL, second_pass_weight=0.7)
    assert weights_from({"lm_weight": 0.6}, saved).as_json() == {
        "lm_weight": 0.6,
        "insertion_penalty": 0,
        "letter_bonus": 0.6,
        "second_pass_weight": 0.7,
    }


def test_a_loop_that_varies_is_a_failure_too(scorer):
    words = [(" a ház", " a kert")[number.bit_count() % 2] for number in range(60)]
    text, has_failed = search(scorer, DEFAULT_WEIGHTS, in_turn(*({word: 1} for word in words)))
    assert has_failed
    assert len(text.split()) <= 32


def tokenizer_of(kind):
    models, splitters = tokenizers.models, tokenizers.pre_tokenizers
    decoders, trainers = tokenizers.decoders, tokenizers.trainers
    options = {"vocab_size": 45, "special_tokens": ["</s>"], "show_progress": False}
    model, splitter, decoder, trainer = {
        "bytes": (
            models.BPE(),
            splitters.ByteLevel(add_prefix_space=False),
            decoders.ByteLevel(),
            trainers.BpeTrainer(**options, initial_alphabet=splitters.ByteLevel.alphabet()),
        ),
        "sentencepiece": (
            models.BPE(),
            splitters.Metaspace(),
            decoders.Metaspace(),
            trainers.BpeTrainer(**options),
        ),
        "wordpiece": (
            models.WordPiece(),
            splitters.WhitespaceSplit(),
            decoders.WordPiece(),
            trainers.WordPieceTrainer(**options),
        ),
        "word ends": (
            models.BPE(),
            splitters.WhitespaceSplit(),
            decoders.BPEDecoder(),
            trainers.BpeTrainer(**options, end_of_word_suffix="</w>"),
        ),
    }[kind]
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoder
    tokenizer.train_from_iterator([WRITTEN, "a házban házben"], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>")


@pytest.mark.parametrize("kind", ["bytes", "sentencepiece", "wordpiece", "word ends"])
def test_the_processor_adds_the_models_score_under_any_tokenizer(kind, model, scorer):
    tokenizer = tokenizer_of(kind)
    tokens, spelled = tokenizer.encode(WRITTEN), TokenBytes(tokenizer)
    assert b"".join(spelled[token] for token in tokens).decode().strip() == WRITTEN
    processor = FusionProcessor(model, tokenizer)
    for _ in range(2):
        row, added = tokenizer.encode("házben"), 0
        for token in [*tokens, tokenizer.eos_token_id]:
            scores = torch.full((1, len(tokenizer)), -9.0).index_fill(1, torch.tensor(token), 0)
            added += processor(torch.tensor([row]), scores)[0, token].item()
            row.append(token)
        assert added == pytest.approx(scorer.score(WRITTEN).weighted(DEFAULT_WEIGHTS), abs=1e-3)
