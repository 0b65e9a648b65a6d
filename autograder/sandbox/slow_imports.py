"""The parts of torch that load on first use, and take longer than a whole notebook's checks."""

import re
from collections.abc import Iterable

_GIVEN_GRADIENT = r"\bgrad_(outputs|tensors)\b|(?<!autograd)\.backward\((?!\)|retain_|create_)"
# What a right answer may say, and a statement that loads all that it then needs.
_FIRST_USES = {
    r"\bassert_close\b": "torch.testing.assert_close(torch.ones(1), torch.ones(1))",
    r"\b(unravel_index|broadcast_shapes)\b": "torch.unravel_index(torch.tensor(0), (1,))",
    _GIVEN_GRADIENT: "torch.ones(1).requires_grad_().backward(torch.ones(1))",
    r"\boptim\.\w+\(": "torch.optim.SGD([torch.ones(1, requires_grad=True)]).step()",
}


def slow_imports(sources: Iterable[str]) -> frozenset[str]:
    """Statements for the fork server to run, so that a class pays once and not once a learner.

    Submitted code only chooses among them. None of its text reaches the server.
    """
    code = "\n".join(sources)
    uses = (use for pattern, use in _FIRST_USES.items() if re.search(pattern, code))
    return frozenset(f"import torch; {use}" for use in uses)
