"""Running an ordinary nbgrader test cell among a learner's names, in their process."""

import ast
from contextlib import suppress
from typing import Any

from autograder.checking.kernel_state import standard_state
from autograder.checking.result import Result
from autograder.sandbox.program import describe
from autograder.source.parsing import parse_code
from autograder.spec.arrays import pack
from autograder.spec.cell_test import CellTest
from autograder.spec.evidence import Evidence, Fault, Observation

SCORE = "score"


def _run(node: ast.stmt, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Expr):
        return eval(compile(ast.Expression(node.value), "<test>", "eval"), names)
    return exec(compile(ast.Module([node], []), "<test>", "exec"), names)


def run_test(test: CellTest, names: dict[str, Any]) -> Evidence:
    """A fault if it raised. As in nbgrader, a number on its last line is its score."""
    value = None
    with standard_state():
        for statement in parse_code(test.source):
            try:
                if statement.error:
                    raise SyntaxError(statement.error)
                for node in statement.nodes:
                    value = _run(node, names)
            except NotImplementedError:
                return Evidence(fault=Fault("not_started", "The answer is not written yet."))
            except BaseException as error:
                return Evidence(fault=Fault("error", describe(error), statement.text[:200]))
    with suppress(Exception):
        score = value.score if isinstance(value, Result) else float(repr(value))
        return Evidence({SCORE: Observation({SCORE: pack(score)})})
    return Evidence({SCORE: Observation()})
