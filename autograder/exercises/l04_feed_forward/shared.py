"""What several of this lesson's exercises share."""

import numpy as np

from autograder.spec.wording import Wording

X = np.array([2, -1])
UP, UP_BIAS = np.array([[1, -1, 2, 0], [1, 2, 1, -3]]), np.array([0, 1, -1, 1])
DOWN, DOWN_BIAS = np.array([[1, 0], [2, 1], [-1, 3], [0, -2]]), np.array([-1, -2])
NO_BIAS = Wording(
    "no_bias", "You left out the bias.", "Each linear layer multiplies and then adds."
)
