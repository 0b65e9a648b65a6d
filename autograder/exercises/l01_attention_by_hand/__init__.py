"""Lesson 01: one row by hand, softmax, and attention."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
