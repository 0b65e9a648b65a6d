"""Lesson 13: a language model's data, first weights, optimiser, loop, scores and cost."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
