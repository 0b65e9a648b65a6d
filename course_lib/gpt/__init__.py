"""Training a small GPT on a text, from the course's blocks or from a learner's own."""

from course_lib.errors import Stopped
from course_lib.gpt.errors import GPTError
from course_lib.gpt.folder import load, save
from course_lib.gpt.model import GPT, build, new_gpt
from course_lib.gpt.parts import Parts
from course_lib.gpt.recipe import PRESETS, Preset, Recipe, Size
from course_lib.gpt.run import Look, Run
from course_lib.gpt.scoring import Score, score
from course_lib.gpt.text import Text, prepare, read_text

__all__ = [
    "GPT",
    "PRESETS",
    "GPTError",
    "Look",
    "Parts",
    "Preset",
    "Recipe",
    "Run",
    "Score",
    "Size",
    "Stopped",
    "Text",
    "build",
    "load",
    "new_gpt",
    "prepare",
    "read_text",
    "save",
    "score",
]
