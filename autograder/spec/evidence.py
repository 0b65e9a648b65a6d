"""What a probe brings back. It is plain data, so it can cross from an untrusted process."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["bool", "int", "float", "text"]
FaultKind = Literal[
    "not_started",
    "error",
    "missing_return",
    "wrong_return",
    "wrong_signature",
    "misnamed_submodule",
    "wrong_parameter_shape",
    "missing_super_init",
    "not_a_parameter",
    "plain_list",
    "shared_submodule",
    "off_limits",
    "broken_backward",
    "stopped",
]


@dataclass(frozen=True)
class Array:
    """A tensor, a number or a word. `data` holds bools, int64s, float64s or UTF-8."""

    kind: Kind
    shape: tuple[int, ...]
    data: bytes
    is_tensor: bool = False
    has_gradient: bool = False


@dataclass(frozen=True)
class Fault:
    """Why a trial ended early. `stopped` is for a grader whose limits ended it."""

    kind: FaultKind
    message: str
    line: str = ""
    inputs: str = ""


@dataclass(frozen=True)
class Observation:
    """What one criterion's trial recorded, up to its fault if it had one."""

    values: dict[str, Array] = field(default_factory=dict)
    fault: Fault | None = None
    advice: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """One answer on one seed. A criterion with no observation takes `fault`, and fails."""

    observations: dict[str, Observation] = field(default_factory=dict)
    fault: Fault | None = None
    uses: tuple[str, ...] = ()  # earlier exercises whose learner-written versions it calls
    printed: str = ""
    renames: tuple[tuple[str, str], ...] = ()  # it was tried with each first path as the second

    def of(self, criterion: str) -> Observation:
        if criterion in self.observations:
            return self.observations[criterion]
        return Observation(fault=self.fault or Fault("stopped", "This part did not run."))
