"""Lesson 07: the whole model, how it learns, and how it writes."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
