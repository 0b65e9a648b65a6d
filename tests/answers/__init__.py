"""Model-written answers that the checks are measured against, one module a lesson.

RIGHT maps an exercise to right answers that differ from the reference. EQUIVALENT maps it to the
mutants that pass its check, each with the reason why that is correct.
"""

from importlib import import_module

from autograder.exercises import CURRICULUM

# A reason in EQUIVALENT. A slow machine takes such a mutant for an endless loop.
SLOW = "it only repeats a step, hundreds of times"
IN_FLOAT32 = "the exercise is in float32"
WIDENED_LOGITS = dict.fromkeys(
    [
        "without: logits = logits.to(torch.promote_types(logits.dtype, torch.float32))",
        "logits = logits",
        "logits = logits.to(torch.promote_types(target.dtype, torch.float32))",
        "logits = logits.to()",
        "logits = logits.to(logits.dtype)",
        "logits = logits.to(torch.promote_types(torch.float32, logits.dtype))",
    ],
    IN_FLOAT32,
)


def _module(exercise):
    return import_module(f"tests.answers.lesson{CURRICULUM.lesson_of(exercise).stem[:2]}")


def right_answers(exercise):
    return [source.strip() + "\n" for source in _module(exercise).RIGHT[exercise.id]]


def equivalent_mutants(exercise):
    return _module(exercise).EQUIVALENT.get(exercise.id, {})
