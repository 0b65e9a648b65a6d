"""Mistakes that can be made in either kind of block, as edits that fit both references."""

import textwrap
from dataclasses import replace

from autograder.spec.edits import Everywhere, Target
from autograder.spec.exercise import Mistake

_CHOICE = "pre_ln if self.norm_first else post_ln"
_FIRST, _LAST = "x = step(x, attend", "return step(x, "
_NO_SKIP = "(lambda x, f, norm: f(norm(x)) if self.norm_first else norm(f(x)))"
_STALE_SKIP = "(lambda x, f, norm: x0 + f(norm(x)) if self.norm_first else norm(x0 + f(x)))"
KEEP_INPUT = {_CHOICE: f"{_CHOICE}\n        x0 = x"}  # x0 is then the block's input
OWN_ARGUMENT = (
    "A function that you pass as a sublayer must use its own argument, not the outer `x`."
)
_IN_ONE_BRANCH = {
    "norm_on_the_branch",
    "residual_missing",
    "residual_adds_block_input",
    "one_norm_used_twice",
    "dropout_twice",
    "mask_not_passed",
    "memory_mask_not_passed",
    "cross_attention_reads_decoder",
}


def _steps(pre: str, post: str) -> dict[str, str]:
    """Both placements rewritten, in terms of x, the sublayer f and norm."""
    return {_CHOICE: f"lambda x, f, norm: ({pre}) if self.norm_first else ({post})"}


def _placement(headline: str, step: str) -> Mistake:
    nudge = "`norm_first=True` is Pre-LN, and False is Post-LN. The block must offer both."
    return Mistake("other_norm_placement", headline, nudge, {_CHOICE: step})


def no_residual(around: str, start: str) -> Mistake:
    """The step whose line begins with `start` loses its skip path."""
    return Mistake(
        "residual_missing",
        f"There is no skip path around {around}.",
        "A sublayer's output is added to the stream. It never replaces it.",
        {start: start.replace("step", _NO_SKIP)},
    )


def stale_residual(sublayer: str, starts: tuple[str, ...]) -> Mistake:
    """The steps whose lines begin with `starts` add the block's input."""
    return Mistake(
        "residual_adds_block_input",
        f"You add the output of {sublayer} to the block's input, which loses the step before it.",
        "Each skip path starts where its own sublayer starts.",
        KEEP_INPUT | {start: start.replace("step", _STALE_SKIP) for start in starts},
    )


def stale_input(sublayer: str, start: str) -> Mistake:
    """The step whose line begins with `start` works on the block's input."""
    return Mistake(
        "step_starts_from_block_input",
        f"The step of {sublayer} starts from the block's input, which loses all before it.",
        "Each step starts from the result of the one before it.",
        KEEP_INPUT | {start: start.replace("step(x", "step(x0")},
    )


def norm_reused(used: str, *unused: str) -> Mistake:
    return Mistake(
        "one_norm_used_twice",
        f"You use `{used}` more than once, and `{unused[0]}` never.",
        "Each step has a gain and a bias of its own.",
        {f"self.{name})": f"self.{used})" for name in unused},
    )


def norms_swapped(first: str, second: str) -> Mistake:
    return Mistake(
        "norms_out_of_order",
        f"You use `{first}` and `{second}` in each other's places.",
        "The norms are numbered in the order of their steps.",
        {f"self.{first})": f"self.{second})", f"self.{second})": f"self.{first})"},
    )


def no_dropout_on(sublayer: str) -> Mistake:
    return Mistake(
        "dropout_missing",
        f"The output of `{sublayer}` gets no dropout.",
        "Every sublayer's output is thinned before it is added.",
        {f"self.dropout(self.{sublayer}": f"(self.{sublayer}"},
    )


def with_post_ln_versions(pre_ln_branch: str, *mistakes: Mistake) -> tuple[Mistake, ...]:
    """A block with a branch for each placement can be wrong in the second alone.

    `pre_ln_branch` is a right first branch, which goes in ahead of the mistake. A block that is
    wrong in the first alone needs no version: it matches on the first criterion.
    """
    branch = textwrap.indent(pre_ln_branch, " " * 12)
    right_first: dict[Target, str] = {"step =": f"if self.norm_first:{branch}        step ="}

    def post_ln_only(mistake: Mistake) -> Mistake:
        headline = f"{mistake.headline} This is in your Post-LN branch."
        return replace(mistake, headline=headline, edits=right_first | dict(mistake.edits))

    return (*mistakes, *(post_ln_only(each) for each in mistakes if each.id in _IN_ONE_BRANCH))


def block_mistakes(mask: str) -> tuple[Mistake, ...]:
    """`mask` is what the reference calls its self-attention mask."""
    self_attention = f"self.self_attn(h, mask={mask})"
    no_dropout: dict[Target, str] = {Everywhere("self.dropout(self."): "(self."}
    return (
        _placement(
            "You have the two norm placements the wrong way round.",
            "post_ln if self.norm_first else pre_ln",
        ),
        _placement("Your block is Post-LN even when `norm_first` is True.", "post_ln"),
        _placement("Your block is Pre-LN even when `norm_first` is False.", "pre_ln"),
        Mistake(
            "norm_on_the_branch",
            "You normalise a sublayer's output, and then add it.",
            "The norm goes before the sublayer (Pre-LN) or after the add (Post-LN), not between.",
            _steps("x + norm(f(x))", "x + norm(f(x))"),
        ),
        Mistake(
            "skip_path_normalised",
            "Your skip path carries the normalised tensor.",
            "In Pre-LN only the sublayer sees the norm. Do you overwrite `x` before the add?",
            _steps("norm(x) + f(norm(x))", "norm(x) + f(norm(x))"),
        ),
        Mistake(
            "residual_missing",
            "Your block has no skip paths.",
            "A sublayer's output is added to the stream. It never replaces it.",
            {_CHOICE: _NO_SKIP},
        ),
        no_residual("self-attention", _FIRST),
        no_residual("the feed-forward", _LAST),
        stale_residual("the feed-forward", (_LAST,)),
        stale_input("the feed-forward", _LAST),
        Mistake(
            "sublayer_reads_block_input",
            "Your feed-forward reads the block's input, not the stream after attention.",
            OWN_ARGUMENT,
            KEEP_INPUT | {"self.ffn(h": "self.ffn(x0"},
        ),
        Mistake(
            "sublayer_skips_the_norm",
            "Self-attention reads the stream as it was before the norm.",
            OWN_ARGUMENT,
            {"self.self_attn(h": "self.self_attn(x"},
        ),
        Mistake(
            "sublayer_skips_the_norm",
            "Your sublayers read the stream as it was before the norm.",
            OWN_ARGUMENT,
            {Everywhere("(h,"): "(x,", "ffn(h": "ffn(x"},
        ),
        Mistake(
            "keys_not_normalised",
            "Your queries are normalised, but the keys and values of self-attention are not.",
            "In self-attention all three come from the same tensor.",
            {self_attention: f"self.self_attn(h, x, {mask})"},
        ),
        Mistake(
            "attention_result_indexed",
            "You take `[0]` of the attention layer's result, which is the first sequence alone.",
            "`attention` returns a pair, but `MultiHeadAttention` returns just the output.",
            {self_attention: f"{self_attention}[0]"},
        ),
        Mistake(
            "mask_not_passed",
            f"`{mask}` never reaches self-attention.",
            "Pass it on, in both placements.",
            {f", mask={mask}": ""},
        ),
        Mistake(
            "mask_passed_as_memory",
            "You pass the mask where the attention layer expects `memory`.",
            "Its second argument is `memory`. Pass the mask by name.",
            {f"mask={mask}": mask},
        ),
        Mistake(
            "dropout_in_eval_mode",
            "Your dropout is still on in eval mode.",
            "`F.dropout` has to be told the mode. An `nn.Dropout` knows it, if made in `__init__`.",
            {"nn.Dropout(dropout)": "lambda h: F.dropout(h, dropout)"},
        ),
        Mistake(
            "dropout_missing",
            "Your block drops nothing in training.",
            "Making the dropout is not enough. It has to act on each sublayer's output.",
            no_dropout,
        ),
        no_dropout_on("self_attn"),
        no_dropout_on("ffn"),
        Mistake(
            "dropout_on_the_stream",
            "Your dropout acts after the add, so it cuts the skip path too.",
            "Only the branch is thinned. The stream must get through whole.",
            no_dropout | _steps("self.dropout(x + f(norm(x)))", "norm(self.dropout(x + f(x)))"),
        ),
        Mistake(
            "dropout_on_the_stream",
            "Your dropout acts on the result of a whole step, so it cuts the skip path too.",
            "Only the branch is thinned. The stream must get through whole.",
            no_dropout | _steps("self.dropout(x + f(norm(x)))", "self.dropout(norm(x + f(x)))"),
        ),
        Mistake(
            "dropout_before_the_sublayer",
            "Your dropout acts on a sublayer's input.",
            "It belongs on the output, just before the add.",
            no_dropout | _steps("x + f(self.dropout(norm(x)))", "norm(x + f(self.dropout(x)))"),
        ),
        Mistake(
            "dropout_before_the_sublayer",
            "Your dropout acts on the input of `ffn`.",
            "It belongs on the output, just before the add.",
            {"self.dropout(self.ffn(h))": "self.ffn(self.dropout(h))"},
        ),
        Mistake(
            "dropout_twice",
            "Each sublayer's output is scaled otherwise than by one dropout, as it is by two.",
            "That drops more than the rate asks for. Once, just before the add, is enough.",
            _steps("x + self.dropout(f(norm(x)))", "norm(x + self.dropout(f(x)))"),
        ),
        Mistake(
            "dropout_rate_ignored",
            "Your dropout has a rate of its own, whatever `dropout` is.",
            "Give it the rate that `__init__` receives.",
            {"nn.Dropout(dropout)": "nn.Dropout(0.1)"},
        ),
        Mistake(
            "dropout_rate_ignored",
            "Your dropout has torch's default rate of 0.5, whatever `dropout` is.",
            "Give it the rate that `__init__` receives.",
            {"nn.Dropout(dropout)": "nn.Dropout()"},
        ),
        Mistake(
            "changes_input",
            "Your block changes the tensor that its caller passed in.",
            "`x += ...` works in place. Make a new tensor instead.",
            _steps("x.add_(f(norm(x)))", "norm(x.add_(f(x)))"),
        ),
    )
