"""Lesson 11: the parts of a recent language model."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
