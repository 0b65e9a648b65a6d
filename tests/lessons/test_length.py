"""What a lesson asks of a learner, outside its optional sections, fits a sitting."""

import pytest

from autograder.authoring.compose import parse_lesson_text
from autograder.exercises import CURRICULUM

WORDS_A_MINUTE, MINUTES_A_QUESTION = 200, 4
LESSONS = sorted(CURRICULUM.solutions.glob("[01]*.md"))


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_exercises_questions_and_reading_take_at_most_90_minutes(path):
    minutes, is_required = 0, True
    for cell in parse_lesson_text(path.read_text(encoding="utf-8")):
        if "exercise" in cell.metadata:
            minutes += is_required * CURRICULUM.find(cell.metadata.exercise).minutes
        elif "question" in cell.metadata:
            minutes += is_required * MINUTES_A_QUESTION
        elif cell.cell_type == "markdown":
            for line in cell.source.splitlines():
                if line.startswith("## "):
                    is_required = not line.startswith("## Optional")
                minutes += is_required * len(line.split()) / WORDS_A_MINUTE
    assert 20 < minutes <= 90
