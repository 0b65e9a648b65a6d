"""The course's recipe beside the textbook one, and the presets' error rates.

python -m benchmarks.training                           the race, then the five-minute preset
python -m benchmarks.training --presets                 the race alone, about two minutes
python -m benchmarks.training --seconds 0               the preset alone, scored on the test split
python -m benchmarks.training --seconds 0 --steps 100   only the time of its first steps
python -m benchmarks.training --presets --seconds 600 --first-steps 500   a longer race
"""

import argparse
import math
import time
from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import TokenEmbedding, causal_mask, shift_right
from course_lib.data import PAD_ID, START_ID, Corpus, load_pronunciations
from course_lib.training import (
    PRESETS,
    Preset,
    Size,
    beam_decode,
    evaluate,
    has_native_bfloat16,
    new_model,
    train,
)
from course_lib.training.loop import trim

CPU = torch.device("cpu")
BATCH_ROWS, PEAK_RATE, MOST_WARMUP_STEPS = 128, 2e-3, 400


class Textbook(nn.Module):
    """torch's own Transformer, with its defaults: Post-LN, and dropout 0.1."""

    def __init__(self, corpus: Corpus, size: Size) -> None:
        super().__init__()
        self.source_embedding = TokenEmbedding(len(corpus.source_vocab), size.d_model)
        self.target_embedding = TokenEmbedding(len(corpus.target_vocab), size.d_model)
        for embedding in (self.source_embedding, self.target_embedding):
            nn.init.normal_(embedding.tokens.weight, std=size.d_model**-0.5)
        layers = size.encoder_layers, size.decoder_layers
        self.core = nn.Transformer(size.d_model, size.n_heads, *layers, size.d_ff, batch_first=True)
        self.core.encoder.use_nested_tensor = False  # a prototype, which warns when scoring
        self.output = nn.Linear(size.d_model, len(corpus.target_vocab))

    def encode(self, source: Tensor) -> Tensor:
        embedded = self.source_embedding(source)
        return self.core.encoder(embedded, src_key_padding_mask=source == PAD_ID)

    def decode(self, target: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        hidden = self.core.decoder(
            self.target_embedding(target),
            memory,
            tgt_mask=~causal_mask(target.shape[1]),
            memory_key_padding_mask=source == PAD_ID,
        )
        return self.output(hidden)


def random_batches(corpus: Corpus) -> Iterator[tuple[Tensor, Tensor]]:
    sources, targets = corpus.training_ids
    while True:
        for rows in torch.randperm(len(sources)).split(BATCH_ROWS):
            yield trim(sources[rows]), trim(targets[rows])


def textbook_error_rate(corpus: Corpus, size: Size, seconds: float) -> float:
    """Train with the 2017 recipe for a time: Adam, warm-up, then inverse square root decay."""
    torch.manual_seed(0)
    model = Textbook(corpus, size)
    adam = torch.optim.Adam(model.parameters(), PEAK_RATE, betas=(0.9, 0.98), eps=1e-9)
    warmup = min(MOST_WARMUP_STEPS, 1.5 * seconds)  # or a short race would be all warm-up
    schedule = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min((step + 1) / warmup, math.sqrt(warmup / (step + 1)))
    )
    deadline = time.perf_counter() + seconds
    for source, target in random_batches(corpus):
        adam.zero_grad()
        logits = model.decode(shift_right(target, START_ID), model.encode(source), source)
        F.cross_entropy(
            logits.flatten(0, 1), target.flatten(), ignore_index=PAD_ID, label_smoothing=0.1
        ).backward()
        adam.step()
        schedule.step()
        if time.perf_counter() > deadline:
            break
    result = evaluate(model, corpus, corpus.validation)
    print(
        f"textbook, {describe(model)}: {schedule.last_epoch:,} steps in {seconds:.0f} s, {result}"
    )
    return result.word_error_rate


def timed_run(corpus: Corpus, preset: Preset) -> tuple[nn.Module, float]:
    started = time.perf_counter()
    model = new_model(corpus, preset.size)
    train(model, corpus, preset.recipe, device=CPU, progress=False)
    return model, time.perf_counter() - started


def race(corpus: Corpus, seconds: float, first_steps: int) -> None:
    """Both sides have the same shape, decode greedily, and are scored on the validation split."""
    preset = PRESETS["quick"]
    backwards = preset.prepare(corpus)
    _ = corpus.training_ids, backwards.training_ids  # made now, before either clock starts
    goal = textbook_error_rate(corpus, preset.size, seconds)
    # The schedule needs its length in advance, so each attempt is a whole run from nothing.
    steps, taken = first_steps, 0.0
    while taken < seconds:
        model, taken = timed_run(backwards, preset.with_steps(steps))
        result = evaluate(model, backwards, backwards.validation)
        print(f"recipe, {describe(model)}: {steps:,} steps in {taken:.1f} s, {result}")
        if result.word_error_rate <= goal:
            print(f"The recipe matched the textbook in 1/{seconds / taken:.1f} of its time.")
            return
        steps = round(steps * 1.35)
    print("The recipe did not match the textbook in the same time.")


def report_preset(name: str, corpus: Corpus, steps: int | None) -> None:
    preset = PRESETS[name].on(CPU).with_steps(steps)
    corpus = preset.prepare(corpus)
    _ = corpus.training_ids  # made before the clock starts
    model, taken = timed_run(corpus, preset)
    print(f"{name} preset, {describe(model)}: {preset.recipe.steps:,} steps in {taken:.1f} s")
    if steps is None:
        print(f"  validation split, greedy: {evaluate(model, corpus, corpus.validation)}")
        print(f"  test split, greedy: {evaluate(model, corpus, corpus.test)}")
        print(f"  test split, four beams: {evaluate(model, corpus, corpus.test, beam_decode)}")


def describe(model: nn.Module) -> str:
    return f"{sum(p.numel() for p in model.parameters()):,} parameters"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=80, help="the textbook's; 0 for no race")
    parser.add_argument("--first-steps", type=int, default=100, help="the recipe's first attempt")
    parser.add_argument("--presets", nargs="*", choices=list(PRESETS), default=["standard"])
    parser.add_argument("--steps", type=int, help="time this many of a preset's, and score nothing")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    print(f"torch {torch.__version__}, {options.threads} threads, bf16: {has_native_bfloat16(CPU)}")
    corpus = load_pronunciations()
    print(corpus)
    if options.seconds:
        race(corpus, options.seconds, options.first_steps)
    for name in options.presets:
        report_preset(name, corpus, options.steps)


if __name__ == "__main__":
    main()
