"""Lesson 02: splitting into heads, the whole layer, and what it costs."""

from autograder.exercises.heads.counting import HEAD_WIDTHS, MULTIPLICATIONS
from autograder.exercises.heads.layer import MULTI_HEAD
from autograder.exercises.heads.reshaping import MERGE, SPLIT
from autograder.exercises.heads.shapes import FIND_A_FEATURE, SHAPES, random_shapes
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill

LESSON = Lesson(
    "02_multi_head_attention",
    (HEAD_WIDTHS, SHAPES, FIND_A_FEATURE, SPLIT, MERGE, MULTI_HEAD, MULTIPLICATIONS),
    (Drill("shapes", "Shapes in multi-head attention", random_shapes),),
)
