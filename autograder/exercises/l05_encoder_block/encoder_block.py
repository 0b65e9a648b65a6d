"""`EncoderBlock`: the encoder block."""

from torch import nn

from autograder.exercises.shared.block_mistakes import (
    block_mistakes,
    norm_reused,
    norms_swapped,
    with_post_ln_versions,
)
from autograder.exercises.shared.block_trials import ENCODER_SUBLAYERS, BlockTrials, block_criteria
from autograder.spec.exercise import CodeExercise, Hints, Mistake, OffLimits
from course_lib import EncoderBlock

_ENCODER_BRANCH = """
x = x + self.dropout(self.self_attn(self.norm1(x), mask=mask))
return x + self.dropout(self.ffn(self.norm2(x)))
"""

EXERCISE = CodeExercise(
    reference=EncoderBlock,
    title="the encoder block",
    difficulty="Medium",
    minutes=20,
    criteria=block_criteria(BlockTrials(ENCODER_SUBLAYERS)),
    off_limits=OffLimits("`nn.TransformerEncoderLayer`", code=(nn.TransformerEncoderLayer,)),
    local_names="attend h feed_forward h step",
    mistakes=with_post_ln_versions(
        _ENCODER_BRANCH,
        *block_mistakes("mask"),
        norm_reused("norm1", "norm2"),
        norms_swapped("norm1", "norm2"),
        Mistake(
            "sublayers_out_of_order",
            "Your feed-forward comes before self-attention.",
            "Tokens first gather from one another, and then each works on what it gathered.",
            {
                "x = step(x, attend": "later = lambda x: step(x, attend",
                "return step(": "return later(step(",
                "self.norm2)": "self.norm2))",
            },
        ),
    ),
    hints=Hints(
        idea="The block is two residual steps in a row, and lesson 3 wrote the step. All that is "
        "new is wrapping each sublayer, with its dropout, as a function of one tensor.",
        formula=r"Pre-LN: $h = x + D(\mathrm{Attn}(N_1(x)))$, then $h + D(\mathrm{FFN}(N_2(h)))$. "
        r"Post-LN: $h = N_1(x + D(\mathrm{Attn}(x)))$, then $N_2(h + D(\mathrm{FFN}(h)))$.",
        outline="In `__init__`, make the four named parts and a dropout, and keep the flag. In "
        "`forward`, choose the placement, take the attention step with the mask, and take the "
        "feed-forward step on its result.",
    ),
    help={
        "How do I get the mask into `pre_ln`?": "A sublayer is any function of one tensor. Define "
        "a small one inside `forward`, with `def` or `lambda`, and it can see `mask`.",
        "It fails only when there is a mask": "`MultiHeadAttention` takes `(x, memory, mask)`. A "
        "mask in second place is taken for the memory.",
        "I get an error about values to unpack": "`MultiHeadAttention` returns one tensor.",
    },
)
