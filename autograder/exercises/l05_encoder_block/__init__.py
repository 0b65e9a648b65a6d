"""Lesson 05: order, positions, padding, and the encoder."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
