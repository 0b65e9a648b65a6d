"""Lesson 10: what stands between the course's blocks and a published model."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
