"""Lesson 06: hiding the future, cross-attention, and the decoder."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
