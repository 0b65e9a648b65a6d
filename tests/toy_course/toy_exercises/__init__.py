from pathlib import Path

from autograder.spec.curriculum import Curriculum

CURRICULUM = Curriculum(
    name="transformer-course",
    package=__name__,
    reference_packages=("toy_lib",),
    root=Path(__file__).parents[1],
)
