"""What a criterion uses to make inputs, call an answer and record what came back.

The same trial runs on the learner's answer, on the reference and on each known mistake.
It never decides anything: the judge compares the records.
"""

import operator
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from autograder.spec import weights
from autograder.spec.arrays import pack
from autograder.spec.evidence import Array
from autograder.spec.faults import TrialFault

TOLERANCE = 1e-3
CUTS_THE_GRAPH = "`.detach()`, `.item()`, `torch.tensor(...)` and NumPy all cut the graph."
Module = TypeVar("Module", bound=nn.Module)
# Words the first difference, given its index, the expected array and the learner's.
Describe = Callable[[tuple[int, ...], np.ndarray, np.ndarray], str]
# Is told of each record as it is made, and may end the trial by raising.
OnRecord = Callable[[str, Array], None]


@dataclass(frozen=True)
class Note:
    """How to judge one record. The judge takes notes from the reference's trial alone."""

    role: Literal["value", "gradient", "same", "differ"]
    axes: tuple[str, ...] = ()
    tolerance: float = TOLERANCE
    draw: bool = False
    describe: Describe | None = None


class Trial:
    def __init__(
        self,
        reference: Any,
        seed: str,
        caller: Callable[..., Any] = operator.call,
        on_record: OnRecord | None = None,
    ) -> None:
        self.random = random.Random(seed)
        self.generator = torch.Generator().manual_seed(self.random.getrandbits(62))
        self.values: dict[str, Array] = {}
        self.notes: dict[str, Note] = {}
        self.advice: list[str] = []
        self.changed_input = False
        self.in_call = False  # stays set if the latest call raised
        self._latest: tuple[tuple[Any, ...], dict[str, Any]] = (), {}
        self._reference = reference
        self._caller = caller
        self._on_record = on_record

    @property
    def inputs(self) -> str:
        """What the latest call was given, in words."""
        args, kwargs = self._latest
        labels = [""] * len(args) + [f"{name}=" for name in kwargs]
        return ", ".join(map(_summary, labels, [*args, *kwargs.values()]))

    def sizes(self, count: int, low: int = 2) -> list[int]:
        """Sizes that all differ, so that no two axes can be confused unnoticed."""
        return self.random.sample(range(low, low + count + 2), count)

    def normal(self, *shape: int, scale: float = 1.0) -> Tensor:
        """Random floats that `gradients` can differentiate by."""
        return (torch.randn(shape, generator=self.generator) * scale).requires_grad_()

    def integers(self, *shape: int, low: int = 0, high: int) -> Tensor:
        """Random integers from `low` up to, but not including, `high`."""
        return torch.randint(low, high, shape, generator=self.generator)

    def mask(self, *shape: int) -> Tensor:
        """A random mask whose every row allows a key and blocks a key."""
        order = torch.rand(shape, generator=self.generator).argsort(dim=-1)
        return order < self.integers(*shape[:-1], 1, low=1, high=shape[-1])

    def fill(self, module: Module) -> Module:
        """Give known weights to a helper module that the trial made itself."""
        weights.inject(module, weights.parameter_shapes(module), self.generator)
        return module.eval()

    def build(self, answer: Any, *args: Any, **kwargs: Any) -> Any:
        """Construct the answer's class, in eval mode, with known weights by parameter name."""
        module = self.call(answer, *args, **kwargs)
        if not isinstance(module, nn.Module):
            raise TrialFault("wrong_return", "Your class must be a subclass of `nn.Module`.")
        if "_parameters" not in vars(module):
            raise TrialFault("missing_super_init", "Your module was never set up by `nn.Module`.")
        shapes = weights.reference_shapes(self._reference, args, kwargs)
        weights.inject(module, shapes, self.generator)
        return module.eval()

    def call(self, answer: Any, *args: Any, **kwargs: Any) -> Any:
        """Call the learner's code, on copies of the tensors, and insist on a result."""
        result = self.run(answer, *args, **kwargs)
        if result is None:
            raise TrialFault("missing_return", "Your code returned `None`.")
        return result

    def run(self, answer: Any, *args: Any, **kwargs: Any) -> Any:
        """`call`, for code that need not return anything."""
        given = [*args, *kwargs.values()]
        copies = [value.clone() if isinstance(value, Tensor) else value for value in given]
        self._latest = args, kwargs
        keywords = dict(zip(kwargs, copies[len(args) :], strict=True))
        self.in_call = True
        result = self._caller(answer, *copies[: len(args)], **keywords)
        self.in_call = False
        self.changed_input |= any(map(_was_changed, given, copies))
        return result

    def unpack(self, result: Any, *names: str) -> tuple[Any, ...]:
        """A result that must be a tuple of these things."""
        if not isinstance(result, tuple | list) or len(result) != len(names):
            message = f"Your code should return {len(names)} things: `({', '.join(names)})`."
            raise TrialFault("wrong_return", message)
        return tuple(result)

    def record(
        self,
        name: str,
        value: Any,
        axes: str = "",
        *,
        tolerance: float = TOLERANCE,
        draw: bool = False,
        describe: Describe | None = None,
    ) -> None:
        """Something that must equal the reference's. `axes` names its axes: "batch seq d_model".

        `tolerance=math.inf` asks for the shape alone. `draw` shows its last two axes as a picture.
        """
        self._keep(name, value, Note("value", tuple(axes.split()), tolerance, draw, describe))

    def gradients(self, output: Tensor, module: nn.Module | None = None, **inputs: Tensor) -> None:
        """Record the gradients of inputs and parameters, under a random upstream gradient."""
        if module is not None:
            inputs |= dict(module.named_parameters(remove_duplicate=False))
        upstream = torch.randn(output.shape, generator=self.generator, dtype=output.dtype)
        wanted = {name: tensor for name, tensor in inputs.items() if tensor.requires_grad}
        found: dict[str, Tensor | None] = {}
        if output.requires_grad:
            try:
                # Passing `upstream` to grad() would import sympy, which takes half a second.
                total, tensors = (output * upstream).sum(), list(wanted.values())
                results = torch.autograd.grad(total, tensors, retain_graph=True, allow_unused=True)
            except RuntimeError as error:
                raise TrialFault("broken_backward", str(error).split(":")[0]) from error
            found = dict(zip(wanted, results, strict=True))
        for name, tensor in inputs.items():
            gradient = found.get(name)
            gradient = torch.zeros_like(tensor) if gradient is None else gradient
            self._keep(f"gradient of `{name}`", gradient, Note("gradient"))

    def same(self, if_broken: str, left: Any, right: Any, tolerance: float = TOLERANCE) -> None:
        """A property: these two must agree. `if_broken` is the headline when they do not."""
        self._keep(if_broken, _pair(left, right), Note("same", tolerance=tolerance))

    def differ(self, if_broken: str, left: Any, right: Any) -> None:
        """A property: these two must not agree."""
        self._keep(if_broken, _pair(left, right), Note("differ"))

    def advise(self, advice: str) -> None:
        """A note that costs no points. It is shown only once the answer passes."""
        self.advice.append(advice)

    def advise_on_gradients(self, output: Tensor, **inputs: Tensor) -> None:
        """A note for each input that no gradient reaches, where gradients earn no points."""
        if isinstance(output, Tensor) and output.requires_grad:
            with suppress(RuntimeError):  # a change in place, which is as free of charge
                found = torch.autograd.grad(output.sum(), [*inputs.values()], allow_unused=True)
                cut = [f"`{n}`" for n, each in zip(inputs, found, strict=True) if each is None]
                if cut:
                    self.advise(f"No gradient reaches {' or '.join(cut)}. {CUTS_THE_GRAPH}")

    def _keep(self, name: str, value: Any, note: Note) -> None:
        if name in self.notes:
            raise KeyError(f"a trial recorded {name!r} twice")
        self.values[name] = pack(value)
        self.notes[name] = note
        if self._on_record:
            self._on_record(name, self.values[name])


def _pair(left: Any, right: Any) -> Tensor:
    if type(left) is bool and type(right) is bool:
        return torch.from_numpy(np.array([left, right], float))
    both = (torch.as_tensor(side).detach().double() for side in (left, right))
    return torch.stack(torch.broadcast_tensors(*both))


def _was_changed(original: Any, copy: Any) -> bool:
    if not isinstance(original, Tensor) or torch.equal(original, copy):
        return False
    return original.shape != copy.shape or not original.allclose(copy, 0, 0, equal_nan=True)


def _summary(label: str, value: Any) -> str:
    if isinstance(value, Tensor):
        kind = "bool tensor" if value.dtype == torch.bool else "tensor"
        return f"{label}{kind} {tuple(value.shape)}"
    if value is None or isinstance(value, int | float | str):
        return f"{label}{value!r}"
    return f"{label}<{getattr(value, '__name__', type(value).__name__)}>"
