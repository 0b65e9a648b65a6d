"""`orthogonalize`: Muon's step."""

from typing import Any

from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.training import orthogonalize


def _matrices(trial: Trial, *leading: int) -> Tensor:
    return trial.normal(*leading, *trial.sizes(2, low=3), scale=3).detach()


def _one_matrix(answer: Any, trial: Trial) -> None:
    matrix = _matrices(trial)
    for steps in (0, 1, 5):
        trial.record(f"result with steps={steps}", trial.call(answer, matrix, steps), "row column")


def _many_matrices(answer: Any, trial: Trial) -> None:
    matrices = _matrices(trial, 2)
    matrices[1] *= 0.01
    trial.record("result for a stack", trial.call(answer, matrices, 2), "matrix row column")
    trial.record("result for four axes", trial.call(answer, _matrices(trial, 2, 2).mT, 2))


def _as_in_training(answer: Any, trial: Trial) -> None:
    matrix = _matrices(trial)
    trial.record("result for a zero matrix", trial.call(answer, 0 * matrix, 2), "row column")
    trial.record("result for a faint matrix", trial.call(answer, 1e-4 * matrix, 0), "row column")
    trial.record("result in bfloat16", trial.call(answer, matrix.bfloat16(), 1), tolerance=0.2)


_NORM = "torch.linalg.matrix_norm(matrices, keepdim=True)"

EXERCISE = CodeExercise(
    reference=orthogonalize,
    title="Muon's step",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("one matrix", 1, _one_matrix),
        Criterion("stacks", 0.5, _many_matrices),
        Criterion("zero, faint and bfloat16", 0.5, _as_in_training),
    ),
    off_limits=OffLimits("a singular value decomposition", ("svd", "linalg_svd")),
    local_names="size x _ gram",
    mistakes=(
        Mistake(
            "not_normalised",
            "You do not divide by the norm first, so the steps blow up.",
            "The polynomial behaves only for singular values up to about 1.",
            {" / (size + 1e-7)": ""},
        ),
        Mistake(
            "one_norm_for_all",
            "You divide the whole stack by one norm.",
            "Each matrix needs its own, over the last two axes.",
            {_NORM: "matrices.norm()"},
        ),
        Mistake(
            "norm_of_rows",
            "You divide each row by its own norm.",
            "One number covers a whole matrix: reduce over the last two axes.",
            {_NORM: "matrices.norm(dim=-1, keepdim=True)"},
        ),
        Mistake(
            "norm_without_root",
            "You divide by the sum of the squares.",
            "One step is left to turn that into a norm.",
            {_NORM: f"{_NORM} ** 2"},
        ),
        Mistake(
            "elementwise_square",
            "You square the entries of A.",
            "A² is a matrix product.",
            {"gram @ gram": "gram * gram"},
        ),
        Mistake(
            "entry_by_entry",
            "You apply the polynomial to each entry of the matrix.",
            "It belongs to the singular values. Which matrix product cubes those?",
            {"(-4.7750 * gram + 2.0315 * (gram @ gram)) @ x": "-4.7750 * x**3 + 2.0315 * x**5"},
        ),
        Mistake(
            "gram_not_updated",
            "You work out A once, from the first X.",
            "Each step needs the A of its own X.",
            {"gram = x @ x.transpose(-2, -1)": "gram = gram if _ else x @ x.transpose(-2, -1)"},
        ),
        Mistake(
            "zero_matrix_is_nan",
            "A matrix of zeros comes out as NaN.",
            "Its norm is zero. What keeps the division safe?",
            {" + 1e-7": ""},
        ),
    ),
    hints=Hints(
        idea="Multiplying by A multiplies each singular value by its square. How often must "
        "you do that to get from s to the fifth power of s?",
        formula=r"$X \leftarrow aX + (bA + cA^2)X$, where $a$, $b$ and $c$ are the three "
        r"coefficients of $f$, with their signs. Each step makes $A = XX^\top$ from its own $X$.",
        outline="Find each matrix's norm, keeping both axes, and divide. In each step, multiply X "
        "by its transpose, and then combine the three terms.",
    ),
    help={
        "Show me the formula": r"With $A = XX^\top$, one step is "
        r"$X \leftarrow 3.4445X - 4.7750AX + 2.0315A^2X$, where $A^2$ is a matrix product.",
        "How do I get a norm for each matrix?": "`sum` takes several axes at once, as a tuple.",
        "One matrix works, but a stack does not": "`.T` reverses all the axes. Swap the last two.",
        "I get an error about dtypes": "Training passes bfloat16 where it can. A tensor that you "
        "make yourself needs the input's `dtype`; the formula needs no such tensor.",
    },
)
