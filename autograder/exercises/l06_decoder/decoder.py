"""`Decoder`: the decoder."""

from torch import nn

from autograder.exercises.l06_decoder.shared import MASKS_SWAPPED, MEMORY_MASK_NOT_PASSED
from autograder.exercises.shared.block_trials import DECODER_SUBLAYERS, BlockTrials
from autograder.exercises.shared.stacks import stack_criteria, stack_mistakes
from autograder.spec.exercise import CodeExercise, Hints, Mistake, OffLimits
from course_lib import Decoder

_CALL = "layer(x, memory, self_mask, memory_mask)"

EXERCISE = CodeExercise(
    reference=Decoder,
    title="the decoder",
    difficulty="Easy",
    minutes=10,
    criteria=stack_criteria(BlockTrials(DECODER_SUBLAYERS, is_stack=True)),
    off_limits=OffLimits("`nn.TransformerDecoder`", code=(nn.TransformerDecoder,)),
    local_names="settings blocks _ layer",
    mistakes=(
        *stack_mistakes(_CALL),
        Mistake.of(MASKS_SWAPPED, {_CALL: "layer(x, memory, memory_mask, self_mask)"}),
        Mistake.of(MEMORY_MASK_NOT_PASSED, {_CALL: "layer(x, memory, self_mask)"}),
        Mistake(
            "mask_not_passed",
            "`self_mask` never reaches the blocks, so they can see the future.",
            "One unmasked layer is enough to leak it.",
            {_CALL: "layer(x, memory, None, memory_mask)"},
        ),
        Mistake(
            "mask_not_passed",
            "Neither mask reaches the blocks.",
            "Every layer needs both.",
            {_CALL: "layer(x, memory)"},
        ),
        Mistake(
            "memory_overwritten",
            "Your later blocks get the previous block's output as their memory.",
            "The stream changes from layer to layer. The memory does not.",
            {"x = layer(": "x = memory = layer("},
        ),
        Mistake(
            "stream_and_memory_swapped",
            "You pass the memory to the blocks as their stream, and the stream as their memory.",
            "See the order in the block's `forward`.",
            {"layer(x, memory": "layer(memory, x"},
        ),
    ),
    hints=Hints(
        idea="This is the encoder stack with another block. Only `x` changes on the way up.",
        formula=r"$x_{l+1} = \mathrm{Block}_l(x_l, m)$, with the same memory $m$ and the same two "
        r"masks for every $l$.",
        outline="Fill an `nn.ModuleList` with new blocks, and make the final norm for Pre-LN. Loop "
        "over the layers, passing all four arguments, then apply the norm.",
    ),
    help={
        "The check says two layers are the same object": "Multiplying a list repeats its items. "
        "Call the constructor once for each layer.",
    },
)
