"""Looking at a whole Transformer: its size, its speed, and how it reads a word."""

import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.data import END_ID, PAD_ID, START_ID, Corpus, pad
from course_lib.errors import InputError
from course_lib.experiments.fitting import seeded
from course_lib.experiments.scale import sized
from course_lib.explorer import explore_model, record_attention
from course_lib.explorer.view import Explorer
from course_lib.inference import device_of, evaluating
from course_lib.teacher_forcing import shift_right
from course_lib.training import Evaluation, predict
from course_lib.training.evaluation import Decode

BASE_LAYERS, BASE_VOCAB, BASE_WIDTH = 6, 37_000, 512


def base_model_shares(transformer: Callable[..., nn.Module]) -> dict[str, float]:
    """Each kind of part's share of the 2017 base model, counted on one layer of each stack."""
    with seeded():
        model = transformer(2, 2, 1, BASE_WIDTH, 8, 2048, 0.0, False)
    kinds = {"feed-forward": "ffn", "self-attention": "self_attn", "cross-attention": "cross_attn"}
    counts = {"token table": BASE_VOCAB * BASE_WIDTH} | {
        kind: BASE_LAYERS * sum(p.numel() for name, p in model.named_parameters() if part in name)
        for kind, part in (kinds | {"norms": ".norm"}).items()
    }
    return {kind: count / sum(counts.values()) for kind, count in counts.items()}


def small_batch(corpus: Corpus, words: list[str]) -> tuple[Tensor, Tensor]:
    """The padded source and target ids of a few of the dictionary's words."""
    wanted = {tuple(word) for word in words}
    every = corpus.train + corpus.validation + corpus.test
    sounds = {"".join(each.source): each.targets[0] for each in every if each.source in wanted}
    if missing := [word for word in words if word not in sounds]:
        raise InputError(f"The dictionary has no {missing[0]!r}. Its words are in lower case.")
    source = pad([corpus.source_vocab.encode(word) for word in words])
    return source, pad([[*corpus.target_vocab.encode(sounds[word]), END_ID] for word in words])


def pass_times(
    transformer: Callable[..., Any], decode: Decode, lengths: tuple[int, ...]
) -> dict[str, list[float]]:
    """Seconds to score a known target of each length, and to write one as long."""
    vocab, never_ends = 40, -1
    with seeded():
        model = transformer(vocab, vocab, 2, 128, 4, 256)
        source = torch.randint(END_ID + 1, vocab, (1, 8))
    writing = [partial(decode, model, source, START_ID, never_ends, PAD_ID, n) for n in lengths]
    with evaluating(model):
        scoring = [partial(model, source, write()) for write in writing]
        return {
            "a token at a time": list(map(_shortest_time, writing)),
            "one pass": list(map(_shortest_time, scoring)),
        }


def _shortest_time(run: Callable[[], object]) -> float:
    times = []
    for _ in range(sized(5, 1)):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return min(times)


def print_examples(result: Evaluation, count: int) -> None:
    """The first few words, what the model wrote, and the dictionary's entry where they differ."""
    for example, output in zip(result.examples[:count], result.outputs, strict=False):
        is_right = output in example.targets
        print(f"{'✓' if is_right else '✗'} {''.join(example.source):<16}{' '.join(output)}")
        if not is_right:
            print(f"{'should be':>16}  {' '.join(example.targets[0])}")


@dataclass(frozen=True, repr=False)
class Reading:
    """One word as a model pronounced it."""

    model: nn.Module
    letters: list[str]
    sounds: list[str]
    inputs: tuple[Tensor, Tensor]  # the source, and the decoder's input in its last step

    def __repr__(self) -> str:
        return f"{''.join(self.letters)}: {' '.join(self.sounds)}"

    def cross_attention(self) -> list[Tensor]:
        """Each decoder layer's weights, averaged over its heads: (sounds + 1, letters)."""
        layers = record_attention(self.model, *self.inputs, only="cross_attn")
        return [weights[0].mean(dim=0) for weights in layers.values()]

    def explore(self) -> Explorer:
        """Every attention of the model. A decoder position is labelled by the token it reads."""
        tokens = ["start", *self.sounds]
        return explore_model(
            self.model, *self.inputs, tokens=tokens, source_tokens=self.letters, layer=-1, head=None
        )


def pronounce(model: nn.Module, corpus: Corpus, word: str, decode: Decode) -> Reading:
    """What the model makes of one word, in whatever case it is typed. Accents are dropped."""
    plain = unicodedata.normalize("NFKD", str(word).strip().casefold().replace("’", "'"))
    letters = [letter for letter in plain if not unicodedata.combining(letter)]
    longest = corpus.training_ids[0].shape[1]
    if not 1 <= len(letters) <= longest or not set(letters) <= set(corpus.source_vocab.tokens):
        raise InputError(f"Type one word, of 1 to {longest} letters from a to z.")
    (sounds,) = predict(model, corpus, [letters], decode)
    # An untrained model may write special tokens, which `encode` would refuse.
    written = [START_ID, *map(corpus.target_vocab.tokens.index, sounds)]
    device = device_of(model)
    source, target = pad([corpus.source_vocab.encode(letters)]), pad([written])
    return Reading(model, letters, list(sounds), (source.to(device), target.to(device)))


@dataclass(repr=False)
class Film:
    """Called with each step's number, it keeps a model's cross-attention at some of them.

    The decoder reads each word's true sounds, so the rows mean the same from first to last.
    """

    model: nn.Module
    corpus: Corpus
    words: list[str]
    steps: int
    frames: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)  # weights, chances

    def __post_init__(self) -> None:
        self.source, self.target = small_batch(self.corpus, self.words)
        self.due = {0, *(round(self.steps ** (n / 16)) for n in range(4, 17))}

    def __call__(self, step: int) -> None:
        if step not in self.due:
            return
        device = device_of(self.model)
        inputs = self.source.to(device), shift_right(self.target, START_ID).to(device)
        *_, weights = record_attention(self.model, *inputs, only="cross_attn").values()
        with evaluating(self.model):
            chances = self.model(*inputs).softmax(dim=-1).cpu()
        on_target = chances.gather(-1, self.target.unsqueeze(-1)).squeeze(-1)
        self.frames[step] = weights.mean(dim=1).cpu(), on_target

    def sounds(self, row: int) -> list[str]:
        """What the decoder should write for one of the words."""
        return [*self.corpus.target_vocab.decode(self.target[row].tolist()), "end"]
