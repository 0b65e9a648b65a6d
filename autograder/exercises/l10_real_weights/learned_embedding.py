"""Learned positions."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.learned_positions import LearnedEmbedding


def _embedded(answer: Any, trial: Trial) -> tuple[Any, Tensor]:
    batch, seq, d_model, max_length, vocab = sorted(trial.sizes(5, low=3))
    module = trial.build(answer, vocab, d_model, max_length)
    ids = torch.randperm(batch * seq, generator=trial.generator).reshape(batch, seq) % vocab
    return module, trial.call(module, ids, trial.integers(batch, seq, high=max_length))


def _embedding_values(answer: Any, trial: Trial) -> None:
    module, output = _embedded(answer, trial)
    trial.record("output", output, "batch seq d_model")
    shared = trial.call(module, trial.integers(2, 3, high=3), torch.tensor([[2, 0, 1]]))
    trial.record("output when the batch shares one row of positions", shared, "batch seq d_model")


def _embedding_gradients(answer: Any, trial: Trial) -> None:
    module, output = _embedded(answer, trial)
    trial.gradients(output, module)


_SUM = "self.tokens(ids) + self.positions(positions)"

EXERCISE = CodeExercise(
    reference=LearnedEmbedding,
    title="learned positions",
    difficulty="Easy",
    minutes=5,
    criteria=(
        Criterion("values", 1, _embedding_values),
        Criterion("gradients", 1, _embedding_gradients),
    ),
    mistakes=(
        Mistake(
            "positions_ignored",
            "You number the positions 0, 1, 2, … yourself.",
            "With padding or a cache, a token's column is not its position. Use the argument.",
            {"(positions)": ".weight[: ids.shape[1]]"},
        ),
        Mistake(
            "first_rows_positions",
            "Every row of your batch gets the first row's positions.",
            "Each row may be padded differently, so look up all of `positions`.",
            {"(positions)": "(positions[0])"},
        ),
        Mistake(
            "token_zero_frozen",
            "Token 0 gets no gradient from you.",
            "Leave out `padding_idx`. To GPT-2, token 0 is an exclamation mark.",
            {"(vocab_size, d_model)": "(vocab_size, d_model, padding_idx=0)"},
        ),
        Mistake(
            "tokens_scaled",
            "You scale the token vectors by √d_model.",
            "The 2017 model did. These weights were trained without it.",
            {"self.tokens(ids)": "self.tokens(ids) * self.tokens.embedding_dim**0.5"},
        ),
        Mistake(
            "no_positions",
            "Your output holds only the token vectors.",
            "Without positions the model could not tell one word order from another.",
            {_SUM: "self.tokens(ids)"},
        ),
        Mistake(
            "positions_from_token_table",
            "You look up positions in the token table.",
            "Position 3 and token 3 have nothing in common. Each kind has its own table.",
            {"self.positions(positions)": "self.tokens(positions)"},
        ),
        Mistake(
            "positions_detached",
            "Your position table gets no gradient.",
            "It is learned, so it has to stay in the graph.",
            {_SUM: _SUM + ".detach()"},
        ),
    ),
    hints=Hints(
        "A position is looked up exactly as a token is, in a second table.",
        r"$x_i = E[\text{id}_i] + P[\text{position}_i]$, with no factor, since training can size "
        "both tables. $E$ is `(vocab_size, d_model)`, and $P$ is `(max_length, d_model)`.",
        "`__init__` makes two `nn.Embedding`s, which differ in their number of rows. `forward`"
        " calls each and adds.",
    ),
    help={
        "Show me the formula": r"With a token table $E$ and a position table $P$, "
        r"$x_i = E[\text{id}_i] + P[\text{position}_i]$.",
        "I get `index out of range`": "`nn.Embedding` takes the number of rows first. How many"
        " rows does each table need?",
    },
)
