"""Lesson 14's experiments on SmolLM2."""

import csv
import itertools
import random
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from course_lib.data.dates import INSTRUCTION, date_pairs, random_dates
from course_lib.errors import Stopped
from course_lib.experiments.real_weights import PASSAGE, pieces_of
from course_lib.experiments.scale import scratch_folder, sized
from course_lib.tuning import Adapter, Chat, ChatModel, Run, pair
from course_lib.tuning.preferences import Preference, dpo_step, paired_log_probs
from course_lib.typed import well_formed

WIDTH = 72


def dates(seed: int = 0) -> tuple[list[Chat], list[Chat]]:
    """240 chats to train on, and 24 about other days."""
    chats = [pair(*each) for each in date_pairs(264, seed)]
    return chats[24:], chats[: sized(24, 1)]


def _print_turn(speaker: str, text: str) -> None:
    line = " ".join(well_formed(text).split()) or "(nothing)"
    print(textwrap.fill(line, WIDTH, initial_indent=f"{speaker:8}", subsequent_indent=" " * 8))


def score(base: ChatModel, chats: Sequence[Chat], max_new_tokens: int = 16) -> None:
    """Print the first few replies, and how many of all are the right answer or contain it."""
    replies = base.replies(chats, sized(max_new_tokens, 1))
    for chat, reply in zip(chats[:3], replies, strict=False):
        _print_turn("user", chat[-2][1])
        _print_turn("model", reply)
    answers = list(zip((chat[-1][1] for chat in chats), replies, strict=True))
    exact, within = sum(a == b for a, b in answers), sum(a in b for a, b in answers)
    print(f"\nExactly right: {exact} of {len(chats)}. With the answer anywhere: {within}.")


def before_and_after(
    adapter: Adapter, questions: str | Sequence[str], max_new_tokens: int = 20
) -> None:
    """Print each question, with the replies of the base model and the tuned one."""
    asked = ([questions] if isinstance(questions, str) else list(questions))[: sized(None, 1)]
    before = adapter.base.replies(asked, sized(max_new_tokens, 1))
    with adapter.applied():
        after = adapter.base.replies(asked, sized(max_new_tokens, 1))
    for turns in zip(asked, before, after, strict=True):
        for speaker, text in zip(("user", "before", "after"), turns, strict=True):
            _print_turn(speaker, text)
        print()


@torch.no_grad()
def passage_loss(base: ChatModel) -> float:
    """The mean loss on lesson 10's paragraph, as plain text."""
    ids = torch.tensor([base.tokenizer.encode(PASSAGE).ids[: sized(None, 4)]], device=base.device)
    return torch.nn.functional.cross_entropy(base.model(ids)[0, :-1], ids[0, 1:]).item()


@dataclass
class Watch:
    """Called after each step. At some, it notes the probability of each right answer's tokens."""

    run: Run = field(repr=False)
    chats: Sequence[Chat] = field(repr=False)
    probabilities: dict[int, list[Tensor]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self()

    @torch.no_grad()
    def __call__(self) -> None:
        step, adapter = len(self.run.losses), self.run.adapter
        if step in (0, 1, 2, 3, 5, self.run.recipe.steps) or step % 10 == 0:
            with adapter.applied():
                log_probs = adapter.base.log_probs(self.chats)
            self.probabilities[step] = [each.exp().cpu() for each in log_probs]

    def answers(self) -> list[list[str]]:
        """The text of each graded token of each chat."""
        base = self.run.adapter.base
        graded = [list(itertools.compress(*base.tokens(chat))) for chat in self.chats]
        return [pieces_of(base.tokenizer, torch.tensor(ids, device="cpu")) for ids in graded]


@torch.no_grad()
def merging_gaps(adapter: Adapter, merge_lora: Callable[..., Any], chat: Chat) -> None:
    """Print how far the merged model's logits are from the tuned and the base model's."""
    base = adapter.base
    ids = torch.tensor([base.tokens(chat).ids[: sized(None, 4)]], device=base.device)
    with adapter.merged(merge_lora):
        merged, size = base.model(ids), sum(map(torch.numel, base.model.parameters()))
    print(f"The merged model has {size:,} parameters. Its logits differ")
    print(f"  from the LoRA model's by at most {(merged - adapter.logits(ids)).abs().max():.4f},")
    print(f"  from the base model's by up to {(merged - base.model(ids)).abs().max():.1f}.")


def day_first_pairs(seed: int = 0) -> list[Preference]:
    """Dates such as 03/04/2021, with the day-first reading chosen over the month-first one."""
    days = [day for day in random_dates(300, seed) if day.day <= 12 and day.day != day.month]
    asked = [(f"{INSTRUCTION}{day:%d/%m/%Y}", day) for day in days]
    return [(pair(q, f"{day:%Y-%m-%d}"), pair(q, f"{day:%Y-%d-%m}")) for q, day in asked]


def prefer_day_first(
    reference: Adapter, dpo_loss: Callable[..., Tensor], seed: int = 0
) -> tuple[Adapter, dict[int, Tensor]]:
    """A copy of the adapter after DPO, and at some steps the unseen answers' log-probabilities.

    Each of those is (pairs, 2), with the chosen answer first.
    """
    pairs, adapter, history = day_first_pairs(seed), reference.copy(), {}
    optimizer = torch.optim.AdamW(adapter.parameters(), 5e-4, weight_decay=0)
    steps, batch, unseen = sized(8, 1), sized(3, 1), pairs[-sized(6, 1) :]
    try:
        for step in range(steps + 1):
            if step % 2 == 0:
                with torch.no_grad():
                    history[step] = paired_log_probs(adapter, unseen)[0].sum(dim=-1).cpu()
            if step < steps:
                dpo_step(
                    adapter, reference, optimizer, pairs[batch * step :][:batch], 0.5, dpo_loss
                )
    except KeyboardInterrupt:
        raise Stopped(
            f"Stopped after step {step} of {steps}. Run the cell again to start afresh."
        ) from None
    return adapter, history


def sample_file() -> Path:
    """A two-column file of made-up names, and the way that a catalogue would list them."""
    given = ("Amara", "Bruno", "Chloe", "Dmitri", "Elif", "Farid", "Greta", "Hugo", "Ines", "Kenji")
    family = ("Novak", "Okafor", "Silva", "Meyer", "Tanaka", "Rossi", "Khan", "Dubois", "Larsen")
    names = random.Random(0).sample(list(itertools.product(given, family)), sized(80, 2))
    path = scratch_folder() / "names.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(f"{first} {last}", f"{last}, {first[0]}.") for first, last in names]
        csv.writer(file).writerows([("prompt", "response"), *rows])
    return path


def report(adapter: Adapter, held_out: Sequence[Chat]) -> None:
    """Print the held-out loss before and after tuning, and the tuned model's replies."""
    base = adapter.base
    chats = [chat for chat in held_out if base.fits(chat)]
    if not chats:
        print("The held-out examples are all too long to score.")
        return
    before = base.loss(chats)
    with adapter.applied():
        print(f"Held-out loss: {before:.2f} before, and {base.loss(chats):.2f} after.\n")
        longest = max(sum(base.tokens(chat).graded) for chat in chats)
        score(base, chats, longest + 4)
