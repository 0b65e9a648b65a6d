"""Scaled token vectors plus positions."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import TokenEmbedding

_AXES = "batch seq d_model"


def _values(answer: Any, trial: Trial) -> None:
    # With batch equal to seq, positions along the wrong axis give numbers that can be named.
    seq, pairs = trial.sizes(2, low=3)
    vocab = 2 * pairs + 3
    ids = trial.integers(seq, seq, high=vocab)
    trial.record("output", trial.call(trial.build(answer, vocab, 2 * pairs), ids), _AXES)


def _any_length(answer: Any, trial: Trial) -> None:
    batch, seq, pairs, vocab = trial.sizes(4)
    embedding = trial.build(answer, vocab, 2 * pairs, seq + 3)
    ids = trial.integers(batch, seq, high=vocab)
    ids[0, 0] = 0
    output = trial.call(embedding, ids)
    trial.record("output", output, _AXES)
    longest = trial.integers(1, seq + 3, high=vocab)
    trial.record("output at max_length", trial.call(embedding, longest), _AXES)
    trial.gradients(output, None, **{"tokens.weight": embedding.tokens.weight})


def _buffer(answer: Any, trial: Trial) -> None:
    vocab, pairs = trial.sizes(2)
    for name, options in {"the default": (), "a given": (520 + vocab,)}.items():
        embedding = trial.build(answer, vocab, 2 * pairs, *options)
        buffers = dict(embedding.named_buffers())
        is_trained = "positions" in dict(embedding.named_parameters())
        if not options:
            trial.same("Your position table is a parameter.", is_trained, False)
            trial.same("Your module has no buffer named `positions`.", "positions" in buffers, True)
        rows = buffers["positions"].numel() / (2 * pairs) if "positions" in buffers else 0.0
        trial.record(f"number of rows in the buffer for {name} max_length", rows, tolerance=0)


_SCALE = "math.sqrt(d_model)"
_BUFFER = 'self.register_buffer("positions", table)'
_ROWS = "self.positions[: ids.shape[1]]"

EXERCISE = CodeExercise(
    reference=TokenEmbedding,
    title="embedding tokens",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("values", 1, _values),
        Criterion("any length", 0.5, _any_length),
        Criterion("buffer", 0.5, _buffer),
    ),
    local_names="table scaled",
    mistakes=(
        Mistake(
            "embedding_not_scaled",
            "Your token vectors are not scaled.",
            "They should be multiplied by something that grows with the width.",
            {" * self.scale": ""},
        ),
        Mistake(
            "scale_applied_to_the_sum",
            "You scale the positions along with the tokens.",
            "The scale sets how loud a token is beside its position, so only one of them gets it.",
            {_ROWS: f"{_ROWS} * self.scale"},
        ),
        Mistake(
            "embedding_divided",
            "You divide the token vectors by the root of the width.",
            "That is what attention does to its scores. Here the vectors have to grow.",
            {"* self.scale": "/ self.scale"},
        ),
        Mistake(
            "scaled_by_width",
            "You multiply the token vectors by the width itself.",
            "Entries of size 1/√d_model should come out near 1.",
            {_SCALE: "d_model"},
        ),
        Mistake(
            "scaled_by_vocabulary",
            "You scale by the root of the vocabulary's size.",
            "The scale depends on how long one vector is.",
            {_SCALE: "math.sqrt(vocab_size)"},
        ),
        Mistake(
            "positions_not_added",
            "Your output holds no positions.",
            "The same token should get another vector in another place.",
            {f" + {_ROWS}": ""},
        ),
        Mistake(
            "positions_along_the_batch",
            "You add positions along the batch axis, so all of a sequence's tokens get the same.",
            "Tensors here are batch first. Which axis of `ids` counts positions?",
            {_ROWS: "self.positions[: ids.shape[0], None]"},
        ),
        Mistake(
            "table_cut_to_batch_size",
            "You cut the table to the size of the batch.",
            "`len(ids)` counts sequences. You need a row for each position.",
            {"ids.shape[1]": "ids.shape[0]"},
        ),
        Mistake(
            "positions_looked_up_by_id",
            "You look the position table up by token id.",
            "A row belongs to a place in the sequence, whichever token stands there.",
            {_ROWS: "self.positions[ids]"},
        ),
        Mistake(
            "one_position_for_all",
            "You add one row of the table to every token.",
            "An index picks one row. A slice picks the first few.",
            {"[: ids.shape[1]]": "[ids.shape[1]]"},
        ),
        Mistake(
            "table_not_a_buffer",
            "Your position table is not a buffer, so `.to(device)` would leave it behind.",
            "`nn.Module` moves only the tensors that it has been told about.",
            {_BUFFER: "self.positions = table"},
        ),
        Mistake(
            "table_is_a_parameter",
            "Your position table is a parameter, so it is handed to the optimiser.",
            "A tensor that belongs to a module but is never trained is a buffer.",
            {_BUFFER: "self.positions = nn.Parameter(table)"},
        ),
    ),
    hints=Hints(
        idea="Make the table once, as long as will ever be needed. Each call takes the rows that "
        "it needs, and broadcasting adds them to every sequence.",
        formula=r"$x_{b,p} = \sqrt{d_\text{model}}\; E[\text{ids}_{b,p}] + T_p$.",
        outline="In `__init__`, make the embedding and register the table. In `forward`, look the "
        "ids up, scale them, and add the table's first `seq` rows.",
    ),
    help={
        "I get an error that the attribute already exists": "`register_buffer` makes the "
        "attribute itself. Do not assign to it first.",
        "I get an error about a size of 512": "Add only as many rows as the sequence is long.",
    },
)
