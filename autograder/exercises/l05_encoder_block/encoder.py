"""`Encoder`: the encoder."""

from torch import nn

from autograder.exercises.shared.block_trials import ENCODER_SUBLAYERS, BlockTrials
from autograder.exercises.shared.stacks import stack_criteria, stack_mistakes
from autograder.spec.exercise import CodeExercise, Hints, Mistake, OffLimits
from course_lib import Encoder

EXERCISE = CodeExercise(
    reference=Encoder,
    title="the encoder",
    difficulty="Medium",
    minutes=10,
    criteria=stack_criteria(BlockTrials(ENCODER_SUBLAYERS, is_stack=True)),
    off_limits=OffLimits("`nn.TransformerEncoder`", code=(nn.TransformerEncoder,)),
    local_names="settings blocks _ layer",
    mistakes=(
        *stack_mistakes("layer(x, mask)"),
        Mistake(
            "mask_not_passed",
            "The mask never reaches the blocks.",
            "Padding is still padding in every layer.",
            {"layer(x, mask)": "layer(x)"},
        ),
    ),
    hints=Hints(
        idea="Construct the block afresh for each layer, keep them where torch can find them, and "
        "feed each the output of the one before.",
        formula=r"$x_{l+1} = \mathrm{Block}_l(x_l, \text{mask})$. The result is $N(x_L)$ for "
        r"Pre-LN, and $x_L$ for Post-LN.",
        outline="Fill an `nn.ModuleList` in a loop, passing on all five options. Make the final "
        "norm if the stack is Pre-LN. In `forward`, loop over the layers, then apply it.",
    ),
    help={
        "What is `final_norm` in a Post-LN stack?": "Whatever suits you. `nn.Identity()` is a "
        "module that returns its input, which saves an `if` in `forward`.",
        "Why not `nn.Sequential`?": "Calling it passes one argument along, and a block needs the "
        "mask as well.",
    },
)
