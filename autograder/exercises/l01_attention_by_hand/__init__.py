"""Lesson 01: one row by hand, softmax, and attention."""

from autograder.exercises.attention_rows import random_row
from autograder.exercises.one_head.attention import ATTENTION
from autograder.exercises.one_head.by_hand import BY_HAND
from autograder.exercises.one_head.empty_rows import MASKED_SOFTMAX
from autograder.exercises.one_head.loops import LOOPS
from autograder.exercises.one_head.softmax import SOFTMAX
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill

LESSON = Lesson(
    "01_attention_by_hand",
    (BY_HAND, SOFTMAX, LOOPS, ATTENTION, MASKED_SOFTMAX),
    (Drill("attention_row", "One row of attention", random_row),),
)
