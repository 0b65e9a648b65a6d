"""The course's GPT recipe beside the one that nanoGPT publishes for a CPU.

python -m benchmarks.language FILE                      the race (about two minutes)
python -m benchmarks.language FILE --preset standard    one preset's loss and time, and no race

Both sides train on the first nine tenths, in float32, and are scored on the last tenth in nats per
character. Our clock includes learning the tokenizer and encoding the text.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import gpt
from course_lib.data.python_texts import library_source
from course_lib.gpt.text import split_text
from course_lib.tokens import to_bytes

Clock = Callable[[], float]
LAYERS, HEADS, WIDTH, WINDOW, BATCH = 4, 4, 128, 64, 12
STEPS, WARMUP_STEPS, PEAK_RATE, LAST_RATE = 2000, 100, 1e-3, 1e-4
FIRST_STEPS, GROWTH = 100, 1.25


class BaselineBlock(nn.Module):
    """GPT-2's block without biases, on torch's own fused attention."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, bias=False), nn.LayerNorm(WIDTH, bias=False)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heads = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(heads.transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class Baseline(nn.Module):
    """Learned positions, a tied output, and GPT-2's first weights."""

    def __init__(self, vocab: int) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, WIDTH), nn.Embedding(WINDOW, WIDTH)
        self.blocks = nn.Sequential(*(BaselineBlock() for _ in range(LAYERS)))
        self.norm = nn.LayerNorm(WIDTH, bias=False)
        for name, weight in self.named_parameters():
            if weight.ndim == 2:
                adds_to_stream = name.endswith(("out.weight", "down.weight"))
                nn.init.normal_(weight, std=0.02 / math.sqrt(2 * LAYERS if adds_to_stream else 1))

    def forward(self, ids: Tensor) -> Tensor:
        x = self.blocks(self.tokens(ids) + self.positions.weight)
        return F.linear(self.norm(x), self.tokens.weight)

    def loss(self, windows: Tensor) -> Tensor:
        return F.cross_entropy(self(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())


def baseline_rate(step: int, steps: int) -> float:
    if step < WARMUP_STEPS:
        return PEAK_RATE * (step + 1) / WARMUP_STEPS
    progress = (step - WARMUP_STEPS) / (steps - WARMUP_STEPS)
    return LAST_RATE + (PEAK_RATE - LAST_RATE) * (1 + math.cos(math.pi * progress)) / 2


def run_baseline(source: str, steps: int, seed: int, clock: Clock) -> tuple[float, float]:
    """nanoGPT's recipe, on characters: its validation loss, and the seconds of training alone."""
    numbers = {character: n for n, character in enumerate(sorted(set(source)))}
    train, validation = (torch.tensor([numbers[c] for c in part]) for part in split_text(source))
    torch.manual_seed(seed)
    model = Baseline(len(numbers))
    groups = [
        {"params": [p for p in model.parameters() if p.ndim == ndim], "weight_decay": decay}
        for ndim, decay in ((2, 0.1), (1, 0.0))
    ]
    optimizer = torch.optim.AdamW(groups, PEAK_RATE, betas=(0.9, 0.99))
    every_window = train.unfold(0, WINDOW + 1, 1)
    started = clock()
    for step in range(steps):
        for group in optimizer.param_groups:
            group["lr"] = baseline_rate(step, steps)
        optimizer.zero_grad()
        model.loss(every_window[torch.randint(len(every_window), (BATCH,))]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    seconds = clock() - started
    windows = validation.unfold(0, WINDOW + 1, WINDOW)
    with torch.no_grad():
        total = sum(model.loss(some).item() * len(some) for some in windows.split(32))
    return total / len(windows), seconds


def run_ours(source: str, preset: gpt.Preset, clock: Clock) -> tuple[gpt.Run, float]:
    """A finished run, and its seconds from the raw text on."""
    started = clock()
    run = gpt.Run(gpt.prepare(source, preset.merges), preset.size, preset.recipe, device="cpu")
    run.train(looks=0)
    return run, clock() - started


def loss_per_character(run: gpt.Run, source: str, characters: int | None = None) -> float:
    """On the whole last tenth, in windows that hold on average at most `characters`."""
    held_out, ids = split_text(source)[1], run.text.validation
    length = run.gpt.size.context
    if characters:
        length = max(1, min(length, characters * len(ids) // len(held_out)))
    score = gpt.score(run.gpt, ids, most_tokens=len(ids), length=length)
    return score.nats_per_byte * len(to_bytes(held_out)) / len(held_out)


def race(source: str, baseline_steps: int, seed: int, clock: Clock) -> float:
    """The baseline's time over ours, at its loss or lower. Zero if we never get there."""
    goal, allowed = run_baseline(source, baseline_steps, seed, clock)
    print(f"nanoGPT's recipe: {baseline_steps:,} steps in {allowed:.1f} s, loss {goal:.3f}")
    # The schedule needs its length in advance, so each attempt is a whole run from nothing.
    quick, steps, seconds = gpt.PRESETS["quick"], FIRST_STEPS, 0.0
    while seconds < allowed:
        preset = replace(quick, recipe=replace(quick.recipe, steps=steps, seed=seed))
        run, seconds = run_ours(source, preset, clock)
        loss = loss_per_character(run, source, WINDOW)  # it sees no more text than the baseline
        print(f"our recipe: {steps:,} steps in {seconds:.1f} s, loss {loss:.3f}", flush=True)
        if loss <= goal:
            return allowed / seconds
        steps = round(steps * GROWTH)
    print("Our recipe did not reach that loss in the same time.")
    return 0.0


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("file", nargs="?", help="UTF-8 text (default: Python's library source)")
    parser.add_argument("--preset", choices=list(gpt.PRESETS), help="time this in place of a race")
    parser.add_argument("--baseline-steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--processor-time", action="store_true", help="for a busy machine")
    options = parser.parse_args(arguments)
    torch.set_num_threads(options.threads)
    clock = time.process_time if options.processor_time else time.perf_counter
    torch.optim.SGD([torch.zeros(1)])  # the first optimiser loads more of torch: not on a clock
    try:
        source = library_source() if options.file is None else gpt.read_text(options.file)
        print(f"torch {torch.__version__}, {options.threads} threads, {len(source):,} characters")
        if options.preset:
            preset = gpt.PRESETS[options.preset]
            preset = replace(preset, recipe=replace(preset.recipe, seed=options.seed))
            run, seconds = run_ours(source, preset, clock)
            print(f"{options.preset}: {run}, in {seconds:.0f} s")
            print(f"loss {loss_per_character(run, source):.3f}")
        else:
            print(f"{race(source, options.baseline_steps, options.seed, clock):.1f}x")
    except gpt.GPTError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
