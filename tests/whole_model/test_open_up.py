import itertools
from importlib.resources import files

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from course_lib import EncoderBlock, Transformer, pretrained
from course_lib.data.corpus import make_corpus
from course_lib.gpt import Size, new_gpt
from course_lib.inference import evaluating
from course_lib.live import LiveFigure
from course_lib.live.shapes import Box, Cells, Text, flattened
from course_lib.tokens import BytePairTokenizer
from course_lib.whole_model import course_map, open_up
from course_lib.whole_model.inputs import read
from course_lib.whole_model.trace import trace
from tests.pretrained.conftest import TINY

WORDS = ["[PAD]", "[UNK]", "[MASK]", "the", "river", "bank", "<b>"]
TYPED = [
    "",
    " \n",
    "a",
    "José",
    "new york",
    "猫が好き🙂",
    "\ud800",
    "\0",
    "word " * 9,
    "x y" * 10**5,
    7,
]


@pytest.fixture(scope="module")
def words():
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.WhitespaceSplit(), decoders.Fuse()
    return tokenizer


@pytest.fixture(scope="module")
def own_gpt():
    gpt = new_gpt(BytePairTokenizer({}), Size(1, 16, 2, 64))
    return gpt.model, gpt.tokenizer


def speller(norm_first=True):
    corpus = make_corpus(
        (word, word.upper()) for word in map("".join, itertools.permutations("acts"))
    )
    torch.manual_seed(0)
    sizes = len(corpus.source_vocab), len(corpus.target_vocab)
    return Transformer(*sizes, 2, 8, 2, 12, 0.5, norm_first), corpus


def traced(model, text, tokenizer, room=10):
    with evaluating(model):
        return trace(model, read(model, text, tokenizer, room))


def shown(scene, kind):
    return [shape for shape, _ in flattened(scene.drawing.shapes) if isinstance(shape, kind)]


@pytest.mark.parametrize("family", ["gpt2", "distilbert", "llama"])
def test_the_numbers_are_those_of_transformers(family, words, tmp_path):
    torch.manual_seed(0)
    theirs = TINY[family]().eval()
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    theirs.save_pretrained(tmp_path)
    theirs.set_attn_implementation("eager")
    with torch.no_grad():
        due = theirs(
            torch.tensor([[3, 4, 2, 5]]), output_attentions=True, output_hidden_states=True
        )
    model = pretrained.load(tmp_path)
    ours = traced(model, "the river [MASK] bank", words)
    (stack,) = ours.stacks
    close = {"atol": 1e-4, "rtol": 1e-4}
    torch.testing.assert_close(ours.logits, due.logits[0], **close)
    for n, block in enumerate(stack.blocks):
        heads = block["self_attn"].inner
        torch.testing.assert_close(block["self_attn"].before, due.hidden_states[n][0], **close)
        torch.testing.assert_close(heads.weights, due.attentions[n][0], **close)
        torch.testing.assert_close(heads.scores[:, -1].softmax(-1), heads.weights[:, -1], **close)
        torch.testing.assert_close(heads.weights @ heads.v, heads.output, **close)

    figure = open_up(model, "the river [MASK] bank", words)
    weights = shown(figure.at(part="stack.self_attn", block=1, head=2), Cells)[-3]
    assert weights.texts[-4:] == tuple(f"{w:.2f}" for w in due.attentions[1][0, 2, -1])
    row = 2 if family == "distilbert" else 3
    assert f"{due.logits[0, row].softmax(0).max():.1%}" in figure.at(part="choice").says


@pytest.mark.parametrize("norm_first", [True, False])
def test_an_encoder_decoders_steps_add_up_and_it_is_left_as_it_was(norm_first):
    model, corpus = speller(norm_first)
    for stack in traced(model, "Cast", corpus).stacks:
        assert stack.stack.norm_first == norm_first
        steps = [step for block in stack.blocks for step in block.values()]
        for step, following in itertools.pairwise(steps):
            torch.testing.assert_close(step.before + step.adds, step.total)
            torch.testing.assert_close(step.after, following.before)
    figure = open_up(model, "Cast", corpus, part="cross_attn", block=-1)
    assert "You build it in lessons 2 and 6" in [text.text for text in shown(figure.at(), Text)]
    assert model.training
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in model.modules())


@pytest.mark.parametrize("length", [6, 7, 30])
def test_a_long_text_is_read_whole_and_no_weight_goes_missing(own_gpt, length):
    model, tokenizer = own_gpt
    text = "abcdefghijklmnopqrstuvwxyz0123"[:length]
    short, whole = traced(model, text, tokenizer, 6), traced(model, text, tokenizer, 30)
    some, every = (each.stacks[0].blocks[0]["self_attn"].inner.weights for each in (short, whole))
    torch.testing.assert_close(short.logits[-1], whole.logits[-1])
    torch.testing.assert_close(some[:, -1, -4:], every[:, -1, -4:])
    torch.testing.assert_close(some.sum(-1), torch.ones(2, 6))


@pytest.mark.parametrize("text", TYPED, ids=range(len(TYPED)))
def test_any_input_gives_a_figure_or_one_sentence(own_gpt, text):
    for model, tokenizer in (own_gpt, speller()):
        result = open_up(model, text, tokenizer)
        if isinstance(result, LiveFigure):
            assert "next token" in [each.text for each in shown(result.at(), Text)]
            assert result.html().encode()
        else:
            assert repr(result).endswith(".") and ". " not in repr(result)


def test_a_learners_block_may_add_in_place_and_name_its_arguments():
    class InPlace(EncoderBlock):
        def forward(self, x, mask=None):
            x += self.self_attn(mask=mask, x=self.norm1(x))
            x += self.ffn(self.norm2(x))
            return x

    model, corpus = speller()
    due = traced(model, "cats", corpus).stacks[0].blocks[0]
    own = InPlace(8, 2, 12)
    own.load_state_dict(model.encoder.layers[0].state_dict())
    model.encoder.layers[0] = own
    for kind, step in traced(model, "cats", corpus).stacks[0].blocks[0].items():
        for field in ("before", "reads", "adds", "after"):
            torch.testing.assert_close(getattr(step, field), getattr(due[kind], field))
    own.ffn.forward = lambda x: x @ own.ffn.up.weight.T @ own.ffn.down.weight.T
    assert "never calls one of its Linear layers" in repr(open_up(model, "cats", corpus))


@pytest.mark.slow
def test_whisper_is_opened_on_a_sound_file():
    model, tokenizer = pretrained.try_load(pretrained.WHISPER)
    clip = files("course_lib.pretrained") / "clip.wav"
    assert "guesses “voice”" in open_up(model, clip, tokenizer).at().says
    for typed in ("", "no such file", 7, __file__):
        assert "name of a sound file" in repr(open_up(model, typed, tokenizer))


def test_a_character_cut_into_bytes_is_named_on_each_piece(own_gpt):
    assert read(own_gpt[0], "a猫", own_gpt[1], 10).rows[0].labels == ("a", "猫¹", "猫²", "猫³")


def test_what_cannot_be_shown_is_named(own_gpt):
    model, tokenizer = own_gpt
    assert "could not be loaded" in repr(open_up(None, "a", None))
    assert "1 to 256 tokens" in repr(open_up(model, "a" * 257, tokenizer))
    assert "heads 0 to 1" in repr(open_up(model, "a", tokenizer, head=2))
    assert "no token for “é”" in repr(open_up(speller()[0], "caté", speller()[1]))


def test_a_model_whose_training_blew_up_shows_its_nans():
    model, corpus = speller()
    torch.nn.init.constant_(model.source_embedding.tokens.weight, torch.nan)
    figure = open_up(model, "cat", corpus)
    assert "NaN" in figure.at().says and "live-figure" in figure.html()


def test_each_lesson_opens_the_map_at_its_own_part():
    def lit(lesson):
        return {text.text for text in shown(course_map(lesson).at(), Text) if text.bold}

    assert lit(4) == {"feed-forward", "4"}
    assert lit(3) == {"+", "3"}  # where the norms go is that lesson's exercise
    assert lit(5) >= {"norm", "+"}
    assert lit(12) == {"tokens", "12"}
    figure = course_map(0)
    assert all(sum(box.line >= 2 for box in shown(scene, Box)) > 1 for scene in figure.scenes)
    assert len(figure.scenes) == 17 and len(figure.html()) < 60_000
