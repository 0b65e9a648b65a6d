"""Lesson 02: splitting into heads, the whole layer, and what it costs."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
