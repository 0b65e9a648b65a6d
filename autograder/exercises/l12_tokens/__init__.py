"""Lesson 12: byte-pair encoding, from counting pairs to GPT-2's ids."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
