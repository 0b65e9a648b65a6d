from dataclasses import replace

import pytest
import torch

from course_lib import Transformer, train_step
from course_lib.data import make_corpus, right_to_left
from course_lib.experiments.ablations import remove_positions, remove_scaling
from course_lib.experiments.own_data import dates_file, stopping_after
from course_lib.training import (
    CheckpointError,
    Parts,
    Recipe,
    Size,
    beam_decode,
    evaluate,
    new_model,
    predict,
    train,
)
from course_lib.training.__main__ import main

TINY = Size(1, 1, 32, 2, 32)
SHORT = Recipe(steps=6, batch_tokens=1000)
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")),
    pytest.param(
        "mps", marks=pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no MPS")
    ),
]


def run(corpus, recipe=SHORT, size=TINY, *parts, device="cpu", **options):
    model = new_model(corpus, size)
    return model, train(model, corpus, recipe, *parts, device=device, progress=False, **options)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("change", [{}, {"mixed_precision": False}, {"unpadded": True}])
def test_it_learns_unseen_words(corpus, device, change):
    recipe = Recipe(200, batch_tokens=128, adam_rate=0.01, **change)
    model, history = run(corpus, recipe, replace(TINY, neighbours=recipe.unpadded), device=device)
    assert len(history) == 200
    assert all(p.dtype == torch.float32 and p.device.type == device for p in model.parameters())
    assert evaluate(model, corpus, corpus.test).word_error_rate < 0.2
    assert evaluate(model, corpus, corpus.test, beam_decode).word_error_rate < 0.2


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("change", [{}, {"muon_rate": None}, {"unpadded": True}])
def test_a_resumed_run_ends_where_an_unbroken_one_does(corpus, tmp_path, device, change):
    recipe = replace(SHORT, steps=12, **change)
    size = replace(TINY, dropout=0.3, neighbours=recipe.unpadded)
    options = {"checkpoint": tmp_path / "new folder" / "run.pt", "save_every": 3, "device": device}
    unbroken, expected = run(corpus, recipe, size, device=device)
    with pytest.raises(KeyboardInterrupt):
        run(corpus, recipe, size, stopping_after(8, Parts()), **options)
    # Six steps were saved, so six more must do; and a finished run needs none.
    for steps_left in (6, 0):
        resumed, history = run(corpus, recipe, size, stopping_after(steps_left, Parts()), **options)
        margin = 0 if device == "cpu" else 0.05
        torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=margin, rtol=0)
        assert history.losses == pytest.approx(expected.losses, abs=margin)


def test_another_runs_checkpoint_is_refused_and_kept(corpus, tmp_path):
    path = tmp_path / "run.pt"
    run(corpus, checkpoint=path)
    saved = path.read_bytes()
    for cause, arguments in {
        "steps": (corpus, replace(SHORT, steps=5)),
        "model": (corpus, SHORT, replace(TINY, n_heads=4)),
        "data": (right_to_left(corpus),),
    }.items():
        with pytest.raises(CheckpointError, match=f"different {cause}"):
            run(*arguments, checkpoint=path)
    assert path.read_bytes() == saved
    for content in (b"", b"my notes", saved[: len(saved) // 2]):
        path.write_bytes(content)
        with pytest.raises(CheckpointError, match="not a checkpoint"):
            run(corpus, checkpoint=path)
        assert path.read_bytes() == content


def test_the_learners_class_and_every_part_are_used(corpus):
    class Mine(Transformer):
        pass

    called = set()

    def watched(name, part):
        return lambda *arguments: called.add(name) or part(*arguments)

    parts = Parts(**{name: watched(name, part) for name, part in vars(Parts()).items()})
    model = new_model(corpus, replace(TINY, encoder_layers=2), Mine)
    for smoothing in (0.0, 0.1):
        train(model, corpus, replace(SHORT, steps=1, smoothing=smoothing), parts, progress=False)
    assert type(model) is Mine
    assert (len(model.encoder.layers), len(model.decoder.layers)) == (2, 1)
    assert called == set(vars(parts))


def test_the_callers_random_state_is_left_alone(corpus):
    before = torch.get_rng_state()
    run(corpus)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("torch_can_tell", [True, False])
def test_bfloat16_is_not_emulated(corpus, monkeypatch, torch_can_tell):
    if torch_can_tell:
        monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)
    else:
        monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
        monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    seen = []

    def step(*arguments):
        seen.append(torch.is_autocast_enabled("cpu"))
        return train_step(*arguments)

    run(corpus, SHORT, TINY, Parts(train_step=step))
    assert seen == [False] * 6


def test_a_run_that_blows_up_says_so(corpus):
    with pytest.raises(FloatingPointError, match="lower rates"):
        run(corpus, replace(SHORT, adam_rate=1e30))


@pytest.mark.parametrize(
    ("sources", "message"),
    [(["ab!"], "'!' is not"), ([""], "empty"), ("ab", "a list"), (["a" * 600], "limit")],
)
def test_predict_explains_bad_input(corpus, sources, message):
    with pytest.raises((ValueError, TypeError), match=message):
        predict(new_model(corpus, TINY), corpus, sources)


def test_a_corpus_with_nothing_to_train_on_is_refused():
    with pytest.raises(ValueError, match="no training"):
        run(make_corpus([]))


def test_without_positions_anagrams_look_alike(corpus):
    model, start = new_model(corpus, TINY), torch.tensor([[1], [1]])
    anagrams = torch.tensor([[3, 4, 5], [5, 3, 4]])
    assert not torch.allclose(*model(anagrams, start), atol=1e-4)
    remove_positions(model)
    torch.testing.assert_close(*model(anagrams, start))


def test_without_scaling_attention_is_torchs_at_scale_one(corpus):
    model, x = new_model(corpus, TINY), torch.randn(2, 5, 32)
    layer = model.encoder.layers[0].self_attn
    q, k, v = (
        f(x).view(2, 5, 2, 16).transpose(1, 2) for f in (layer.q_proj, layer.k_proj, layer.v_proj)
    )
    heads = torch.nn.functional.scaled_dot_product_attention(q, k, v, scale=1.0)
    remove_scaling(model)
    torch.testing.assert_close(layer(x), layer.out_proj(heads.transpose(1, 2).flatten(2)))


def test_the_command_trains_on_a_file(capsys, tmp_path):
    main(["quick", "--data", str(dates_file(100)), "--steps", "2"])
    assert "validation, beams: word error rate" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="Cannot read"):
        main(["quick", "--data", str(tmp_path / "missing.csv")])
