"""Lesson 16: tests that catch broken models, a draft to mend, and a GPT from a blank page."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
