"""`base_parameters`: the size of the 2017 model."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording

_D, _FF, _LAYERS, _VOCAB = 512, 2048, 6, 37_000
_NORM = 2 * _D
_NO_BIASES = Wording(
    "biases_left_out", "You left out the biases.", "Each output of a layer has one."
)
_NO_NORMS = Wording(
    "norms_left_out", "You left out the norms.", "Each sublayer has a norm of its own."
)

EXERCISE = PaperExercise(
    id="base_parameters",
    title="the size of the 2017 model",
    difficulty="Medium",
    minutes=10,
    problem=Problem(
        "The base model is 512 wide, with 8 heads, a feed-forward 2,048 wide, and 6 encoder and 6 "
        "decoder blocks, all Post-LN. Count as this course builds it, with a bias in every linear "
        "layer of a block. Take a vocabulary of 37,000, and let one table, with no bias, serve "
        "as both embeddings and as the output layer, as in the paper.",
        (
            Step(
                "attention",
                "one MultiHeadAttention",
                lambda _: 4 * (_D * _D + _D),
                (
                    Slip.of(_NO_BIASES, lambda _: 4 * _D * _D),
                    Slip(
                        "no_output_projection",
                        "You counted three projections.",
                        "What happens after the heads are merged?",
                        lambda _: 3 * (_D * _D + _D),
                    ),
                    Slip(
                        "multiplied_by_heads",
                        "You gave each head projections of the full width.",
                        "The heads share the width out among them.",
                        lambda _: 8 * 4 * (_D * _D + _D),
                    ),
                ),
                points=0.25,
            ),
            Step(
                "feed_forward",
                "one FeedForward",
                lambda _: 2 * _D * _FF + _FF + _D,
                (Slip.of(_NO_BIASES, lambda _: 2 * _D * _FF),),
                points=0.25,
            ),
            Step(
                "encoder_block",
                "one encoder block",
                lambda n: n["attention"] + n["feed_forward"] + 2 * _NORM,
                (
                    Slip.of(_NO_NORMS, lambda n: n["attention"] + n["feed_forward"]),
                    Slip(
                        "half_the_norm_parameters",
                        "You have half of the norms' parameters.",
                        "There are two norms, and each has both a gain and a bias.",
                        lambda n: n["attention"] + n["feed_forward"] + _NORM,
                    ),
                ),
            ),
            Step(
                "decoder_block",
                "one decoder block",
                lambda n: 2 * n["attention"] + n["feed_forward"] + 3 * _NORM,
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
            ),
            Step(
                "stacks",
                "the encoder and the decoder together",
                lambda n: _LAYERS * (n["encoder_block"] + n["decoder_block"]),
                (
                    Slip(
                        "final_norm_extra",
                        "You added a final norm to each stack.",
                        "This model is Post-LN.",
                        lambda n: _LAYERS * (n["encoder_block"] + n["decoder_block"]) + 2 * _NORM,
                    ),
                ),
                points=0.25,
            ),
            Step(
                "total",
                "the whole model",
                lambda n: n["stacks"] + _VOCAB * _D,
                (
                    Slip(
                        "shared_table_counted_again",
                        "You counted the token table three times.",
                        "It is one set of numbers, used in three places.",
                        lambda n: n["stacks"] + 3 * _VOCAB * _D,
                    ),
                ),
                points=0.25,
            ),
        ),
    ),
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
