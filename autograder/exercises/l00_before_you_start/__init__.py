"""Lesson 00: the torch that the course needs, learnt on a table of letter pairs."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
