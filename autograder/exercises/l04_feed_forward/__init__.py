"""Lesson 04: the feed-forward layer, its activation, and its share of a block."""

from autograder.spec.lesson import lesson_in

LESSON = lesson_in(__name__)
