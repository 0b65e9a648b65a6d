"""What lessons 07, 10 and 11 do with a model, when the model is not on the CPU."""

import pytest

from autograder.checking.pretend_gpu import GPU, PretendGPU, is_on_gpu
from course_lib import greedy_decode, pretrained, training
from course_lib.blanks import fill_blanks
from course_lib.data import make_corpus
from course_lib.decoding import Sampling
from course_lib.experiments import modern_blocks, pronouncing
from course_lib.experiments import real_weights as lab
from course_lib.explorer import explore_model
from course_lib.live import LiveFigure
from course_lib.plots import full_model_live, real_weights, real_weights_live
from course_lib.pretrained import audio, loading, prompts
from course_lib.whole_model import open_up


@pytest.fixture
def on_gpu(published, monkeypatch):
    monkeypatch.setattr(loading, "best_device", lambda: GPU)

    def load(name):
        model, tokenizer = pretrained.try_load(published(name))
        assert all(map(is_on_gpu, model.parameters()))
        return model, tokenizer

    with PretendGPU():
        yield load


def test_the_pronouncing_model():
    corpus = make_corpus((a + b, a.upper()) for a in "abc" for b in "defg")
    model = training.new_model(corpus, training.Size(1, 1, 8, 2, 8))
    expected = training.predict(model, corpus, ["ad"])
    with PretendGPU():
        film = pronouncing.Film(model.to(GPU), corpus, ["ad"], 10)
        film(0)
        assert len(full_model_live.attention_forming(film).scenes) == 1
        reading = pronouncing.pronounce(model, corpus, "ad", greedy_decode)
        assert [tuple(reading.sounds)] == expected
        assert full_model_live.writing(reading, corpus).scenes and reading.explore()
        assert isinstance(open_up(model, "ad", corpus), LiveFigure)


@pytest.mark.slow
def test_distilgpt2(on_gpu):
    model, tokenizer = on_gpu(pretrained.DISTILGPT2)
    text = "She poured herself a cup of"
    assert "' tea'" in real_weights_live.guesses(model, tokenizer, text).at().says
    assert len(lab.padding_effects(model, tokenizer, text)) == 4
    assert prompts.continue_text(model, tokenizer, text, 2, Sampling(top_p=0.9)).startswith(text)
    assert real_weights.learned_positions(model.embedding.positions.weight).alt
    assert isinstance(open_up(model, text, tokenizer), LiveFigure)


@pytest.mark.slow
def test_distilbert(on_gpu, capsys):
    model, tokenizer = on_gpu(pretrained.DISTILBERT)
    lab.print_blanks(model, tokenizer, fill_blanks, "The [MASK] landed at the airport.")
    assert "plane" in capsys.readouterr().out
    assert real_weights_live.pronoun_heads(model, tokenizer, ["a b it"] * 2, "ab").scenes
    assert explore_model(model, lab.ids_of(tokenizer, "it"), tokens=["[", "it", "]"])


@pytest.mark.slow
def test_whisper(on_gpu):
    model, tokenizer = on_gpu(pretrained.WHISPER)
    heard = prompts.transcribe(model, tokenizer, audio.CLIP)
    assert "test" in heard
    assert real_weights.listening(*lab.listening(model, tokenizer, audio.CLIP, heard, 3, 0)).alt


@pytest.mark.slow
def test_smollm2(on_gpu):
    model, tokenizer = on_gpu(pretrained.SMOLLM2)
    assert lab.passage_loss(model, tokenizer) == pytest.approx(2.7, abs=0.1)
    assert modern_blocks.reply_ids(model, tokenizer, "Hello", 2)
