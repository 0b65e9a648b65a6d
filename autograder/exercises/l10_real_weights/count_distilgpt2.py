"""Counting DistilGPT2's parameters."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

VOCAB, LENGTH, WIDTH, HIDDEN, BLOCKS = 50257, 1024, 768, 3072, 6
NORM = 2 * WIDTH
BLOCK = 4 * (WIDTH + 1) * WIDTH + 2 * WIDTH * HIDDEN + HIDDEN + WIDTH + 2 * NORM

EXERCISE = PaperExercise(
    id="count_distilgpt2",
    title="count DistilGPT2",
    difficulty="Easy",
    minutes=8,
    problem=Problem(
        "DistilGPT2 has 50,257 tokens and 1,024 learned positions. It has 6 Pre-LN blocks of width"
        " 768, with 3,072 hidden features in each feed-forward layer. Every linear layer in a"
        " block has a bias. The output layer is tied to the token table, and has no bias.",
        (
            Step(
                "tables",
                "parameters in the token table and the position table together",
                lambda _: (VOCAB + LENGTH) * WIDTH,
                (
                    Slip(
                        "positions_not_counted",
                        "You counted only the token table.",
                        "These positions are learned, so each has a row of parameters.",
                        lambda _: VOCAB * WIDTH,
                    ),
                ),
            ),
            Step(
                "block",
                "parameters in one block: attention, feed-forward and norms",
                lambda _: BLOCK,
                (
                    Slip(
                        "matrices_only",
                        "You counted only the matrices.",
                        "Each linear layer has a bias for each output. What does a LayerNorm have?",
                        lambda _: 4 * WIDTH**2 + 2 * WIDTH * HIDDEN,
                    ),
                    Slip(
                        "norms_not_counted",
                        "You left out the block's two norms.",
                        "Each has a gain and a bias for every feature.",
                        lambda _: BLOCK - 2 * NORM,
                    ),
                    Slip(
                        "norm_biases_not_counted",
                        "You are short by two vectors of 768, such as the norms' biases.",
                        "A LayerNorm has a gain and a bias for every feature.",
                        lambda _: BLOCK - NORM,
                    ),
                    Slip(
                        "three_projections",
                        "You counted three projections in attention.",
                        "`c_attn` holds three. What happens after the heads are merged?",
                        lambda _: BLOCK - (WIDTH + 1) * WIDTH,
                    ),
                    Slip(
                        "stored_mask_counted",
                        "You counted `attn.bias`.",
                        "Despite its name, that is the causal mask. Nothing in it is learned.",
                        lambda _: BLOCK + LENGTH**2,
                    ),
                ),
            ),
            Step(
                "total",
                "parameters in the whole model",
                lambda so_far: so_far["tables"] + BLOCKS * so_far["block"] + NORM,
                (
                    Slip(
                        "final_norm_not_counted",
                        "You left out the final norm.",
                        "What does a Pre-LN stack do after its last block?",
                        lambda so_far: so_far["tables"] + BLOCKS * so_far["block"],
                    ),
                    Slip(
                        "tied_table_counted_twice",
                        "You counted the token table twice.",
                        "A tied output layer has no parameters of its own.",
                        lambda so_far: (
                            so_far["tables"] + BLOCKS * so_far["block"] + NORM + VOCAB * WIDTH
                        ),
                    ),
                ),
            ),
        ),
    ),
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
