"""Imported by the fork server alone: it does once what every submission would otherwise do."""

import contextlib
import gc
import os
import warnings

import msgspec

from autograder.checking.probe import probe
from autograder.checking.seeds import VISIBLE_SEED
from autograder.sandbox import child, confinement  # noqa: F401
from autograder.sandbox.settings import PRELOAD_VARIABLE, Preload
from autograder.spec.curriculum import curriculum
from autograder.spec.exercise import CodeExercise


def _warm(preload: Preload) -> None:
    # What fails here fails again in a submission's process, where it is reported.
    for statement in sorted(preload.imports):
        with contextlib.suppress(Exception):
            exec(statement, {})
    for stem in sorted(preload.lessons):
        for exercise in curriculum().lesson(stem).exercises:
            curriculum().earlier_references(exercise)
            if isinstance(exercise, CodeExercise):
                with contextlib.suppress(Exception):  # torch loads much of itself on first use
                    probe(exercise, exercise.define(exercise.source), VISIBLE_SEED)
    confinement.readable_files()
    if not confinement.unavailable("landlock"):
        from autograder.sandbox import syscalls

        syscalls.build()


with warnings.catch_warnings(action="ignore"):
    _warm(msgspec.json.decode(os.environ[PRELOAD_VARIABLE], type=Preload))
# The collector then leaves these objects alone, and their pages stay shared.
gc.freeze()
gc.enable()
