"""Ending a trial early, with a plain reason."""

from autograder.spec.evidence import FaultKind


class TrialFault(BaseException):
    """Not an Exception, so that a learner's own `except Exception` cannot swallow it."""

    def __init__(self, kind: FaultKind, message: str) -> None:
        super().__init__(message)
        self.kind: FaultKind = kind
