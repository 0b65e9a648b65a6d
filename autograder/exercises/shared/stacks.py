"""Criteria and mistakes for any stack of blocks."""

from autograder.exercises.shared.block_trials import BlockTrials
from autograder.spec.exercise import Criterion, Mistake
from autograder.spec.wording import Wording

_FINAL_NORM = "self.final_norm = LayerNorm(d_model)"
_NO_NORM = "self.final_norm: nn.Module = nn.Identity()"
_NO_FINAL_NORM = Wording(
    "final_norm_missing",
    "Your Pre-LN stack does not end in a norm.",
    "Pre-LN blocks never normalise the stream itself, so `final_norm` has to.",
)
_UNNORMALISED = {"return self.final_norm(x)": "return x"}
DROPOUT_NOT_PASSED = Wording(
    "dropout_not_passed",
    "`dropout` never reaches the blocks.",
    "Pass on every option that you are given.",
)
PLACEMENT_NOT_PASSED = Wording(
    "norm_first_not_passed",
    "`norm_first` never reaches the blocks.",
    "Pass on every option that you are given.",
)


def stack_criteria(trials: BlockTrials) -> tuple[Criterion, ...]:
    return (
        Criterion("Pre-LN", 1, trials.pre_ln),
        Criterion("Post-LN", 0.5, trials.post_ln),
        Criterion("masks", 0.5, trials.masks),
        Criterion("dropout", 0.5, trials.dropout),
        Criterion("gradients", 0.5, trials.gradients),
    )


def stack_mistakes(call: str) -> tuple[Mistake, ...]:
    """`call` is how the loop calls a block."""
    options = "d_ff, dropout, norm_first)"
    return (
        Mistake(
            "shared_submodule",
            "Your stack repeats one block, so all its layers have the same weights.",
            "`[block] * n` is one object, n times over. Construct a new block for each layer.",
            {" for _ in range(n_layers)]": "] * n_layers"},
        ),
        Mistake(
            "plain_list",
            "Your blocks are in a plain list, so an optimiser would never see their weights.",
            "Which container tells `nn.Module` about the layers in it?",
            {"nn.ModuleList(": "list("},
        ),
        Mistake.of(_NO_FINAL_NORM, _UNNORMALISED),
        Mistake.of(_NO_FINAL_NORM, _UNNORMALISED | {_NO_NORM: "", _FINAL_NORM: "pass"}),
        Mistake.of(_NO_FINAL_NORM, {_FINAL_NORM: "self.final_norm = nn.Identity()"}),
        Mistake(
            "final_norm_extra",
            "Your Post-LN stack ends in an extra norm.",
            "The last thing that a Post-LN block does is to normalise.",
            {"nn.Identity()": "LayerNorm(d_model)"},
        ),
        Mistake(
            "final_norm_on_wrong_placement",
            "You give the final norm to Post-LN and not to Pre-LN.",
            "Which kind of block already ends in a norm?",
            {"if norm_first:": "if not norm_first:"},
        ),
        Mistake(
            "final_norm_in_the_loop",
            "You apply `final_norm` after every block.",
            "The stream should run unbroken to the end of the stack. Check your indentation.",
            {call: f"self.final_norm({call})"} | _UNNORMALISED,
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
        Mistake.of(PLACEMENT_NOT_PASSED, {options: "d_ff, dropout)"}),
        Mistake(
            "options_swapped",
            "You pass `dropout` and `norm_first` to the blocks in each other's places.",
            "See the order in the block's `__init__`, or pass them by name.",
            {options: "d_ff, norm_first, dropout)"},
        ),
        Mistake.of(DROPOUT_NOT_PASSED, {options: "d_ff, 0.0, norm_first)"}),
    )
