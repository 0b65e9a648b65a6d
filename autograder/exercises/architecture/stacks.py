"""The encoder and the decoder: stacks of blocks."""

from torch import nn

from autograder.exercises.architecture.block_trials import (
    DECODER_SUBLAYERS,
    ENCODER_SUBLAYERS,
    Trials,
)
from autograder.exercises.architecture.blocks import MASKS_SWAPPED, MEMORY_MASK_NOT_PASSED
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from course_lib import Decoder, Encoder

_FINAL_NORM = "self.final_norm = LayerNorm(d_model) if norm_first else nn.Identity()"
_NO_FINAL_NORM = (
    "final_norm_missing",
    "Your Pre-LN stack does not end in a norm.",
    "Pre-LN blocks never normalise the stream itself, so `final_norm` has to.",
)
_UNNORMALISED = {"return self.final_norm(x)": "return x"}
DROPOUT_NOT_PASSED = (
    "dropout_not_passed",
    "`dropout` never reaches the blocks.",
    "Pass on every option that you are given.",
)
PLACEMENT_NOT_PASSED = (
    "norm_first_not_passed",
    "`norm_first` never reaches the blocks.",
    "Pass on every option that you are given.",
)


def _criteria(trials: Trials) -> tuple[Criterion, ...]:
    return (
        Criterion("Pre-LN", 1, trials.pre_ln),
        Criterion("Post-LN", 0.5, trials.post_ln),
        Criterion("masks", 0.5, trials.masks),
        Criterion("dropout", 0.5, trials.dropout),
        Criterion("gradients", 0.5, trials.gradients),
    )


def _common_mistakes(block: str) -> tuple[Mistake, ...]:
    options = "d_ff, dropout, norm_first)"
    return (
        Mistake(
            "shared_submodule",
            "Your stack repeats one block, so all its layers have the same weights.",
            "`[block] * n` is one object, n times over. Construct a new block for each layer.",
            {f"{block}(": f"[{block}(", " for _ in range(n_layers)": "] * n_layers"},
        ),
        Mistake(
            "plain_list",
            "Your blocks are in a plain list, so an optimiser would never see their weights.",
            "Which container tells `nn.Module` about the layers in it?",
            {"nn.ModuleList(": "list("},
        ),
        Mistake(*_NO_FINAL_NORM, _UNNORMALISED),
        Mistake(*_NO_FINAL_NORM, _UNNORMALISED | {_FINAL_NORM: ""}),
        Mistake(*_NO_FINAL_NORM, {_FINAL_NORM: "self.final_norm = nn.Identity()"}),
        Mistake(
            "final_norm_extra",
            "Your Post-LN stack ends in an extra norm.",
            "The last thing that a Post-LN block does is to normalise.",
            {_FINAL_NORM: "self.final_norm = LayerNorm(d_model)"},
        ),
        Mistake(
            "final_norm_on_wrong_placement",
            "You give the final norm to Post-LN and not to Pre-LN.",
            "Which kind of block already ends in a norm?",
            {"if norm_first else": "if not norm_first else"},
        ),
        Mistake(
            "final_norm_in_the_loop",
            "You apply `final_norm` after every block.",
            "The stream should run unbroken to the end of the stack. Check your indentation.",
            {"x = layer(": "x = self.final_norm(layer(", "mask)\n": "mask))\n"} | _UNNORMALISED,
        ),
        Mistake(
            "layers_not_chained",
            "Every block reads the stack's input, so only the last one counts.",
            "Each block should read the output of the one before it.",
            {"x = layer(": "y = layer(", "final_norm(x)": "final_norm(y)"},
        ),
        Mistake(
            "only_first_layer",
            "Only your first block runs.",
            "Is the `return` inside the loop?",
            {"in self.layers:": "in self.layers[:1]:"},
        ),
        Mistake(*PLACEMENT_NOT_PASSED, {options: "d_ff, dropout)"}),
        Mistake(
            "options_swapped",
            "You pass `dropout` and `norm_first` to the blocks in each other's places.",
            "See the order in the block's `__init__`, or pass them by name.",
            {options: "d_ff, norm_first, dropout)"},
        ),
        Mistake(*DROPOUT_NOT_PASSED, {options: "d_ff, 0.0, norm_first)"}),
    )


ENCODER = CodeExercise(
    reference=Encoder,
    title="the encoder",
    difficulty="Medium",
    minutes=10,
    criteria=_criteria(Trials(ENCODER_SUBLAYERS, is_stack=True)),
    off_limits=OffLimits("`nn.TransformerEncoder`", code=(nn.TransformerEncoder,)),
    mistakes=(
        *_common_mistakes("EncoderBlock"),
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

_CALL = "layer(x, memory, self_mask, memory_mask)"

DECODER = CodeExercise(
    reference=Decoder,
    title="the decoder",
    difficulty="Easy",
    minutes=10,
    criteria=_criteria(Trials(DECODER_SUBLAYERS, is_stack=True)),
    off_limits=OffLimits("`nn.TransformerDecoder`", code=(nn.TransformerDecoder,)),
    mistakes=(
        *_common_mistakes("DecoderBlock"),
        Mistake(*MASKS_SWAPPED, {_CALL: "layer(x, memory, memory_mask, self_mask)"}),
        Mistake(*MEMORY_MASK_NOT_PASSED, {_CALL: "layer(x, memory, self_mask)"}),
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
