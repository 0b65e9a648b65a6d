"""LoRA on the course's blocks beside peft's: python -m benchmarks.tuning

Both train the same adapter of SmolLM2 in float32 on the same batches, with AdamW and clipping,
and must reach the same losses. Then lesson 14's run is timed and scored on unseen dates.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import peft
import torch
import transformers

from course_lib import pretrained, tuning
from course_lib.data.dates import date_pairs
from course_lib.experiments.real_weights import PASSAGE
from course_lib.tuning.packing import Tokens
from course_lib.tuning.run import MAX_NORM

Clock = Callable[[], float]
UNSEEN = 100


def their_step(model: Any, optimizer: torch.optim.Optimizer, batch: Sequence[Tokens]) -> float:
    """The usual way: pad on the right, and label all but the answers with -100."""
    ids = torch.zeros(len(batch), max(len(each.ids) for each in batch), dtype=torch.long)
    real, labels = torch.zeros_like(ids), torch.full_like(ids, -100)
    for row, each in enumerate(batch):
        own, length = torch.tensor(each.ids), len(each.ids)
        ids[row, :length], real[row, :length] = own, 1
        labels[row, :length] = own.where(torch.tensor(each.graded), -100)
    optimizer.zero_grad()
    loss = model(input_ids=ids, attention_mask=real, labels=labels, use_cache=False).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], MAX_NORM)
    optimizer.step()
    return loss.item()


def race(base: tuning.ChatModel, chats: list[tuning.Chat], steps: int, clock: Clock) -> list[float]:
    """The median seconds of a step, theirs and ours, after one to warm up."""
    run = tuning.Run(tuning.new_adapter(base), chats)
    with tempfile.TemporaryDirectory() as folder:
        tuning.save(run.adapter, folder)
        model = transformers.LlamaForCausalLM.from_pretrained(pretrained.SMOLLM2, dtype="float32")
        theirs = peft.PeftModel.from_pretrained(model, folder, is_trainable=True).train()
    trained = [each for each in theirs.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(
        trained, run.recipe.rate, betas=(0.9, 0.95), weight_decay=0, foreach=True
    )
    seconds = []
    for step in range(1 + steps):
        start = clock()
        their_loss = their_step(theirs, optimizer, run.batch(step))
        middle = clock()
        our_loss = run.step()
        seconds.append((middle - start, clock() - middle))
        if abs(our_loss - their_loss) > 0.01 * their_loss:
            raise SystemExit(f"The losses differ at step {step}: {our_loss} and {their_loss}.")
    return [statistics.median(side) for side in zip(*seconds[1:], strict=True)]


def long_answers() -> list[tuning.Chat]:
    """Eight chats with next to nothing in common, of which most tokens are graded."""
    words = PASSAGE.split()
    return [
        (("system", words[i]), *tuning.pair("Go on.", " ".join(words[i + 1 : 22 + 4 * i])))
        for i in range(8)
    ]


def learn(base: tuning.ChatModel, chats: list[tuning.Chat], seed: int, clock: Clock) -> None:
    unseen, seen = chats[:UNSEEN], chats[UNSEEN:]

    def score() -> str:
        replies = base.replies(unseen, 12)
        right = sum(reply == chat[-1][1] for reply, chat in zip(replies, unseen, strict=True))
        return f"{right / UNSEEN:.0%}"

    before, start = score(), clock()
    run = tuning.Run(tuning.new_adapter(base, seed=seed), seen, tuning.Recipe(seed=seed))
    for _ in range(run.recipe.steps):
        run.step()
    seconds = clock() - start
    with run.adapter.applied():
        print(
            f"{UNSEEN} unseen dates: {before} right before, and {score()} "
            f"after {run.recipe.steps} steps in {seconds:.0f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    parser.add_argument("--steps", type=int, default=3, help="timed steps of each side")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["steps", "learning"])
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    clock = time.process_time if options.cpu_time else time.perf_counter
    model = pretrained.load(pretrained.SMOLLM2).cpu()
    base = tuning.ChatModel(model, pretrained.load_tokenizer(pretrained.SMOLLM2))
    dates = [tuning.pair(*each) for each in date_pairs(UNSEEN + 240, options.seed)]
    print(
        f"torch {torch.__version__}, transformers {transformers.__version__}, "
        f"peft {peft.__version__}, {torch.get_num_threads()} threads"
    )
    if options.only != "steps":
        learn(base, dates, options.seed, clock)
    if options.only != "learning":
        print(f"{'a step on 8 chats':28}{'peft':>9}{'ours':>9}{'ratio':>8}")
        for name, chats in [("long answers, none shared", long_answers()), ("dates", dates)]:
            theirs, ours = race(base, chats, options.steps, clock)
            print(f"{name:28}{theirs:7.2f} s{ours:7.2f} s{theirs / ours:7.2f}x")


if __name__ == "__main__":
    main()
