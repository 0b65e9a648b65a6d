"""From probes to a score. The probes may run in this process or in a confined one."""

from collections.abc import Callable
from dataclasses import replace

from autograder.checking.judge import MISNAMED, judge
from autograder.checking.result import Result
from autograder.checking.seeds import VISIBLE_SEED
from autograder.spec.curriculum import curriculum
from autograder.spec.evidence import Evidence
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise

# Probes one answer, given a seed, the earlier exercises to replace by their references, and the
# criteria to leave out.
Prober = Callable[[int, tuple[str, ...], tuple[str, ...]], Evidence]


def assess(exercise: Exercise, prober: Prober, seed: int = VISIBLE_SEED) -> Result:
    """Judge an answer, and charge it nothing for a mistake in an earlier exercise."""
    evidence = prober(seed, (), ())
    as_written = judge(exercise, evidence, seed)
    if as_written.passed:
        return as_written
    uses = tuple(
        name for name in curriculum().earlier_references(exercise) if name in evidence.uses
    )
    if not uses:
        return as_written

    def substituting(names: tuple[str, ...]) -> Result:
        return replace(judge(exercise, prober(seed, names, ()), seed), substituted=names)

    best = substituting(uses)
    if best.score <= as_written.score:
        return best if best.score == as_written.score else as_written
    if len(uses) > 1:
        singles = (substituting((name,)) for name in uses)
        best = next((single for single in singles if single.marks == best.marks), best)
    names = " or ".join(f"`{name}`" for name in best.substituted)
    trouble = "has other names" if as_written.mistake == MISNAMED else "is wrong or unfinished"
    pointer = (
        f"Your {names} {trouble}, so this check used the reference in its place. "
        "That costs nothing here, but go back and fix it."
    )
    return replace(best, advice=(pointer, *best.advice), substitution_note=pointer)


def to_confirm(
    exercise: Exercise, visible: Result
) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """What a probe on hidden inputs substitutes and leaves out, or None if none is needed."""
    if isinstance(exercise, PaperExercise) or not visible.score:
        return None
    return visible.substituted, tuple(mark.name for mark in visible.marks if not mark.passed)


def confirm(exercise: Exercise, visible: Result, prober: Prober, hidden_seed: int) -> Result:
    """Keep the marks that also hold on hidden inputs. Nothing about those reaches the result."""
    if not (how := to_confirm(exercise, visible)):
        return visible
    hidden = judge(exercise, prober(hidden_seed, *how), hidden_seed, explain=False)
    held = {mark.name for mark in hidden.marks if mark.passed}
    marks = tuple(replace(m, passed=m.passed and m.name in held) for m in visible.marks)
    if marks == visible.marks or not (visible.passed or visible.mistake == MISNAMED):
        return replace(visible, marks=marks)
    return replace(
        visible,
        marks=marks,
        mistake="fails_other_inputs",
        headline="Your answer works on the notebook's inputs but not on others of the same kind.",
        evidence=(),
        nudge="Does it depend on a particular size or value, or on a variable from another cell?",
    )
