"""One row of attention as a paper problem, with or without a mask."""

import math
import random
from collections.abc import Sequence

import numpy as np

from autograder.exercises.shared.working import added, dot, each, row_times, shown
from autograder.spec.paper import Problem, Slip, Step

Vector = Sequence[int]


def _shown(vector: Vector) -> str:
    return f"({', '.join(map(str, vector))})"


def attention_row(
    query: Vector, keys: Sequence[Vector], values: Sequence[Vector], position: int | None = None
) -> Problem:
    """With a `position`, counted from 0, the query stands there and may not see later keys."""
    q, k, v, width = np.array(query), np.array(keys), np.array(values), len(query)
    rows = [f"| {j} | {_shown(keys[j])} | {_shown(values[j])} |" for j in range(len(keys))]
    where = "" if position is None else f", at position {position}, under a causal mask"
    table = "\n".join(["| position | key | value |", "|---|---|---|", *rows])
    scores = Step(
        "scores",
        "the query's dot product with each key",
        lambda _: k @ q,
        working="\n".join(dot(q, key) for key in k),
    )
    by_value_width = Slip(
        "root_of_value_width",
        f"You divided by the root of {v.shape[1]}, which here is the width of the values.",
        "How many numbers does one of these keys hold?",
        lambda lines: lines["scores"] / math.sqrt(v.shape[1]),
    )
    scaled = Step(
        "scaled",
        "the scores after scaling",
        lambda lines: lines["scores"] / math.sqrt(width),
        (
            Slip(
                "no_scaling",
                "You copied the scores without scaling them.",
                "Scores grow with the key width. What undoes that?",
                lambda lines: lines["scores"],
            ),
            Slip(
                "divided_by_width",
                "You divided by the key width itself.",
                "The variance grows with the width. How fast does the standard deviation grow?",
                lambda lines: lines["scores"] / width,
            ),
            Slip(
                "root_of_key_count",
                "You divided by the root of the number of keys.",
                "The key width is how many numbers one key holds.",
                lambda lines: lines["scores"] / math.sqrt(len(keys)),
            ),
            *([] if v.shape[1] in (width, len(keys)) else [by_value_width]),
        ),
        working=lambda lines: each(f"{{}} / √{width}", lines["scores"]),
    )
    masking = [] if position is None else [_masking(position, len(keys))]
    steps = (scores, scaled, *masking, *_averaging("masked" if masking else "scaled", k, v))
    return Problem(f"The query is {_shown(query)}{where}.\n\n{table}", steps)


def _masking(position: int, count: int) -> Step:
    keys = np.arange(count)
    return Step(
        "masked",
        "after masking (minus infinity is -math.inf)",
        lambda lines: np.where(keys <= position, lines["scaled"], -np.inf),
        (
            Slip(
                "blocked_scores_zero",
                "You set the blocked scores to zero.",
                "The exponential of zero is one. Which score has an exponential of zero?",
                lambda lines: np.where(keys <= position, lines["scaled"], 0.0),
            ),
            Slip(
                "blocked_scores_infinite",
                "You set the blocked scores to plus infinity.",
                "That would give them all the weight. Which score has an exponential of zero?",
                lambda lines: np.where(keys <= position, lines["scaled"], np.inf),
            ),
            Slip(
                "own_position_blocked",
                "You blocked the query's own position.",
                "A token may read itself. Only what comes after it is hidden.",
                lambda lines: np.where(keys < position, lines["scaled"], -np.inf),
            ),
            Slip(
                "past_blocked",
                "You blocked the past and left the future.",
                "Which tokens exist at the moment when this one is written?",
                lambda lines: np.where(keys >= position, lines["scaled"], -np.inf),
            ),
        ),
        working=f"Positions 0 to {position} keep their scores, and later ones get −∞.",
    )


def _averaging(above: str, k: np.ndarray, v: np.ndarray) -> tuple[Step, ...]:
    exponentials = Step(
        "exponentials",
        f"e to the power of each {above} score",
        lambda lines: np.exp(lines[above]),
        (
            Slip(
                "exponentials_of_raw_scores",
                "You took the exponentials of the raw scores.",
                "Each line starts from the one just above it.",
                lambda lines: np.exp(lines["scores"]),
            ),
            Slip(
                "wrong_base",
                "You raised 10 to each power.",
                "The base is e, about 2.718.",
                lambda lines: 10.0 ** lines[above],
            ),
        ),
        working=lambda lines: each("e^{}", lines[above]),
    )
    weights = Step(
        "weights",
        "the attention weights",
        lambda lines: lines["exponentials"] / lines["exponentials"].sum(),
        (
            Slip(
                "divided_by_count",
                "You divided by the number of keys.",
                "What must the weights add up to?",
                lambda lines: lines["exponentials"] / len(k),
            ),
            Slip(
                "normalised_scores",
                "You normalised the scores, not their exponentials.",
                "A weight cannot be negative. Which line is sure to be positive?",
                lambda lines: lines["scaled"] / lines["scaled"].sum(),
            ),
        ),
        working=lambda lines: (
            f"The sum is {added(lines['exponentials'])}.\n"
            + each(f"{{}} / {shown(lines['exponentials'].sum())}", lines["exponentials"])
        ),
    )
    output = Step(
        "output",
        "the output vector",
        lambda lines: lines["weights"] @ v,
        (
            Slip(
                "plain_average",
                "You averaged the values equally.",
                "Each value counts as much as its weight.",
                lambda _: v.mean(axis=0),
            ),
            Slip(
                "exponentials_as_weights",
                "You weighted the values by the exponentials.",
                "Use the line that sums to one.",
                lambda lines: lines["exponentials"] @ v,
            ),
        ),
        working=lambda lines: row_times(lines["weights"], v),
    )
    return exponentials, weights, output


def random_row(rng: random.Random, masked: bool = False) -> Problem:
    width, count = rng.choice([(2, 3), (4, 3)] if not masked else [(2, 4), (3, 4)])

    def vector(size: int, choices: Vector) -> list[int]:
        return [rng.choice(choices) for _ in range(size)]

    keys = [vector(width, (-1, 0, 1)) for _ in range(count)]
    values = [vector(2, range(-2, 4)) for _ in range(count)]
    position = rng.randrange(1, count - 1) if masked else None
    return attention_row(vector(width, (-1, 1, 2)), keys, values, position)


def own_row(rng: random.Random, masked: bool = False) -> Problem:
    """Of the fixed problems' sizes, with one zero in the query and no two scores alike."""
    width, count = (3, 4) if masked else (4, 3)
    while True:
        query = rng.sample([0, *rng.choices((-2, -1, 1, 2), k=width - 1)], width)
        keys = [rng.choices((-1, 0, 1, 2), k=width) for _ in range(count)]
        scores = np.array(keys) @ query
        if len(set(scores)) == count and abs(scores).max() <= 5:
            columns = [rng.sample((-4, -3, -2, -1, 1, 2, 3, 4, 5), count) for _ in range(2)]
            return attention_row(
                query, keys, list(zip(*columns, strict=True)), 2 if masked else None
            )
