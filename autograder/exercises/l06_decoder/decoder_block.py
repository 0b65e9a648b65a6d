"""`DecoderBlock`: the decoder block."""

from torch import nn

from autograder.exercises.l06_decoder.shared import MASKS_SWAPPED, MEMORY_MASK_NOT_PASSED
from autograder.exercises.shared.block_mistakes import (
    KEEP_INPUT,
    OWN_ARGUMENT,
    block_mistakes,
    no_dropout_on,
    no_residual,
    norm_reused,
    norms_swapped,
    stale_residual,
    with_post_ln_versions,
)
from autograder.exercises.shared.block_trials import DECODER_SUBLAYERS, BlockTrials, block_criteria
from autograder.spec.exercise import CodeExercise, Hints, Mistake, OffLimits
from course_lib import DecoderBlock

_CROSS = "self.cross_attn(h, memory, memory_mask)"
_CROSS_STEP = "x = step(x, read_memory"

_DECODER_BRANCH = """
x = x + self.dropout(self.self_attn(self.norm1(x), mask=self_mask))
x = x + self.dropout(self.cross_attn(self.norm2(x), memory, memory_mask))
return x + self.dropout(self.ffn(self.norm3(x)))
"""

EXERCISE = CodeExercise(
    reference=DecoderBlock,
    title="the decoder block",
    difficulty="Medium",
    minutes=20,
    criteria=block_criteria(BlockTrials(DECODER_SUBLAYERS)),
    off_limits=OffLimits("`nn.TransformerDecoderLayer`", code=(nn.TransformerDecoderLayer,)),
    local_names="attend h read_memory h feed_forward h step",
    mistakes=with_post_ln_versions(
        _DECODER_BRANCH,
        Mistake(
            "cross_attention_reads_decoder",
            "Your cross-attention reads the decoder's own tokens, so the memory has no effect.",
            "Where should its keys and values come from?",
            {_CROSS: "self.cross_attn(h, None, memory_mask)"},
        ),
        Mistake(
            "queries_from_encoder",
            "Your cross-attention takes its queries from the memory.",
            "There is one output for each query, and the block needs one for each target token.",
            {_CROSS: "self.cross_attn(memory, h, memory_mask)"},
        ),
        Mistake(
            "queries_from_encoder",
            "Your cross-attention takes queries, keys and values all from the memory.",
            "There is one output for each query, and the block needs one for each target token.",
            {_CROSS: "self.cross_attn(memory, memory, memory_mask)"},
        ),
        Mistake(
            "memory_normalised",
            "You put the memory through `norm2`.",
            "The norms serve the decoder's stream. The encoder has already normalised the memory.",
            {_CROSS: "self.cross_attn(h, self.norm2(memory), memory_mask)"},
        ),
        Mistake(
            "one_attention_used_twice",
            "You use `self_attn` for cross-attention too.",
            "Reading the source is another job, with projections of its own.",
            {"self.cross_attn(h": "self.self_attn(h"},
        ),
        Mistake(
            "sublayer_skips_the_norm",
            "Cross-attention's queries come from the stream as it was before the norm.",
            OWN_ARGUMENT,
            {"self.cross_attn(h": "self.cross_attn(x"},
        ),
        Mistake(
            "sublayer_reads_block_input",
            "Cross-attention's queries come from the block's input, not from the step before.",
            OWN_ARGUMENT,
            KEEP_INPUT | {"self.cross_attn(h": "self.cross_attn(x0"},
        ),
        Mistake(
            "cross_attention_missing",
            "Your block leaves out the cross-attention step, or throws its result away.",
            "Each step starts from the result of the one before it.",
            {_CROSS_STEP: _CROSS_STEP.removeprefix("x = ")},
        ),
        Mistake.of(
            MASKS_SWAPPED,
            {"memory, memory_mask)": "memory, self_mask)", "mask=self_mask": "mask=memory_mask"},
        ),
        Mistake.of(MEMORY_MASK_NOT_PASSED, {"memory, memory_mask)": "memory)"}),
        Mistake(
            "causal_mask_on_memory",
            "You give `self_mask` to cross-attention too.",
            "The whole source is known from the start. Only its padding is hidden.",
            {"memory, memory_mask)": "memory, self_mask)"},
        ),
        Mistake(
            "causal_mask_built_in",
            "Your block makes a causal mask of its own.",
            "The caller passes it as `self_mask`. None means that nothing is blocked.",
            {"mask=self_mask": "mask=torch.ones(x.shape[1], x.shape[1]).tril().bool()"},
        ),
        *block_mistakes("self_mask"),
        no_residual("cross-attention", _CROSS_STEP),
        stale_residual("cross-attention", (_CROSS_STEP,)),
        stale_residual("each sublayer", (_CROSS_STEP, "return step(x, ")),
        no_dropout_on("cross_attn"),
        norm_reused("norm2", "norm3"),
        norm_reused("norm1", "norm2"),
        norm_reused("norm1", "norm2", "norm3"),
        norms_swapped("norm2", "norm3"),
    ),
    hints=Hints(
        idea="Take your encoder block and put one more residual step in the middle. Its queries "
        "come from the stream, and its keys and values from the memory.",
        formula=r"Pre-LN: $a = x + D(\mathrm{Self}(N_1(x)))$, $b = a + D(\mathrm{Cross}(N_2(a), "
        r"m))$, then $b + D(\mathrm{FFN}(N_3(b)))$. The memory $m$ goes in as it is.",
        outline="Make two attentions, a feed-forward, three norms and a dropout. Step 1 takes "
        "`self_mask`. Step 2 takes `memory` and `memory_mask`. Step 3 takes neither.",
    ),
    help={
        "It works only when source and target are equally long": "Look at which tensor gives the "
        "queries, and at which mask goes to which attention. A table above lists both.",
        "Should the block make the causal mask?": "No. The caller passes it as `self_mask`, so "
        "that it is made once for the whole stack.",
    },
)
