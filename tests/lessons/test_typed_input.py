"""Wherever a lesson invites typing, there is a result, or a sentence that a kernel can send."""

from contextlib import suppress

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from course_lib import gpt, training, tuning
from course_lib.data import load_pairs
from course_lib.decoding import Sampling
from course_lib.errors import InputError, OneSentence
from course_lib.experiments import looking_inside, modern_blocks, real_weights, tokens
from course_lib.pretrained import audio, prompts
from course_lib.pretrained.files import Unavailable, find
from course_lib.tokens import BytePairTokenizer
from course_lib.typed import well_formed

TEXTS = ["", "word " * 1000, "José", "猫🙂", "a \ud83d b", "\ud83d\ude42", "a\0b"]
NUMBERS = [-1, 1.5, 10**30, float("nan"), "3"]


@pytest.fixture(scope="module")
def places():
    """For each place, a function of what was typed. The models have a token for each byte."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    library = Tokenizer(models.BPE({each: i for i, each in enumerate(alphabet)}, []))
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    library.decoder = decoders.ByteLevel()
    library.add_special_tokens([prompts.END_OF_TEXT, prompts.END_OF_TURN])
    own = gpt.new_gpt(BytePairTokenizer({}), gpt.Size(1, 8, 2, 16))
    model = gpt.build(gpt.Size(1, 8, 2, 16), vocab=258)
    model.max_length = 300
    published = tokens.Published(own.tokenizer, list(range(256)), library)

    def read_name(name):
        with suppress(Unavailable):
            find(f"/{name}", "config.json")

    return {
        "ids": lambda text: real_weights.ids_of(library, text),
        "story": lambda text: prompts.continue_text(model, library, text, 1),
        "question": lambda text: modern_blocks.ask(model, library, text, 1),
        "language": lambda text: prompts.whisper_prompt(library, text),
        "noun": lambda text: real_weights.looks_of(model, library, "it", text),
        "tokens": lambda text: tokens.print_tokens(own.tokenizer, text),
        "library": lambda text: (published.ids(text), published.library_ids(text)),
        "prompt": lambda text: print(own.write(text, 1)),
        "lens": lambda text: looking_inside.typed(model, library, text),
        "pairs": lambda name: load_pairs(name, source="words", target="words"),
        "checkpoint": training.load_checkpoint,
        "recording": audio.read_audio,
        "text file": gpt.read_text,
        "examples": tuning.read_examples,
        "adapter": tuning.load,
        "model": read_name,
        "count": lambda count: prompts.continue_text(model, library, "a", count),
        "seed": lambda seed: Sampling(seed=seed).chooser()(torch.zeros(1, 3)),
    }


@pytest.mark.parametrize("text", TEXTS, ids=lambda text: ascii(text)[1:12])
def test_any_text_gives_a_result_or_a_sentence(places, text, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, place in places.items():
        said = ""
        try:
            place(text)
        except OneSentence as error:
            (said,) = error._render_traceback_()
        printed = capsys.readouterr().out
        assert len(said) <= 800 and said + printed == well_formed(said + printed), name


@pytest.mark.parametrize("number", NUMBERS)
def test_a_number_out_of_range_is_refused_by_name(places, number):
    with pytest.raises(InputError, match="new"):
        places["count"](number)
    if number != -1:
        with pytest.raises(InputError, match="seed"):
            places["seed"](number)


def test_an_emoji_in_two_halves_is_joined():
    assert well_formed("\ud83d\ude42 \ud83d") == "🙂 �"
