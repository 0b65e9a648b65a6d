"""`grouped_cache_size`: the size of the cache."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

EXERCISE = PaperExercise(
    id="grouped_cache_size",
    title="the size of the cache",
    difficulty="Easy",
    minutes=5,
    problem=Problem(
        "SmolLM2 has 30 blocks of width 576, each with 9 query heads and 3 key-value heads. It"
        " reads up to 8,192 tokens. A number takes 4 bytes, and a megabyte is a million bytes.",
        (
            Step(
                "key_width",
                "how many numbers k_proj makes for one token",
                lambda _: 192,
                (
                    Slip(
                        "full_width_keys",
                        "Your keys are as wide as the queries.",
                        "A head keeps its width, and there are fewer heads.",
                        lambda _: 576,
                    ),
                    Slip(
                        "one_key_head",
                        "That is the width of one head.",
                        "How many key heads are there?",
                        lambda _: 64,
                    ),
                ),
            ),
            Step(
                "per_token",
                "how many numbers the whole cache holds for one token",
                lambda so_far: 2 * 30 * so_far["key_width"],
                (
                    Slip(
                        "values_forgotten",
                        "You counted keys but not values.",
                        "The cache keeps both.",
                        lambda so_far: 30 * so_far["key_width"],
                    ),
                    Slip(
                        "one_block",
                        "You counted one block.",
                        "Every block has its own keys and values.",
                        lambda so_far: 2 * so_far["key_width"],
                    ),
                ),
            ),
            Step(
                "megabytes",
                "the size of a full cache, in megabytes",
                lambda so_far: so_far["per_token"] * 8192 * 4 / 1e6,
                (
                    Slip(
                        "numbers_not_bytes",
                        "You counted numbers, not bytes.",
                        "Each takes 4 bytes.",
                        lambda so_far: so_far["per_token"] * 8192 / 1e6,
                    ),
                    Slip(
                        "mebibytes",
                        "You divided by 1,024 twice.",
                        "Here a megabyte is a million bytes.",
                        lambda so_far: so_far["per_token"] * 8192 * 4 / 2**20,
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        "The query heads fix the width of a head. The key-value heads fix how many are stored.",
        r"$2 \times \text{blocks} \times \text{key-value heads} \times d_\text{head}$ a token",
        "Find d_head, then the width of the keys. Multiply up by keys and values, blocks, tokens"
        " and bytes.",
    ),
    help={"Are queries cached?": "No. A token's query is used once, when that token is new."},
)
