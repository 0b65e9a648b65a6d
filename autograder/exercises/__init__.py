"""This course's content: a folder for each lesson, and a module for each exercise."""

from pathlib import Path

from autograder.distribution import materials_root
from autograder.spec.curriculum import Curriculum

CURRICULUM = Curriculum(
    name="transformer-course",
    package=__name__,
    reference_packages=("course_lib",),
    root=materials_root(Path(__file__).parents[2]),
    first_core="01_attention_by_hand",
    portable_module="course_lib.portable",
    device_chooser="course_lib.training.hardware:best_device",
)
