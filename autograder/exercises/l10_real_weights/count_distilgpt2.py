"""Counting DistilGPT2's parameters."""

import random

from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(model: str, vocab: int, length: int, width: int, hidden: int, blocks: int) -> Problem:
    norm = 2 * width
    block = 4 * (width + 1) * width + 2 * width * hidden + hidden + width + 2 * norm
    return Problem(
        f"{model} has {vocab:,} tokens and {length:,} learned positions. It has {blocks} Pre-LN"
        f" blocks of width {width}, with {hidden:,} hidden features in each feed-forward layer."
        " Every linear layer in a block has a bias. The output layer is tied to the token table,"
        " and has no bias.",
        (
            Step(
                "tables",
                "parameters in the token and position tables",
                lambda _: (vocab + length) * width,
                (
                    Slip(
                        "positions_not_counted",
                        "You counted only the token table.",
                        "These positions are learned, so each has a row of parameters.",
                        lambda _: vocab * width,
                    ),
                ),
                working=f"({vocab} + {length}) × {width}",
            ),
            Step(
                "block",
                "parameters in one block, norms included",
                lambda _: block,
                (
                    Slip(
                        "matrices_only",
                        "You counted only the matrices.",
                        "Each linear layer has a bias for each output. What does a LayerNorm have?",
                        lambda _: 4 * width**2 + 2 * width * hidden,
                    ),
                    Slip(
                        "norms_not_counted",
                        "You left out the block's two norms.",
                        "Each has a gain and a bias for every feature.",
                        lambda _: block - 2 * norm,
                    ),
                    Slip(
                        "norm_biases_not_counted",
                        f"You are short by two vectors of {width}, such as the norms' biases.",
                        "A LayerNorm has a gain and a bias for every feature.",
                        lambda _: block - norm,
                    ),
                    Slip(
                        "three_projections",
                        "You counted three projections in attention.",
                        "`c_attn` holds three. What happens after the heads are merged?",
                        lambda _: block - (width + 1) * width,
                    ),
                    Slip(
                        "stored_mask_counted",
                        "You counted `attn.bias`.",
                        "Despite its name, that is the causal mask. Nothing in it is learned.",
                        lambda _: block + length**2,
                    ),
                ),
                working=f"4 × ({width}×{width} + {width}) + 2×{width}×{hidden} + {hidden} + {width}"
                f" + 2×{norm}",
            ),
            Step(
                "total",
                "parameters in the whole model",
                lambda so_far: so_far["tables"] + blocks * so_far["block"] + norm,
                (
                    Slip(
                        "final_norm_not_counted",
                        "You left out the final norm.",
                        "What does a Pre-LN stack do after its last block?",
                        lambda so_far: so_far["tables"] + blocks * so_far["block"],
                    ),
                    Slip(
                        "tied_table_counted_twice",
                        "You counted the token table twice.",
                        "A tied output layer has no parameters of its own.",
                        lambda so_far: (
                            so_far["tables"] + blocks * so_far["block"] + norm + vocab * width
                        ),
                    ),
                ),
                working=lambda n: filled("{} + {}×{} + {}", n["tables"], blocks, n["block"], norm),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    vocab, length = rng.randrange(30_000, 60_000), rng.choice((1024, 2048, 4096))
    width, hidden = rng.randrange(384, 1000, 16), rng.randrange(1536, 4096, 64)
    return _problem("A model like DistilGPT2", vocab, length, width, hidden, rng.randrange(4, 10))


EXERCISE = PaperExercise(
    id="count_distilgpt2",
    title="count DistilGPT2",
    difficulty="Easy",
    minutes=8,
    problem=_problem("DistilGPT2", vocab=50257, length=1024, width=768, hidden=3072, blocks=6),
    vary=_own_numbers,
    hints=Hints(
        "The list of tensors above is one whole block. Multiply out the shape of each one that is"
        " learned, and add.",
        r"A linear layer from $m$ to $n$ features has $mn + n$ parameters. A LayerNorm has $2d$.",
        "Two tables. Then four projections, two feed-forward layers and two norms for a block."
        " Then the tables, six blocks and one more norm.",
    ),
    help={
        "Do I have to multiply these out?": "No. Type each line as arithmetic, such as `3 * 768`.",
        "My total is a little too small": "Look at how a Pre-LN stack ends.",
    },
)
