"""Ending a `while` loop that never would, in an answer that is given only tiny inputs."""

import linecache
import sys
from collections import Counter
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial

MOST_TURNS = 1000  # of one loop in one call of its function
_ENDLESS = (
    f"A `while` loop was still going after {MOST_TURNS:,} turns, on a tiny input. "
    "Does every turn bring it nearer to its end?"
)


@lru_cache(maxsize=256)
def _while_lines(filename: str, code: CodeType) -> frozenset[int]:
    lines = {line for _, _, line in code.co_lines() if line}
    return frozenset(n for n in lines if linecache.getline(filename, n).split()[:1] == ["while"])


def call_counting_turns(trial: Trial, answer: Any, *args: Any) -> Any:
    """`trial.call`, but such a loop is a fault, where it would hang a kernel or hold up a class."""
    notebook = getattr(answer, "__globals__", None)

    def on_call(frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_globals is not notebook:
            return None
        heads, turns = _while_lines(frame.f_code.co_filename, frame.f_code), Counter[int]()

        def on_line(frame: FrameType, event: str, _argument: Any) -> Any:
            if event == "line" and frame.f_lineno in heads:
                turns[frame.f_lineno] += 1
                if turns[frame.f_lineno] > MOST_TURNS:
                    raise TrialFault("stopped", _ENDLESS)
            return on_line

        return on_line if heads else None

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        return trial.call(answer, *args)
    finally:
        sys.settrace(previous)
