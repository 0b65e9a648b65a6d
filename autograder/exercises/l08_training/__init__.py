"""Lesson 08: the parts of a training recipe, and how to score the result."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
