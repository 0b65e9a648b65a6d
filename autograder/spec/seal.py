"""An instructor's exercise without its answer: the trials' code, and what the answer recorded.

It is plain data, so it travels in a notebook, to a worker and into a confined process. It is
stored too: add fields with defaults, and never rename one. Nothing here loads torch.
"""

import base64
import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from autograder.errors import UserError
from autograder.spec.evidence import Array, Observation
from autograder.storage import FORMAT

Shapes = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Inputs:
    """What the trials need on one seed, and cannot be trusted to work out again."""

    # By the seed of a trial's generator: the random tensors that it drew, with each one's function.
    draws: dict[int, list[tuple[str, Array]]]
    shapes: dict[str, Shapes]  # of a reference class's parameters, by its arguments


@dataclass(frozen=True)
class Due:
    """One of the reference's records, and how to judge it."""

    value: Array
    role: Literal["value", "gradient", "same", "differ"]
    axes: tuple[str, ...]
    tolerance: float
    draw: bool


@dataclass(frozen=True)
class SealedMistake:
    id: str
    headline: str
    nudge: str
    observations: tuple[Observation, ...]  # one a criterion, on the visible seed


@dataclass(frozen=True)
class Seal:
    id: str
    lesson: str
    number: str  # as in its heading
    title: str
    code: str  # a module with the trials, and the learner's stub in place of the reference
    criteria: tuple[tuple[str, float, str], ...]  # name, points and the trial's name in `code`
    hints: tuple[str, ...] = ()
    barred_operations: tuple[str, ...] = ()
    barred_code: tuple[str, ...] = ()  # as module:name
    may_change_inputs: bool = False
    inputs: dict[int, Inputs] = field(default_factory=dict)  # by seed
    due: dict[int, dict[str, dict[str, Due]]] = field(default_factory=dict)  # seed, criterion, name
    mistakes: tuple[SealedMistake, ...] = ()
    model_answer: str = ""  # for the grader's control run

    def without_secrets(self, visible: int, *others: int) -> "Seal":
        """What a learner may have, and with it the inputs alone of the `others` of the seeds."""
        inputs = {seed: self.inputs[seed] for seed in (visible, *others)}
        return replace(self, inputs=inputs, due={visible: self.due[visible]}, model_answer="")


def packed(data: object) -> str:
    """Plain data as one word of text, which says what format it is in."""
    return base64.b64encode(zlib.compress(msgspec.msgpack.encode([FORMAT, data]), 9)).decode()


def unpacked(text: str) -> Any:
    try:
        version, data = msgspec.msgpack.decode(zlib.decompress(base64.b64decode(text)))
    except (ValueError, zlib.error, msgspec.MsgspecError):
        raise UserError("This check is damaged. Take its cell from a fresh copy.") from None
    if version > FORMAT:
        raise UserError(
            "This check comes from a later release. Install the .whl file that came with your "
            "notebooks (pip install --force-reinstall --no-deps FILE) and restart the kernel."
        )
    return data


def from_text(text: str) -> Seal:
    return msgspec.convert(unpacked(text), Seal)
