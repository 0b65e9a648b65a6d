"""A learner's module as a trial sees it, once it is given the exercise's names."""

import operator
from collections.abc import Callable
from itertools import islice
from typing import Any, Self

from torch import Tensor, nn

from autograder.checking.findings import Expected, findings, sealed_expectations
from autograder.checking.other_names import LISTS, Naming, at, namings, same_numbers
from autograder.checking.seeds import VISIBLE_SEED
from autograder.spec.evidence import Observation
from autograder.spec.exercise import CodeExercise, Criterion
from autograder.spec.trial import Trial

Caller = Callable[..., Any]
# Runs a criterion's trial on a class, making every call through the caller.
Runner = Callable[[Any, Criterion, Caller], tuple[Observation, Trial]]
MAX_NAMINGS = 48


def right_naming(exercise: CodeExercise, answer: Any, run: Runner) -> Naming | None:
    """Names under which the answer meets every criterion, if there are any."""
    built: dict[Any, nn.Module] = {}

    def keeping(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if function is answer or function is exercise.reference:
            built.setdefault(function, result)
        return result

    trials = {c: run(exercise.reference, c, keeping)[1] for c in exercise.criteria}
    expected = {c.name: Expected(trial.values, trial.notes) for c, trial in trials.items()}
    if exercise.seal:
        expected = sealed_expectations(exercise.seal, VISIBLE_SEED)
    run(answer, exercise.criteria[0], keeping)
    if not isinstance(built.get(answer), nn.Module):
        return None

    def is_right(naming: Naming) -> bool:
        renaming = under(naming, answer, operator.call)
        return not any(
            any(findings(run(answer, criterion, renaming)[0], expected[criterion.name]))
            for criterion in exercise.criteria
        )

    ours, theirs = built[exercise.reference], built[answer]
    candidates = list(islice(namings(ours, theirs), MAX_NAMINGS))
    # Last, since most checks never look at such a number, and it then needs no other name.
    if numbers := same_numbers(ours, theirs):
        candidates += [naming | numbers for naming in candidates]
    return next(filter(is_right, candidates), None)


def under(naming: Naming, answer: Any, caller: Caller) -> Caller:
    """A caller that hands back each new instance of the answer under the exercise's names."""

    def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = caller(function, *args, **kwargs)
        if function is not answer:
            return result
        view = _View(result, _spelt_out(naming, result), "")
        named = set(map(id, view.parameters()))
        for index, parameter in enumerate(result.parameters()):
            if id(parameter) not in named:  # so that a spare one is still counted
                view.register_parameter(f"spare_{index}", parameter)
        return view

    return call


def _spelt_out(naming: Naming, module: nn.Module) -> Naming:
    """With an index for each `*`, and without what this instance does not have."""
    found, pending = {}, list(naming.items())
    for ours, theirs in pending:
        before, star, _ = theirs.partition(".*")
        try:
            member = at(module, before)
        except AttributeError:
            continue
        if not star:
            found[ours] = theirs
        elif isinstance(member, LISTS):
            indices = map(str, range(len(member)))
            pending += [(ours.replace("*", i, 1), theirs.replace("*", i, 1)) for i in indices]
    return found


class _View(nn.Module):
    """Holds one submodule's members under the right names, and passes all else on to it."""

    def __init__(self, root: nn.Module, naming: Naming, path: str) -> None:
        super().__init__()
        inner = at(root, naming[path]) if path in naming else nn.Module() if path else root
        prefix = f"{path}." if path else ""
        inside = [ours.removeprefix(prefix) for ours in naming if ours.startswith(prefix)]
        for name in dict.fromkeys(each.partition(".")[0] for each in inside):
            member = _member(root, naming, prefix + name)
            if isinstance(member, Tensor) and not isinstance(member, nn.Parameter):
                self.register_buffer(name, member)
            else:
                setattr(self, name, member)
        paths = {name: naming[prefix + name] for name in inside if prefix + name in naming}
        vars(self).update(_root=root, _inner=inner, _paths=paths)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner(*args, **kwargs)

    def train(self, mode: bool = True) -> Self:
        self._inner.train(mode)
        return super().train(mode)

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            return getattr(vars(self).get("_inner"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_paths", ()):
            owner, _, last = self._paths[name].rpartition(".")
            setattr(at(self._root, owner) if owner else self._root, last, value)
        elif name == "forward":
            self._inner.forward = value
        super().__setattr__(name, value)


def _member(root: nn.Module, naming: Naming, path: str) -> Any:
    inside = {a: b for a, b in naming.items() if a.startswith(f"{path}.")}
    if path in naming and all(b == naming[path] + a[len(path) :] for a, b in inside.items()):
        return at(root, naming[path])
    view = _View(root, naming, path)
    return nn.ModuleList(view.children()) if f"{path}.0" in naming else view
