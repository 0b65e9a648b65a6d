"""Using a trained model: its outputs for new sources, and how often they are right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.data.corpus import (
    END_ID,
    MAX_TOKENS,
    PAD_ID,
    START_ID,
    Corpus,
    Example,
    Tokens,
    Vocabularies,
    pad,
)
from course_lib.errors import InputError
from course_lib.greedy import greedy_decode
from course_lib.inference import device_of
from course_lib.training.batching import batches_by_length
from course_lib.training.scoring import error_rates

# Called as greedy_decode is.
Decode = Callable[[Any, Tensor, int, int, int, int], Tensor]
_BATCH_TOKENS = 1024


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model's output for each example, and the two error rates as fractions."""

    examples: Sequence[Example]
    outputs: Sequence[Tokens]
    word_error_rate: float
    phoneme_error_rate: float

    def __repr__(self) -> str:
        return (
            f"word error rate {self.word_error_rate:.1%}, phoneme error rate "
            f"{self.phoneme_error_rate:.1%}, on {len(self.examples):,} examples"
        )


def predict(
    model: nn.Module,
    corpus: Corpus | Vocabularies,
    sources: Sequence[Sequence[str]],
    decode: Decode = greedy_decode,
) -> list[Tokens]:
    """What the model writes for each source: a list of tokens, or a word for its letters."""
    if isinstance(sources, str):
        raise TypeError(f"sources is a list. For one word, write [{sources!r}].")
    rows = [corpus.source_vocab.encode(source) for source in sources]
    if not all(rows):
        raise InputError("A source is empty: the model needs at least one token to read.")
    if any(len(row) > MAX_TOKENS for row in rows):
        raise InputError(f"A source is longer than the limit of {MAX_TOKENS} tokens.")
    device = device_of(model)
    longest = corpus.longest_target
    outputs: dict[int, Tokens] = {}
    was_training = model.training
    model.eval()
    try:
        for batch in batches_by_length([len(row) for row in rows], _BATCH_TOKENS):
            source = pad([rows[i] for i in batch]).to(device)
            with torch.no_grad():
                written = decode(model, source, START_ID, END_ID, PAD_ID, longest)
            outputs.update(
                zip(batch, map(corpus.target_vocab.decode, written.tolist()), strict=True)
            )
    finally:
        model.train(was_training)
    return [outputs[i] for i in range(len(rows))]


def evaluate(
    model: nn.Module, corpus: Corpus, examples: Sequence[Example], decode: Decode = greedy_decode
) -> Evaluation:
    """Score the model on examples, such as corpus.validation. Any listed target is right."""
    if not examples:
        raise InputError("There are no examples to score.")
    outputs = predict(model, corpus, [example.source for example in examples], decode)
    rates = error_rates(outputs, [example.targets for example in examples])
    return Evaluation(examples, outputs, *rates)


def beam_decode(
    model: Any, source: Tensor, start_id: int, end_id: int, pad_id: int, max_length: int
) -> Tensor:
    """A Decode that keeps the four best beginnings, where greedy_decode keeps one."""
    from course_lib.decoding import Beams, generate

    prompts = [[start_id]] * len(source)
    beams = Beams(width=4, alpha=0.0)
    return pad(generate(model, prompts, max_length, source=source, end_id=end_id, strategy=beams))
