"""The course's published models beside transformers' generate: python -m benchmarks.decoding

Both sides start from the same text or sound file, use float32 weights and a key-value cache, and
must write the same. Each side of each model has a new process, so a first call is truly the first.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from importlib.metadata import version
from multiprocessing import get_context
from typing import Any

import torch

from benchmarks.decoding_sides import Ours, Theirs
from course_lib.decoding import Beams, Sampling
from course_lib.pretrained import DISTILGPT2, SMOLLM2, WHISPER, load_tokenizer
from course_lib.pretrained.audio import CLIP

TEXT = (
    "The ferry left the island at seven, as it did on every day when the wind allowed it. "
    "On board were a teacher, two crates of eggs and a piano that nobody had ordered. "
    "By the time the harbour came into view, the captain had made up her mind to ask about it. "
)
NEW_TOKENS = 32

Clock = Callable[[], float]


@dataclass(frozen=True)
class Case:
    """A method that both sides have, and what to call it with."""

    label: str
    method: str
    arguments: tuple[Any, ...]
    runs: int = 3
    own_parts: bool = False


def batch(name: str, rows: int, length: int, runs: int, beams: int = 1) -> Case:
    """Different stretches of the text. Within a batch they differ in length, as real ones do."""
    ids = load_tokenizer(name).encode(TEXT * 8).ids
    prompts = [ids[3 * row : 3 * row + length - row % 4] for row in range(rows)]
    label = f"`generate`, {rows} x {length} tokens" + f", {beams} beams" * (beams > 1)
    return Case(label, "generate", (prompts, NEW_TOKENS, Beams(beams) if beams > 1 else None), runs)


def cases(name: str) -> list[Case]:
    """A lesson's own call, first and again, and then the model's other uses."""
    if name == DISTILGPT2:
        text, sampling = "She poured herself a cup of", Sampling(0.8, top_p=0.9, seed=0)
        usual = Case("`continue_text`, top-p", "continue_text", (text, 28, sampling))
        sizes = [(1, 16, 3), (1, 256, 3), (1, 16, 1, 4), (16, 16, 1), (16, 256, 1)]
    elif name == SMOLLM2:
        usual = Case("`reply`", "reply", ("In one sentence, why is the sky blue?", 60))
        sizes = [(1, 256, 1), (16, 16, 1)]
    else:
        usual, sizes = Case("`transcribe`", "transcribe", (CLIP,), runs=5), []
    return [
        Case("`load`", "load", (), runs=1),
        replace(usual, label=f"{usual.label}, first call", runs=1),
        usual,
        replace(usual, label=f"{usual.label}, a learner's parts", own_parts=True),
        *(batch(name, *size) for size in sizes),
    ]


_side: Any = None  # each worker process holds one


def _start(side: Callable[[str], Any], name: str) -> None:
    global _side
    _side = side(name)


def _run(case: Case, clock: Clock) -> tuple[float, Any]:
    _side.use_own_parts(case.own_parts)
    start = clock()
    written = getattr(_side, case.method)(*case.arguments)
    return clock() - start, written


def race(name: str, chosen: list[Case], clock: Clock) -> None:
    """Print a row for each case: the median seconds of the two sides, which take turns."""
    spawn = get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as theirs, ProcessPoolExecutor(1, spawn) as ours:
        for started in [theirs.submit(_start, Theirs, name), ours.submit(_start, Ours, name)]:
            started.result()
        for case in chosen:
            turns = [theirs, ours] * case.runs
            results = [side.submit(_run, case, clock).result() for side in turns]
            seconds, written = zip(*results, strict=True)
            if any(each != written[0] for each in written):
                raise SystemExit(f"{name}, {case.label}: the two sides differ.\n{written[:2]}")
            their_time, our_time = (statistics.median(seconds[side::2]) for side in (0, 1))
            print(
                f"| {name.split('/')[-1]} | {case.label} | {their_time:.2f} s | {our_time:.2f} s "
                f"| {their_time / our_time:.1f}x |",
                flush=True,
            )


def main() -> None:
    models = {"distilgpt2": DISTILGPT2, "smollm2": SMOLLM2, "whisper": WHISPER}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=models, default=list(models))
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    print(
        f"torch {torch.__version__} with {torch.backends.cpu.get_cpu_capability()} and "
        f"{torch.get_num_threads()} threads, transformers {version('transformers')}. "
        f"`generate` writes {NEW_TOKENS} tokens a prompt.\n"
    )
    print("| Model | Call | `transformers` | Ours | Ratio |\n|---|---|--:|--:|--:|")
    clock = time.process_time if options.cpu_time else time.perf_counter
    for name in (models[short] for short in options.models):
        race(name, cases(name), clock)
    print("\nBoth sides wrote the same in every run.")


if __name__ == "__main__":
    main()
