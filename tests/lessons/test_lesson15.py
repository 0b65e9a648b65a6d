"""What lesson 15 says of DistilGPT2."""

import pytest
import torch

from course_lib import induction_scores, knock_out, logit_lens, patched_logits, record_outputs
from course_lib.experiments import looking_inside as lab
from course_lib.pretrained import DISTILGPT2

FRANCE = "She grew up in France, so she speaks fluent"
CLEAREST = [(2, 11), (1, 2), (1, 9), (2, 3), (1, 5), (1, 3)]
OTHERS = [(2, 10), (1, 1), (1, 7), (2, 4), (1, 11), (2, 8)]


@pytest.fixture(scope="module")
def loaded(published):
    return published(DISTILGPT2)


def test_the_lens(loaded):
    def guesses(text):
        found = lab.lens(*loaded, text, record_outputs, logit_lens)
        return [depth[-1][0].strip() for depth in found.guesses]

    assert guesses(FRANCE) == ["fluent"] * 4 + ["English", "English", "French"]
    assert guesses("The president of the United States lives in the White")[3:] == ["House"] * 4


def test_the_middle_blocks_keep_most_of_the_stream(loaded):
    modules = list(lab.stream_modules(loaded[0]).values())
    vectors = torch.cat(record_outputs(loaded[0], lab.typed(*loaded, FRANCE), modules))[:, -1]
    assert torch.cosine_similarity(vectors[1:-2], vectors[2:-1]).min() > 0.8


@pytest.mark.slow
def test_copying_depends_on_the_induction_heads(loaded, seed):
    model, _ = loaded
    ids = lab.repeated_tokens(model, seed=seed)
    scores = lab.head_scores(model, ids, induction_scores)
    assert scores.max() == scores[3, 10] == pytest.approx(0.92, abs=0.04)
    assert (scores < 0.1).sum() > 50 and 3 <= (scores > 0.4).sum() <= 9
    assert lab.all_weights(model, ids[:1, :50])[3, 0, 10, :, 0].mean() > 0.7
    found = lab.knock_outs(model, ids, scores, knock_out, seed).losses
    first, second = lab.by_half(found[0][0])
    assert first > 10.8 and second < first / 10
    best, others = map(lab.by_half, found[6])
    assert best[1] > (first + second) / 2
    assert [best[0], others[1]] == pytest.approx([first, second], abs=0.3)
    assert lab.by_half(found[1][0])[1] == pytest.approx(second, abs=0.3)


@pytest.mark.slow
def test_previous_token_heads_give_part_of_the_aim(loaded, seed):
    model, _ = loaded
    ids = lab.repeated_tokens(model, rows=2, seed=seed)
    previous = lab.all_weights(model, ids)[:3].diagonal(-1, -2, -1).mean(dim=(1, 3))
    assert previous.max() == previous[2, 11] > 0.8
    assert set(lab.best_heads(previous, 6)) == set(CLEAREST)
    whole, one, six, control = (
        lab.effect(model, ids, heads, knock_out, induction_scores)[0]
        for heads in ([], CLEAREST[:1], CLEAREST, OTHERS)
    )
    assert 0.85 < one / whole < 0.98
    assert 0.45 < six / whole < 0.68
    assert control == pytest.approx(whole, abs=0.04)


@pytest.mark.slow
def test_the_country_moves_in_the_last_block(loaded):
    corrupted = FRANCE.replace("France", "Spain"), "Spanish"
    found = lab.patching(*loaded, (FRANCE, "French"), corrupted, record_outputs, patched_logits)
    stream, attention, feed_forward = (each.nan_to_num() for each in found.recovery.values())
    assert stream[:, :4].abs().max() < 1e-3 and stream[:, 5:9].abs().max() < 0.05
    assert stream[:6, 4].min() > 0.7
    assert stream[6, [4, 9]].tolist() == pytest.approx([0, 1], abs=1e-3)
    assert attention[6, 9] == pytest.approx(0.8, abs=0.03)
    assert (feed_forward > 0.2).nonzero().tolist() == [[1, 4]]
