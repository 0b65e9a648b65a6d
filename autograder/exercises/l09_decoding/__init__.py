"""Lesson 09: decoding."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
