"""Lesson 15: experiments on the inside of a model."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
