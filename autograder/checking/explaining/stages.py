"""The first of a module's submodules to be used otherwise than in the reference."""

import ast
from collections import Counter
from dataclasses import dataclass

from autograder.checking.explaining.divergence import Divergence
from autograder.checking.explaining.tracing import Stage

_TIMES = {0: "not at all", 1: "once", 2: "twice"}


@dataclass(frozen=True)
class WrongStage:
    """`statement` is where the submodule is called or built, if that itself is at fault."""

    sentences: tuple[str, ...] = ()
    statement: ast.stmt | None = None


def first_wrong_stage(divergence: Divergence) -> WrongStage:
    call, trace = divergence.call, divergence.theirs
    theirs, ours = ([s for s in r.stages if s.call == call] for r in (trace, divergence.ours))
    if not ours:
        return WrongStage()
    theirs = [each for each in theirs if each.name.partition(".")[0] in divergence.ours.members]
    their_count, our_count = (Counter(stage.name for stage in side) for side in (theirs, ours))
    # A submodule's weights may be used without calling it, and an exception cuts a call short.
    unused = [s.name for s in ours if not their_count[s.name] and not trace.pool.has(s.output)]
    unused = unused if trace.results[call] else []
    never = [
        f"In the call that fails, `{_shown(name)}` is never called."
        for name in dict.fromkeys(unused)
    ][:2]
    for stage in theirs:
        due = [other for other in ours if other.name == stage.name]
        if any(stage.output.equals(other.output) for other in due):
            continue
        name = _shown(stage.name)
        # Several calls on pieces of the input are another way of working, and no repeat.
        is_whole = not due or stage.output.shapes == due[0].output.shapes
        if their_count[stage.name] > len(due) and is_whole:
            times = [_TIMES.get(n, f"{n} times") for n in (their_count[stage.name], len(due))]
            sentence = f"For one input you call `{name}` {times[0]}, the model answer {times[1]}."
            return WrongStage((*never, sentence), stage.statement)
        if never:
            return WrongStage(tuple(never), stage.statement)
        if our_count[stage.name] == their_count[stage.name] == 1:
            return _compared(stage, due[0], divergence)
    return WrongStage(tuple(never))


def _compared(theirs: Stage, ours: Stage, divergence: Divergence) -> WrongStage:
    name = _shown(theirs.name)
    pairs = zip(ours.inputs.items(), theirs.inputs.values(), strict=False)
    differing = [argument for (argument, due), given in pairs if not given.equals(due)]
    if not differing:
        maker = divergence.maker_of(theirs.name.partition(".")[0])
        sentence = f"`{name}` gets the same input as in the model answer, but gives another output."
        return WrongStage((f"{sentence} How is it built?",), maker)
    what = f"argument `{differing[0]}`" if len(ours.inputs) > 1 else "input"
    sentence = f"`{name}` is the first part whose {what} differs from the model answer's."
    return WrongStage((sentence,), theirs.statement)


def _shown(name: str) -> str:
    first, *rest = name.split(".")
    return first + "".join(f"[{index}]" for index in rest)
