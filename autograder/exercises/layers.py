"""Steps that the trials of several layers share."""

from typing import Any

from torch import Tensor

from autograder.spec.trial import Trial


def record_other_axes(layer: Any, t: Trial, d_model: int) -> None:
    """For a layer that takes (..., d_model)."""
    t.record("output for a single token", t.call(layer, t.normal(d_model)), "d_model")
    t.record(
        "output for one sequence", t.call(layer, t.normal(*t.sizes(1), d_model)), "seq d_model"
    )
    t.record("output for four axes", t.call(layer, t.normal(*t.sizes(3), d_model)))


def call_in_both_modes(layer: Any, t: Trial, *inputs: Tensor, **options: Tensor) -> Any:
    """The output in eval mode, of a layer that has no dropout and keeps no statistics."""
    training = t.call(layer.train(), *inputs, **options)
    output = t.call(layer.eval(), *inputs, **options)
    t.same(
        "Your layer gives another output in training mode. It needs no dropout.", training, output
    )
    return output
