"""Steps that the trials of several layers share."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.trial import Trial


def values_of(trial: Trial, module: Any, *inputs: Any) -> Any:
    """`trial.call`, where another criterion looks at the gradients. It is quicker without."""
    with torch.no_grad():
        return trial.call(module, *inputs)


def record_other_axes(layer: Any, trial: Trial, d_model: int) -> None:
    """For a layer that takes (..., d_model)."""
    trial.record("output for a single token", trial.call(layer, trial.normal(d_model)), "d_model")
    trial.record(
        "output for one sequence",
        trial.call(layer, trial.normal(*trial.sizes(1), d_model)),
        "seq d_model",
    )
    trial.record("output for four axes", trial.call(layer, trial.normal(*trial.sizes(3), d_model)))


def call_in_both_modes(layer: Any, trial: Trial, *inputs: Tensor, **options: Tensor) -> Any:
    """The output in eval mode, of a layer that has no dropout and keeps no statistics."""
    training = trial.call(layer.train(), *inputs, **options)
    output = trial.call(layer.eval(), *inputs, **options)
    trial.same(
        "Your layer gives another output in training mode. It needs no dropout.", training, output
    )
    return output
