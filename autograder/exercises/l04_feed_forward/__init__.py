"""Lesson 04: the feed-forward layer, its activation, and its share of a block."""

from autograder.exercises.feed_forward.activation import GELU
from autograder.exercises.feed_forward.by_hand import BY_HAND, COLLAPSE
from autograder.exercises.feed_forward.layer import FEED_FORWARD
from autograder.exercises.feed_forward.parameters import SHARE, random_block
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill

LESSON = Lesson(
    "04_feed_forward",
    (BY_HAND, COLLAPSE, GELU, FEED_FORWARD, SHARE),
    (Drill("parameters", "Parameters of a block", random_block),),
)
