"""What lesson 11 says of its experiments."""

import pytest
import torch

from course_lib import LayerNorm, RMSNorm, attention, rotate, tiled_attention
from course_lib.experiments import modern_blocks as lab
from course_lib.plots import modern_blocks_live
from course_lib.pretrained import SMOLLM2


@pytest.fixture(scope="module")
def smollm2(published):
    return published(SMOLLM2)


def test_both_norms_undo_a_scale_and_only_layer_norm_a_shift():
    figure = modern_blocks_live.two_norms(LayerNorm(6), RMSNorm(6))
    assert figure.at(scale=3, shift=0).says.endswith("0.00 after LayerNorm, 0.00 after RMSNorm.")
    shifted = figure.at(scale=1, shift=2).says
    assert "0.00 after LayerNorm" in shifted and "0.00 after RMSNorm" not in shifted
    x = LayerNorm(6)(torch.randn(1, 1, 6))
    assert torch.allclose(LayerNorm(6)(x), RMSNorm(6)(x), atol=1e-5)


def test_the_dials_score_follows_the_distance_alone():
    dials = modern_blocks_live.rotary_dials(rotate)
    assert len({dials.at(position=position).says for position in range(21)}) == 1
    assert len({dials.at(distance=n).says.split()[-1] for n in range(4)}) == 4


def test_only_rotated_scores_are_the_same_along_a_diagonal():
    added, rotated = (
        (scores[1:, 1:] - scores[:-1, :-1]).abs().max()
        for scores in lab.position_scores(rotate).values()
    )
    assert rotated < 1e-4 and added > 1


def test_only_the_second_tile_shrinks_the_sums():
    tiles = modern_blocks_live.online_softmax(tiled_attention)
    assert "c = 0.14" in tiles.at(step=1).says and "c = 1.00" in tiles.at(step=2).says


def test_twice_the_tokens_take_four_times_the_memory_and_twice_in_tiles():
    whole, tiled = lab.largest_tensors(attention, tiled_attention, [128, 256, 512]).values()
    assert [size / whole[0] for size in whole] == pytest.approx([1, 4, 16])
    assert [size / tiled[0] for size in tiled] == pytest.approx([1, 2, 4])


@pytest.mark.slow
def test_smollm2_needs_its_details(smollm2):
    same, moved, unturned, paired, centred, swapped = lab.ablations(*smollm2).values()
    assert round(same, 1) == 2.7 and round(moved, 2) == round(same, 2)
    assert same < centred < same + 0.3
    assert min(unturned, paired) > same + 0.5 and round(swapped) == 25


@pytest.mark.slow
def test_it_knows_paris_cannot_multiply_and_says_when_it_is_cut_off(smollm2, capsys):
    def answer(question, limit):
        lab.ask(*smollm2, question, limit)
        return capsys.readouterr().out

    assert answer("What is the capital of France?", 40) == "The capital of France is Paris.\n"
    assert "Cut off" in answer("What is the capital of France?", 2)
    assert "391" not in answer("What is 17 times 23?", 60)
