"""Recording what an instructor's reference and mistakes do, and measuring the check."""

import signal
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from itertools import combinations, islice
from typing import Any

from torch import nn

from autograder.authoring import proof
from autograder.authoring.own.files import OwnExercise
from autograder.authoring.own.parts import Parts
from autograder.checking.findings import Expected, findings, holds
from autograder.checking.kernel_state import standard_state
from autograder.checking.probe import INPUTS_CHANGED, observe
from autograder.checking.seeds import VISIBLE_SEED
from autograder.spec.arrays import unpack
from autograder.spec.draws import KeepDraws
from autograder.spec.edits import EditError
from autograder.spec.evidence import Observation
from autograder.spec.exercise import CodeExercise, Criterion, Mistake
from autograder.spec.seal import Due, Inputs, Seal, SealedMistake, from_text, packed
from autograder.spec.trial import Trial
from autograder.spec.unsealing import arguments_key, unseal
from autograder.spec.weights import parameter_shapes

LONGEST_SEAL = 200_000  # characters in a learner's notebook
_MOST_PAIRS = 15
_SECOND_SLIP = "Your numbers are those of this slip and one more."


def _observed(exercise: CodeExercise, answer: Any, seed: int) -> list[tuple[Observation, Trial]]:
    runs, changed = [], False
    for criterion in exercise.criteria:
        runs.append(observe(exercise, answer, criterion, seed, changed))
        changed = runs[-1][1].changed_input
    return runs


def _require_sound(own: OwnExercise, seed: int) -> None:
    exercise = own.exercise
    runs, again = (_observed(exercise, exercise.reference, seed) for _ in range(2))
    for criterion, (seen, trial), (repeat, _) in zip(exercise.criteria, runs, again, strict=True):
        fails = f"the reference fails its own trial, {criterion.name!r}"
        fails += "" if seed == VISIBLE_SEED else ", on other random inputs"
        if fault := seen.fault:
            place = f" At {fault.line}" if fault.line else ""
            inputs = f" It was called with: {fault.inputs}" if fault.inputs else ""
            raise own.refuse(f"{fails}. {fault.message}{place}{inputs}")
        for name, note in trial.notes.items():
            value = unpack(trial.values[name])
            if note.role in ("same", "differ") and not holds(value, note):
                way_out = " If it should, set `may_change_inputs=True`." * (name == INPUTS_CHANGED)
                raise own.refuse(f"{fails}. {name}{way_out}")
            if value.dtype.kind == "f" and (value != value).any():
                raise own.refuse(f"{fails}. There is NaN in its {name}.")
        if not trial.notes.keys() - {INPUTS_CHANGED}:
            raise own.refuse(f"{criterion.name!r} cannot fail. It needs a `trial.record(...)`.")
        if any(findings(repeat, Expected(trial.values, trial.notes))):
            raise own.refuse(f"{criterion.name!r} differs from run to run. Draw only from `trial`.")


def _record(own: OwnExercise, seal: Seal, seed: int) -> None:
    """Add one seed to the seal, from the public trials, just as they will run later."""
    reference, sealed = own.exercise.reference, unseal(seal)
    inputs = Inputs({}, {})
    # The stub reads its shapes from the seal, as each is found. The draws are not to be repeated.
    seal.inputs[seed], seal.due[seed] = replace(inputs, draws={}), {}

    def building(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        made = function(*args, **kwargs)
        if function is reference and isinstance(made, nn.Module):
            inputs.shapes[arguments_key(args, kwargs)] = dict(parameter_shapes(made))
        return made

    def keeping(criterion: Criterion, answer: Any, trial: Trial) -> None:
        with KeepDraws(trial, inputs.draws.setdefault(trial.generator.initial_seed(), [])):
            criterion.trial(answer, trial)

    kept = (replace(each, trial=partial(keeping, each)) for each in sealed.criteria)
    recording = replace(sealed, criteria=tuple(kept))
    for criterion in recording.criteria:
        seen, trial = observe(recording, reference, criterion, seed, caller=building)
        if seen.fault:
            raise own.refuse(f"{criterion.name!r} cannot run on its own. {seen.fault.message}")
        seal.due[seed][criterion.name] = {
            name: Due(trial.values[name], note.role, note.axes, note.tolerance, note.draw)
            for name, note in trial.notes.items()
        }
    seal.inputs[seed] = inputs


def _made(own: OwnExercise, *mistakes: Mistake) -> Any:
    try:
        return own.exercise.define(own.exercise.source_with(*mistakes))
    except EditError as error:
        raise own.refuse(f"the mistake {str(error).partition(', ')[2]}") from None
    except Exception as error:
        raise own.refuse(f"the mistake {mistakes[0].id} is not working code: {error!r}") from None


def _mistakes(own: OwnExercise, sealed: CodeExercise) -> Iterator[SealedMistake]:
    def seen(*mistakes: Mistake) -> tuple[Observation, ...]:
        runs = (each for each, _ in _observed(sealed, _made(own, *mistakes), VISIBLE_SEED))
        # A fault quotes the line that raised, which is a line of the answer.
        return tuple(replace(e, fault=e.fault and replace(e.fault, line="")) for e in runs)

    known = own.exercise.mistakes
    yield from (SealedMistake(each.id, each.headline, each.nudge, seen(each)) for each in known)
    pairs = (pair for pair in combinations(known, 2) if own.exercise.can_combine(*pair))
    for first, second in islice(pairs, _MOST_PAIRS):
        if not any(each.fault for each in seen(first, second)):
            nudge = f"{first.nudge} {_SECOND_SLIP}"
            yield SealedMistake(first.id, first.headline, nudge, seen(first, second))


def _import_path(own: OwnExercise, thing: Any) -> str:
    if getattr(thing, "__module__", None) in (None, own.names["__name__"]):
        raise own.refuse("`OffLimits.code` takes functions and classes of installed libraries.")
    return f"{thing.__module__}:{thing.__qualname__}"


def seal_exercise(own: OwnExercise, parts: Parts, lesson: str, number: str, hidden: int) -> Seal:
    """The whole seal, with the `hidden` seed's records and the model answer."""
    exercise = own.exercise
    criteria = zip(exercise.criteria, parts.trials, strict=True)
    seal = Seal(
        id=exercise.id,
        lesson=lesson,
        number=number,
        title=exercise.title,
        code=parts.public,
        criteria=tuple((each.name, float(each.points), trial) for each, trial in criteria),
        hints=astuple(exercise.hints) if exercise.hints else (),
        barred_operations=tuple(exercise.off_limits.operations),
        barred_code=tuple(_import_path(own, each) for each in exercise.off_limits.code),
        may_change_inputs=exercise.may_change_inputs,
        model_answer=parts.model_answer,
    )
    with standard_state():
        # More seeds than are needed, so that next year's secret is unlikely to find a fault.
        for seed in (VISIBLE_SEED, hidden, 1, 2, 3):
            _require_sound(own, seed)
        for seed in (VISIBLE_SEED, hidden):
            _record(own, seal, seed)
        seal = replace(seal, mistakes=tuple(_mistakes(own, unseal(seal))))
    if len(packed(seal.without_secrets(VISIBLE_SEED))) > LONGEST_SEAL:
        raise own.refuse("its records are too large for a notebook. Use smaller tensors.")
    sealed = unseal(from_text(packed(seal)))
    for seed in (VISIBLE_SEED, hidden):
        if not (result := proof.verdict(sealed, exercise.define(exercise.source), seed)).passed:
            raise own.refuse(f"the reference fails its own check.\n{result}")
    if proof.verdict(sealed, exercise.define(parts.stub)).score:
        raise own.refuse("an unwritten answer earns points. Each trial must call `answer`.")
    return seal


def weaknesses(own: OwnExercise, seal: Seal) -> Iterator[str]:
    """Lines that tell the author how good the check is."""
    exercise, sealed = own.exercise, unseal(seal)
    opening = f"{exercise.id}, exercise {seal.number} of {seal.lesson}:"
    if not hasattr(signal, "setitimer"):
        yield f"{opening} no mutants were tried, since this system cannot stop an endless one."
    elif passing := list(proof.survivors(exercise)):
        yield f"{opening} the check lets these mutants through. If one is wrong, add a case for it."
        yield from (f"    {label}" for label in passing)
    else:
        yield f"{opening} the check catches every mutant."
    for mistake in exercise.mistakes:
        result = proof.verdict(sealed, _made(own, mistake))
        if result.mistake != mistake.id:
            fate = "passes" if result.passed else f"is taken for {result.mistake or 'no known one'}"
            yield f"  The mistake {mistake.id} {fate}."
    visible, hidden = seal.due.values()
    if visible == hidden:
        yield "  The hidden inputs give the same records as the visible. Draw them from `trial`."
