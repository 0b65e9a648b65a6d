"""The logit lens."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import CausalLM, Encoder, LearnedEmbedding, logit_lens


def _model(trial: Trial) -> tuple[CausalLM, Tensor]:
    """A model, and streams to read with it."""
    depths, batch, seq, vocab = trial.sizes(4)
    model = trial.fill(CausalLM(LearnedEmbedding(vocab, 8, seq), Encoder(1, 8, 2, 4)))
    return model, trial.normal(depths, batch, seq, 8, scale=2).detach() + 1


def _values(answer: Any, trial: Trial) -> None:
    model, streams = _model(trial)
    trial.record("probabilities", trial.call(answer, model, list(streams)), "depth batch seq vocab")


def _one_depth(answer: Any, trial: Trial) -> None:
    model, streams = _model(trial)
    with torch.no_grad():
        probabilities = trial.call(answer, model, [streams[0]])
    trial.record("probabilities for one depth", probabilities, "depth batch seq vocab")


_NORM = "model.stack.final_norm(stream)"

EXERCISE = CodeExercise(
    reference=logit_lens,
    title="the logit lens",
    difficulty="Easy",
    minutes=7,
    criteria=(Criterion("values", 1.5, _values), Criterion("one depth", 0.5, _one_depth)),
    local_names="normed stream",
    mistakes=(
        Mistake(
            "no_final_norm",
            "You score the stream as it is.",
            "The token table never sees the raw stream. What does a Pre-LN stack end with?",
            {_NORM: "stream"},
        ),
        Mistake(
            "fresh_norm",
            "You normalise without the model's learned gain and bias.",
            "Use the stack's own `final_norm`: the table was trained to read its output.",
            {_NORM: "F.layer_norm(stream, stream.shape[-1:])"},
        ),
        Mistake(
            "blocks_run_again",
            "You send each stream through the whole stack.",
            "The lens skips the blocks that are left. Keep only what comes after them.",
            {_NORM: "model.stack(stream)"},
        ),
        Mistake(
            "logits_returned",
            "You return logits.",
            "Turn them into probabilities over the vocabulary.",
            {".softmax(dim=-1)": ""},
        ),
        Mistake(
            "softmax_over_depths",
            "Your softmax runs over the depths.",
            "At each depth and position, the vocabulary's probabilities should sum to 1.",
            {"dim=-1": "dim=0"},
        ),
        Mistake(
            "joined_along_batch",
            "You join the depths along the batch axis.",
            "`torch.cat` lengthens an axis, and `torch.stack` makes a new one.",
            {"torch.stack": "torch.cat"},
        ),
        Mistake(
            "last_position_only",
            "You read only the last position.",
            "Every position predicts its own next token. Keep them all.",
            {_NORM: f"{_NORM}[:, -1]"},
        ),
    ),
    hints=Hints(
        idea="Follow the last block's output through lesson 5's `Encoder` and lesson 10's "
        "`CausalLM`. Two things happen to it before the softmax.",
        formula=r"$\text{softmax}\big(\text{final\_norm}(x)\,E^\top\big)$, with $E$ the table",
        outline="Stack the streams. Apply `model.stack.final_norm`, then `model.logits`, then a "
        "softmax over the last axis.",
    ),
    help={
        "What is in the model?": "`model.embedding`, `model.stack.layers`, "
        "`model.stack.final_norm`, and the method `model.logits`.",
    },
)
