"""What lessons 05 to 07 say of their experiments."""

import pytest
import torch

from autograder.exercises import CURRICULUM
from course_lib import (
    Decoder,
    Encoder,
    Transformer,
    causal_mask,
    greedy_decode,
    sinusoidal_positions,
)
from course_lib.data import load_pronunciations
from course_lib.experiments.blocks import influence, stream_sizes
from course_lib.experiments.digits import learn_to_reverse, learn_to_sort
from course_lib.experiments.pronouncing import pronounce
from course_lib.explorer import record_attention
from course_lib.offsets import position_rotation
from course_lib.training import Size, new_model


@pytest.fixture(autouse=True)
def full_size(monkeypatch):
    monkeypatch.delenv("TRANSFORMER_COURSE_QUICK", raising=False)


def test_an_encoder_reverses_only_with_positions():
    run = learn_to_reverse(Encoder, sinusoidal_positions)
    (weights,) = record_attention(run.model, torch.tensor([[3, 1, 4, 1, 5, 9, 2, 6]])).values()
    assert run.accuracy > 0.99
    assert weights[0, 0].argmax(-1).tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
    assert 0.25 < learn_to_reverse(Encoder, None).accuracy < 0.4


def test_an_unmasked_decoder_trains_well_and_cannot_write():
    masked, unmasked = learn_to_sort(Decoder, causal_mask), learn_to_sort(Decoder, None)
    assert max(masked.losses[-1], unmasked.losses[-1]) < 0.03
    assert masked.accuracy > 0.97
    assert unmasked.accuracy < 0.5


def test_exactly_the_future_has_no_gradient():
    torch.manual_seed(0)
    stack, x, memory = Decoder(2, 4, 2, 8), torch.randn(1, 4, 4), torch.randn(1, 3, 4)
    sizes = influence(lambda x: stack(x, memory, causal_mask(4)), x)
    assert torch.equal(sizes > 0, causal_mask(4))


def test_only_the_pre_ln_stream_grows():
    (pre, output), (post, _) = stream_sizes(Encoder, True), stream_sizes(Encoder, False)
    assert pre[-1] > 1.4
    assert [output, post[-1]] == pytest.approx([1, 1], abs=0.01)


@pytest.mark.parametrize("offset", [0, 1, 7, 90])
def test_one_rotation_moves_every_position(offset):
    table = sinusoidal_positions(20 + offset, 16)
    assert torch.allclose(table[:20] @ position_rotation(offset, 16), table[offset:], atol=1e-4)


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_the_paper_count_is_that_of_torchs_base_model():
    base = torch.nn.Transformer(device="meta")
    layers = [*base.encoder.layers.parameters(), *base.decoder.layers.parameters()]
    assert CURRICULUM.find("base_parameters").problem.solve()["stacks"] == sum(
        map(torch.numel, layers)
    )


def test_a_typed_word_is_tidied_or_clearly_refused():
    corpus = load_pronunciations()
    model = new_model(corpus, Size(1, 1, 8, 2, 8), Transformer)
    reading = pronounce(model, corpus, " O\N{RIGHT SINGLE QUOTATION MARK}Neil ", greedy_decode)
    assert reading.letters == list("o'neil")
    assert reading.cross_attention()[0].shape == (len(reading.sounds) + 1, 6)
    for word in ["", "a b", "a" * 999, "語"]:
        with pytest.raises(ValueError, match="one word"):
            pronounce(model, corpus, word, greedy_decode)
