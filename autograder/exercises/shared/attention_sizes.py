"""Counting the parameters of multi-head attention, on paper."""

from autograder.spec.paper import Slip, Step


def attention_parameters(name: str, prompt: str, d_model: int, heads: int) -> Step:
    one_projection = d_model * d_model + d_model
    slips = (
        Slip(
            "biases_left_out",
            "You left out the biases.",
            "A linear layer has one for each of its outputs.",
            lambda _: 4 * d_model * d_model,
        ),
        Slip(
            "three_projections",
            "You counted three projections.",
            "What happens after the heads are merged?",
            lambda _: 3 * one_projection,
        ),
        Slip(
            "projections_for_each_head",
            "You gave every head four projections of the full size.",
            "The heads are slices of the same four projections.",
            lambda _: 4 * one_projection * heads,
        ),
    )
    return Step(
        name,
        prompt,
        lambda _: 4 * one_projection,
        slips,
        working=f"4 projections × ({d_model}×{d_model} weights + {d_model} biases)",
    )
