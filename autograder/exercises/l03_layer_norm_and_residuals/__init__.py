"""Lesson 03: LayerNorm, and the two places for it in a residual step."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
