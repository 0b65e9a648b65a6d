"""`grouped_cache_size`: the size of the cache."""

import random

from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(model: str, blocks: int, d_head: int, heads: int, shared: int, tokens: int) -> Problem:
    return Problem(
        f"{model} has {blocks} blocks of width {heads * d_head}, each with {heads} query heads and"
        f" {shared} key-value heads. It reads up to {tokens:,} tokens. A number takes 4 bytes, and"
        " a megabyte is a million bytes.",
        (
            Step(
                "key_width",
                "how many numbers k_proj makes for one token",
                lambda _: shared * d_head,
                (
                    Slip(
                        "full_width_keys",
                        "Your keys are as wide as the queries.",
                        "A head keeps its width, and there are fewer heads.",
                        lambda _: heads * d_head,
                    ),
                    Slip(
                        "one_key_head",
                        "That is the width of one head.",
                        "How many key heads are there?",
                        lambda _: d_head,
                    ),
                ),
                working=f"{shared} × {heads * d_head} / {heads}",
            ),
            Step(
                "per_token",
                "numbers in the whole cache for one token",
                lambda so_far: 2 * blocks * so_far["key_width"],
                (
                    Slip(
                        "values_forgotten",
                        "You counted keys but not values.",
                        "The cache keeps both.",
                        lambda so_far: blocks * so_far["key_width"],
                    ),
                    Slip(
                        "one_block",
                        "You counted one block.",
                        "Every block has its own keys and values.",
                        lambda so_far: 2 * so_far["key_width"],
                    ),
                ),
                working=f"2 × {blocks} × {shared * d_head}",
            ),
            Step(
                "megabytes",
                "the size of a full cache, in megabytes",
                lambda so_far: so_far["per_token"] * tokens * 4 / 1e6,
                (
                    Slip(
                        "numbers_not_bytes",
                        "You counted numbers, not bytes.",
                        "Each takes 4 bytes.",
                        lambda so_far: so_far["per_token"] * tokens / 1e6,
                    ),
                    Slip(
                        "mebibytes",
                        "You divided by 1,024 twice.",
                        "Here a megabyte is a million bytes.",
                        lambda so_far: so_far["per_token"] * tokens * 4 / 2**20,
                    ),
                ),
                working=lambda n: filled("{} × {} × 4 / 1,000,000", n["per_token"], tokens),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    shared, d_head = rng.randrange(2, 8), rng.randrange(32, 132, 4)
    heads, tokens = shared * rng.randrange(2, 5), rng.choice((4096, 8192, 16384))
    return _problem("A model", rng.randrange(12, 49), d_head, heads, shared, tokens)


EXERCISE = PaperExercise(
    id="grouped_cache_size",
    title="the size of the cache",
    difficulty="Easy",
    minutes=5,
    problem=_problem("SmolLM2", blocks=30, d_head=64, heads=9, shared=3, tokens=8192),
    vary=_own_numbers,
    hints=Hints(
        "The query heads fix the width of a head. The key-value heads fix how many are stored.",
        r"$2 \times \text{blocks} \times \text{key-value heads} \times d_\text{head}$ a token",
        "Find d_head, then the width of the keys. Multiply up by keys and values, blocks, tokens"
        " and bytes.",
    ),
    help={"Are queries cached?": "No. A token's query is used once, when that token is new."},
)
