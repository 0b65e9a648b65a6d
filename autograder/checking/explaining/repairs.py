"""Looking for one small edit that makes an answer pass, in the order that the evidence suggests."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

from autograder.checking.explaining.attempts import Attempts, Failure
from autograder.checking.explaining.edits import Edit, Edits
from autograder.checking.explaining.limits import Exceeded
from autograder.spec.exercise import Criterion

# The work that the search may do. It allows some hundreds of tries of a function, fewer of a model.
BUDGET = 380_000
WORK_OF_AN_EDIT = 20  # to think of it, whether or not it is tried
MIN_ALLOWED = 25_000  # for one try, which may get further than the answer as it is
MAX_PARTIAL_COST = 3.5  # a far-fetched edit can meet one criterion by chance
MAX_NODES = 1200  # in an answer and its helpers


class Reach(IntEnum):
    """How much an edit mends. It never spoils a criterion that was met."""

    RECORD = 1  # the first value that was wrong
    CRITERION = 2
    CHECK = 3


@dataclass(frozen=True)
class Goal:
    """What an answer is short of."""

    criterion: Criterion  # the failing one that the report is about
    met: list[Criterion]
    cost: int  # the work of one try of `criterion`


@dataclass(frozen=True)
class Repair:
    edit: Edit
    reach: Reach
    build: Callable[[], Any]  # makes a copy of the answer with the edit in it


def find_repair(attempts: Attempts, edits: Edits, goal: Goal, before: Failure) -> Repair | None:
    """The likeliest of the edits that reach furthest. `before` is how the answer fails as it is."""
    program, best = edits.divergence.theirs.program, None
    if len(program.parents) > MAX_NODES:
        return None
    unmet = [c for c in attempts.exercise.criteria if c is not goal.criterion and c not in goal.met]
    ranked, meter = sorted(edits, key=lambda each: each.cost), attempts.meter
    allowed, overhead = max(10 * goal.cost, MIN_ALLOWED), goal.cost // 2 + 3 * len(program.parents)
    last = meter.work + BUDGET - min(WORK_OF_AN_EDIT * len(ranked), BUDGET // 2)
    for edit in ranked:
        meter.work += overhead
        if meter.work > last:
            break
        build = partial(program.edited, edit.target, edit.replacement)
        # An edit may be no Python at all, as a `break` outside its loop is not.
        with suppress(Exception, Exceeded):
            meter.allow(allowed)
            after = attempts.failure(answer := build(), goal.criterion, allowed)
            if after and (best or not _gets_further(before, after)):
                continue
            meter.work += 2 * overhead
            holds = partial(attempts.meets, answer, work=5 * allowed)
            reach = Reach.RECORD if after else Reach.CRITERION
            if not after and all(map(holds, unmet)):
                if attempts.passes(build):
                    return Repair(edit, Reach.CHECK, build)
            elif (not best or best.reach < reach) and edit.cost <= MAX_PARTIAL_COST:
                best = Repair(edit, reach, build) if all(map(holds, goal.met)) else best
    return best


def _gets_further(before: Failure, after: Failure) -> bool:
    """Whether a value that was wrong is now right, and could hardly be so by chance."""
    note, due = before.note, before.due
    if not note or not due or note.role != "value" or note.tolerance == math.inf:
        return False
    is_telling = due.kind == "float" or math.prod(due.shape) > 3
    return is_telling and not after.fault and after.right_records > before.right_records
