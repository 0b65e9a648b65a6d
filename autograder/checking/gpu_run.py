"""Running a right answer's trials again on the pretend GPU, and wording what went wrong there."""

import linecache
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

import torch
from torch import Tensor, nn

from autograder.checking.gpu_rules import Rule, WouldFail, tensors_in
from autograder.checking.kernel_state import standard_state
from autograder.checking.learner_code import LearnerCode, names_loaded, quote_code
from autograder.checking.pretend_gpu import GPU, PretendGPU, is_on_gpu, memory_of
from autograder.checking.seeds import VISIBLE_SEED
from autograder.checking.watch import watching_new_threads
from autograder.spec.curriculum import curriculum
from autograder.spec.exercise import CodeExercise
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial

Line = tuple[CodeType, int]
_FAILS = "This would fail on a GPU, because"
_PASS_DEVICE = "Pass `device=`, with the device of an input."
_KEEP_IT = "Keep it with `self.register_buffer`, so that it moves with the module."
_NOTES: dict[Rule, str] = {
    "numpy": f"{_FAILS} NumPy cannot read a tensor that is there ({{}}). Stay in torch.",
    "generator": f"{_FAILS} the generator is on another device than the numbers it draws ({{}}). "
    "Make it with `torch.Generator(device)`, or use none.",
    "float64": "This would fail on Apple's GPU, which has no float64 ({}). Stay in float32.",
    "integers": "This would fail on NVIDIA's GPUs, which do not multiply matrices of integers "
    "({}). Make them floats first.",
    "named": "This asks for a GPU by name, so it fails whenever its inputs are somewhere else "
    "({}). Use the device of an input.",
}
# Torch shows no mode these calls, so they are looked for in the text.
_UNSEEN_FACTORY = re.compile(r"Tensor\(|from_numpy\(")


@dataclass(frozen=True)
class GpuNote:
    """Why an answer would crash on a GPU. One that names a GPU may crash on the CPU too."""

    text: str
    names_a_gpu: bool


def gpu_note(
    exercise: CodeExercise, answer: Any, substitute: tuple[str, ...] = ()
) -> GpuNote | None:
    """The note for an answer that passes on the CPU, or None if it runs on the pretend GPU too."""
    if isinstance(answer, nn.Module) and isinstance(exercise.reference, type):
        answer = type(answer)
    code, blocks = LearnerCode(answer), curriculum().earlier_references(exercise)
    gpu = _TrialsOnGPU(exercise, code)
    references = {name: blocks[name] for name in substitute}
    with standard_state(), code.replacing(references), watching_new_threads(gpu), gpu:
        for criterion in exercise.criteria:
            seed = f"{VISIBLE_SEED} {exercise.id} {criterion.name}"
            try:
                criterion.trial(answer, _Unrecorded(exercise.reference, seed, gpu.call))
            except WouldFail as failure:
                return GpuNote(gpu.note(failure), failure.rule == "named")
            except (Exception, SystemExit, TrialFault):
                continue  # the answer has passed, so this is a limit of the pretence
    return None


class _Unrecorded(Trial):
    """The values have been judged already."""

    def record(self, *args: Any, **kwargs: Any) -> None:
        pass

    same = differ = gradients = advise_on_gradients = record


class _TrialsOnGPU(PretendGPU):
    """Whatever a trial makes is on the GPU, so all that an answer is given is, however deep."""

    def __init__(self, exercise: CodeExercise, code: LearnerCode) -> None:
        super().__init__()
        self._placement, self._code = exercise.placement, code
        trials = (criterion.trial for criterion in exercise.criteria)
        self._trials = {id(getattr(each, "__globals__", None)) for each in trials}
        self._packages = (curriculum().package, "autograder.spec")
        self._is_calling = self._has_doubles = False
        self._origins: dict[int, tuple[Any, Line]] = {}  # of the answer's CPU tensors, by memory

    def call(self, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self._placement != "cpu":
            args, kwargs = tuple(map(_moved, args)), {k: _moved(v) for k, v in kwargs.items()}
        given = [*args, *kwargs.values()]
        self._has_doubles = any(each.dtype == torch.float64 for each in tensors_in(given))
        self._is_calling = True
        try:
            result = answer(*args, **kwargs)
            if self._placement != "cpu":
                self._inspect(result, given)
        finally:
            self._is_calling = False
        return result

    def _inspect(self, result: Any, given: list[Any]) -> None:
        """Move a new module as a lesson would, and insist that results stay with their inputs."""
        made = tensors_in([result])
        if isinstance(result, nn.Module):
            made = [*(result.to(GPU) if self._placement == "moved" else result).parameters()]
        has_device = tensors_in(given) or any(type(each) is torch.device for each in given)
        for tensor in made:
            if not is_on_gpu(tensor):
                if not (has_device or any(isinstance(each, nn.Module) for each in given)):
                    tensor.to(GPU)
                elif tensor.ndim:
                    raise WouldFail("mixed", "the result is on the CPU", tensor)

    def _author(self) -> FrameType | None:
        """The answer's frame that is running, or None if the trial's own code is."""
        frame: FrameType | None = sys._getframe()
        while frame and not self._code.owns(frame):
            module = frame.f_globals.get("__name__") or ""
            is_trials = id(frame.f_globals) in self._trials or module.startswith(self._packages)
            if is_trials and frame.f_code.co_name != "__torch_function__":
                return None
            frame = frame.f_back
        return frame

    def goes_to_gpu(self, device: Any) -> bool:
        if device is None:
            return self._placement != "cpu" and not self._author()
        to_gpu = super().goes_to_gpu(device)
        if to_gpu and device not in (GPU, str(GPU), GPU.index) and (frame := self._author()):
            # `x.device.type` is a name too, but the right one.
            reads_type = "type" in names_loaded(frame.f_code, "LOAD_ATTR")
            if str(device) != GPU.type or not reads_type:
                raise WouldFail("named", f"`{device}` is asked for by name")
        return to_gpu

    def refuse(self, failure: WouldFail) -> None:
        if failure.rule == "float64" and self._has_doubles:
            return
        left = failure.tensor if self._is_calling else None
        if self._author() or (left is not None and self._origin(left)):
            raise failure

    def made_on_cpu(self, result: Any, sources: list[Tensor]) -> None:
        if result is None:
            return
        origins = (self._origins.get(id(memory_of(each))) for each in sources)
        line = next((origin[1] for origin in origins if origin), None)
        if line is None and not sources and (frame := self._author()):
            line = frame.f_code, frame.f_lineno
        for memory in map(memory_of, tensors_in([result])) if line else ():
            self._origins.setdefault(id(memory), (memory, line))  # type: ignore[arg-type]

    def _origin(self, tensor: Tensor) -> str:
        """The learner's line that put a tensor on the CPU, quoted, or ""."""
        if known := self._origins.get(id(memory_of(tensor))):
            return quote_code(*known[1])
        for code in self._code.code_reached():
            for _, _, number in code.co_lines():
                if number and _UNSEEN_FACTORY.search(linecache.getline(code.co_filename, number)):
                    return quote_code(code, number)
        return ""

    def note(self, failure: WouldFail) -> str:
        places = traceback.walk_tb(failure.__traceback__)
        lines = [(frame.f_code, number) for frame, number in places if self._code.owns(frame)]
        failing = quote_code(*lines[-1]) if lines else ""
        origin = "" if failure.tensor is None else self._origin(failure.tensor)
        if failure.rule != "mixed":
            return _NOTES[failure.rule].format(failing or origin or "in what it returns")
        if not origin:
            return (
                f"{_FAILS} it uses a tensor that stays on the CPU "
                f"({failing or 'in what it returns'}). Move it to the device of an input."
            )
        advice = _PASS_DEVICE
        if ", in __init__" in origin and self._placement == "moved":
            advice = _KEEP_IT
        elif _UNSEEN_FACTORY.search(origin):
            advice = "Use `torch.tensor` and pass it `device=`, with the device of an input."
        elif "cpu" in origin or ".type(" in origin:
            advice = "Leave it on the device of the inputs."
        return f"{_FAILS} it makes a tensor on the CPU ({origin}). {advice}"


def _moved(value: Any) -> Any:
    if isinstance(value, torch.device) and value.type == "cpu":
        return GPU
    return value.to(GPU) if isinstance(value, Tensor) and not is_on_gpu(value) else value
