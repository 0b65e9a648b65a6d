"""Lesson 14: teaching a trained model a new task."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
