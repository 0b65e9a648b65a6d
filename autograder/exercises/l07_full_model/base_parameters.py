"""`base_parameters`: the size of the 2017 model."""

import random

from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording

_NO_BIASES = Wording(
    "biases_left_out", "You left out the biases.", "Each output of a layer has one."
)
_NO_NORMS = Wording(
    "norms_left_out", "You left out the norms.", "Each sublayer has a norm of its own."
)


def _problem(model: str, d: int, heads: int, d_ff: int, layers: int, vocab: int) -> Problem:
    norm = 2 * d
    return Problem(
        f"{model} is {d} wide, with {heads} heads, a feed-forward {d_ff:,} wide, and {layers} "
        f"encoder and {layers} decoder blocks, all Post-LN. Count as this course builds it, with a "
        f"bias in every linear layer of a block. Take a vocabulary of {vocab:,}, and let one "
        "table, with no bias, serve as both embeddings and as the output layer, as in the paper.",
        (
            Step(
                "attention",
                "one MultiHeadAttention",
                lambda _: 4 * (d * d + d),
                (
                    Slip.of(_NO_BIASES, lambda _: 4 * d * d),
                    Slip(
                        "no_output_projection",
                        "You counted three projections.",
                        "What happens after the heads are merged?",
                        lambda _: 3 * (d * d + d),
                    ),
                    Slip(
                        "multiplied_by_heads",
                        "You gave each head projections of the full width.",
                        "The heads share the width out among them.",
                        lambda _: heads * 4 * (d * d + d),
                    ),
                ),
                points=0.25,
                working=f"4 × ({d}×{d} + {d})",
            ),
            Step(
                "feed_forward",
                "one FeedForward",
                lambda _: 2 * d * d_ff + d_ff + d,
                (Slip.of(_NO_BIASES, lambda _: 2 * d * d_ff),),
                points=0.25,
                working=f"{d}×{d_ff} + {d_ff} + {d_ff}×{d} + {d}",
            ),
            Step(
                "encoder_block",
                "one encoder block",
                lambda n: n["attention"] + n["feed_forward"] + 2 * norm,
                (
                    Slip.of(_NO_NORMS, lambda n: n["attention"] + n["feed_forward"]),
                    Slip(
                        "half_the_norm_parameters",
                        "You have half of the norms' parameters.",
                        "There are two norms, and each has both a gain and a bias.",
                        lambda n: n["attention"] + n["feed_forward"] + norm,
                    ),
                ),
                working=lambda n: filled("{} + {} + 2×{}", n["attention"], n["feed_forward"], norm),
            ),
            Step(
                "decoder_block",
                "one decoder block",
                lambda n: 2 * n["attention"] + n["feed_forward"] + 3 * norm,
                (
                    Slip.of(_NO_NORMS, lambda n: 2 * n["attention"] + n["feed_forward"]),
                    Slip(
                        "cross_attention_missing",
                        "You counted an encoder block again.",
                        "A decoder block has one more sublayer.",
                        lambda n: n["encoder_block"],
                    ),
                    Slip(
                        "third_norm_left_out",
                        "You counted two norms.",
                        "Cross-attention has one too.",
                        lambda n: n["encoder_block"] + n["attention"],
                    ),
                ),
                working=lambda n: filled(
                    "2×{} + {} + 3×{}", n["attention"], n["feed_forward"], norm
                ),
            ),
            Step(
                "stacks",
                "the encoder and the decoder together",
                lambda n: layers * (n["encoder_block"] + n["decoder_block"]),
                (
                    Slip(
                        "final_norm_extra",
                        "You added a final norm to each stack.",
                        "This model is Post-LN.",
                        lambda n: layers * (n["encoder_block"] + n["decoder_block"]) + 2 * norm,
                    ),
                ),
                points=0.25,
                working=lambda n: filled(
                    "{} × ({} + {})", layers, n["encoder_block"], n["decoder_block"]
                ),
            ),
            Step(
                "total",
                "the whole model",
                lambda n: n["stacks"] + vocab * d,
                (
                    Slip(
                        "shared_table_counted_again",
                        "You counted the token table three times.",
                        "It is one set of numbers, used in three places.",
                        lambda n: n["stacks"] + 3 * vocab * d,
                    ),
                ),
                points=0.25,
                working=lambda n: filled("{} + {}×{}", n["stacks"], vocab, d),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    d, d_ff = rng.randrange(256, 1000, 8), rng.randrange(1024, 4096, 64)
    layers, vocab = rng.randrange(3, 10), rng.randrange(20_000, 60_000, 1000)
    return _problem("A model", d, 8, d_ff, layers, vocab)


EXERCISE = PaperExercise(
    id="base_parameters",
    title="the size of the 2017 model",
    difficulty="Medium",
    minutes=10,
    problem=_problem("The base model", d=512, heads=8, d_ff=2048, layers=6, vocab=37_000),
    vary=_own_numbers,
    hints=Hints(
        idea="Count the two sublayers first. Everything else is sums of those, some norms, and "
        "one table.",
        formula=r"A linear layer from $m$ to $n$ has $mn + n$ parameters, and a LayerNorm $2d$. "
        r"The sinusoidal table has none.",
        outline="Attention is four square layers. An encoder block has one attention and two "
        "norms, a decoder block two and three. Post-LN stacks have no final norm.",
    ),
    help={
        "May I type a sum?": "Yes. Each line is Python, so `3 * (10 * 10 + 10)` is as good as 330. "
        "Leave out the commas in large numbers.",
    },
)
