"""Stopping a run, going on with it, and using its checkpoint another day."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from jupyter_client.manager import start_new_kernel

from course_lib.data import make_corpus, right_to_left
from course_lib.errors import Stopped
from course_lib.training import (
    CheckpointError,
    Recipe,
    Run,
    Size,
    load_checkpoint,
    loop,
    new_model,
    predict,
    train,
)

# The first release wrote this file, of this run, after 4 steps. The losses are its unbroken run's.
RELEASED = Path(__file__).parent / "format_1" / "stopped.pt"
SIZE, RECIPE = Size(2, 1, 4, 2, 4, 0.1, False), Recipe(6, batch_tokens=64, mixed_precision=False)
LOSSES = [2.3483, 2.29689, 2.30917, 2.39659, 2.22142, 2.4819]


def run(corpus, path, recipe=RECIPE, size=SIZE):
    model = new_model(corpus, size)
    return model, train(model, corpus, recipe, checkpoint=path, device="cpu", progress=False)


def with_row(corpus, source, target):
    examples = corpus.train + corpus.validation + corpus.test
    return make_corpus([*((e.source, e.targets[0]) for e in examples), (source, target)])


def test_a_stopped_run_says_where_and_goes_on_without_a_file(corpus, monkeypatch, capsys):
    monkeypatch.setattr(loop, "KEEP_EVERY", 2)
    unbroken, expected = run(corpus, None)
    stopped = Run(new_model(corpus, SIZE), corpus, RECIPE, device="cpu")

    def stop(done):
        if done == 3:
            stopped.model.output.weight.data.zero_()  # as if in the middle of an update
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(Stopped, match=r"at step 3 of 6\. .* from step 2\.") as caught:
            stopped.train(stop, progress=False)
    assert len(caught.value._render_traceback_()) == 1
    assert stopped.train(progress=False).losses == expected.losses
    assert len(stopped.train()) == 6
    assert "all of its 6 steps" in capsys.readouterr().out
    torch.testing.assert_close(stopped.model.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


IN_A_KERNEL = """
import time
from course_lib.data import make_corpus
from course_lib.training import Recipe, Run, Size, loop, new_model

loop.KEEP_EVERY = 2
corpus = make_corpus([(f"{n}", f"{n}"[::-1]) for n in range(60)])
size, recipe = Size(1, 1, 8, 2, 8), Recipe(6, batch_tokens=32, mixed_precision=False)
run, unbroken = (Run(new_model(corpus, size), corpus, recipe, device="cpu") for _ in range(2))

def wait(done):
    if done == 3:
        print("waiting", flush=True)
        time.sleep(200)
"""


def test_a_kernels_interrupt_is_one_sentence_and_the_run_goes_on(tmp_path):
    manager, client = start_new_kernel(cwd=str(tmp_path), startup_timeout=300)

    def reply(code):
        def stop(message):
            if "waiting" in message["content"].get("text", ""):
                manager.interrupt_kernel()

        return client.execute_interactive(code, output_hook=stop, stop_on_error=False)["content"]

    try:
        assert reply(IN_A_KERNEL)["status"] == "ok"
        said = reply("run.train(wait)")["traceback"]
        assert said == ["Stopped at step 3 of 6. Run this again to go on from step 2."]
        assert reply("assert run.train().losses == unbroken.train().losses")["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("size", [SIZE, Size(1, 1, 8, 4, 12, neighbours=True)])
def test_a_checkpoint_alone_gives_the_model_and_its_vocabularies(corpus, tmp_path, size):
    model, _ = run(corpus, tmp_path / "run.pt", size=size)
    loaded, vocabularies = load_checkpoint(tmp_path / "run.pt")
    ids = torch.tensor([[3, 4, 5]])
    torch.testing.assert_close(loaded.cpu()(ids, ids), model(ids, ids))
    assert predict(loaded, vocabularies, ["fade", "cab"]) == predict(model, corpus, ["fade", "cab"])
    with pytest.raises(CheckpointError, match="no file"):
        load_checkpoint(tmp_path / "typo.pt")


def test_a_run_takes_more_steps_and_more_rows_but_no_new_token(corpus, tmp_path):
    path = tmp_path / "run.pt"
    _, first = run(corpus, path)
    larger = with_row(corpus, "abcdefab", "BAFEDCBA")
    assert len(larger.train) == len(corpus.train) + 1
    _, longer = run(larger, path, replace(RECIPE, steps=8))
    assert (len(longer), longer.losses[:6]) == (8, first.losses)
    with pytest.raises(CheckpointError, match="tokens were not the same"):
        run(with_row(larger, "xyz", "ZYX"), path, replace(RECIPE, steps=8))


def test_the_first_releases_checkpoint_loads_and_resumes(corpus, tmp_path):
    path = Path(shutil.copy(RELEASED, tmp_path))
    for wrong in (None, right_to_left(corpus)):
        with pytest.raises(CheckpointError, match="no vocabularies"):
            load_checkpoint(path, wrong)
    model, vocabularies = load_checkpoint(path, corpus)
    torch.testing.assert_close(model.cpu().state_dict(), torch.load(path)["model"])
    assert vocabularies.target_vocab == corpus.target_vocab
    assert run(corpus, path)[1].losses == pytest.approx(LOSSES, abs=2e-3)
    assert load_checkpoint(path)[1] == vocabularies
