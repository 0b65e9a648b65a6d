"""`error_rates`: word and phoneme error rates."""

from typing import Any

from autograder.exercises.l08_training.shared import PHONEMES
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.training import error_rates


def _record_rates(answer: Any, trial: Trial, outputs: list[Any], references: list[Any]) -> None:
    word, phoneme = trial.unpack(
        trial.call(answer, outputs, references), "word rate", "phoneme rate"
    )
    trial.record("word error rate", word)
    trial.record("phoneme error rate", phoneme)


def _one_reference(answer: Any, trial: Trial) -> None:
    a, b, c, *more = (tuple(trial.random.sample(PHONEMES, k)) for k in [3, 7, 5, *trial.sizes(2)])
    exact = more * trial.random.randint(1, 3)
    outputs = [a[:1], b[1:], (*c[:2], "EH", *c[3:]), *exact]
    _record_rates(answer, trial, outputs, [[right] for right in (a, b, c, *exact)])


def _several_references(answer: Any, trial: Trial) -> None:
    a, b, c = (tuple(trial.random.sample(PHONEMES, k)) for k in trial.sizes(3, low=4))
    cases = [
        (a, [a[:2], a, a[1:]]),
        (b, [b[:1], (*b, "EH", "EH")]),
        # Three ties, which every wrong way of breaking them settles differently.
        (c, [(*c, "EH"), c[:-1]]),  # the first is longer, and later in the alphabet
        (a, [a[2:], ("AA", "AA", *a)]),  # shorter, and later
        (b, [b[:-3], (*b, "EH", "EH", "EH")]),  # shorter, and earlier
        ((), [b[:2], b]),
    ]
    _record_rates(answer, trial, [output for output, _ in cases], [listed for _, listed in cases])


_NEAREST = "listed[distances.index(distance)]"
_RATES = "wrong_words / len(outputs), edits / phonemes"

EXERCISE = CodeExercise(
    reference=error_rates,
    title="word and phoneme error rates",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("one reference", 1, _one_reference),
        Criterion("several references", 1, _several_references),
    ),
    local_names="wrong_words edits phonemes output listed distances right distance",
    mistakes=(
        Mistake(
            "accuracy_not_error",
            "Your first number is the share of words that are right.",
            "An error rate is zero for a perfect model.",
            {"distance > 0": "distance == 0"},
        ),
        Mistake(
            "rates_in_percent",
            "Your rates are percentages.",
            "Return fractions: a half is 0.5.",
            {_RATES: "100 * wrong_words / len(outputs), 100 * edits / phonemes"},
        ),
        Mistake(
            "rates_swapped",
            "You return the phoneme error rate first.",
            "See the order in the docstring.",
            {_RATES: "edits / phonemes, wrong_words / len(outputs)"},
        ),
        Mistake(
            "divided_by_output_length",
            "You divide the edits by the length of the outputs.",
            "A model could then lower its rate by writing more. Whose length is fixed?",
            {_NEAREST: "output"},
        ),
        Mistake(
            "mean_of_word_rates",
            "You average each word's own phoneme error rate.",
            "That makes a phoneme of a short word count for more. Divide once, at the end.",
            {
                "edits += distance": f"edits += distance / len({_NEAREST})",
                "edits / phonemes": "edits / len(outputs)",
            },
        ),
        Mistake(
            "first_reference_only",
            "You score each output against the first reference alone.",
            "Any listed pronunciation is right.",
            {"in listed]": "in listed[:1]]"},
        ),
        Mistake(
            "length_of_first_reference",
            "You find the nearest reference, but count the phonemes of the first.",
            "The edits and the length should come from the same reference.",
            {_NEAREST: "listed[0]"},
        ),
        Mistake(
            "tie_goes_to_shortest",
            "Of two equally near references, you take the shorter.",
            "Comparing `(distance, length)` pairs does that. Take the one that is listed first.",
            {f"len({_NEAREST})": "min(zip(distances, map(len, listed)))[1]"},
        ),
        Mistake(
            "tie_goes_by_alphabet",
            "Of two equally near references, you take the earlier in the alphabet.",
            "Comparing `(distance, reference)` pairs does that. Take the one that is listed first.",
            {_NEAREST: "min(zip(distances, listed))[1]"},
        ),
        Mistake(
            "tie_goes_to_last",
            "Of two equally near references, you take the last.",
            "A later reference should win only if it is strictly nearer.",
            {_NEAREST: "dict(zip(distances, listed))[distance]"},
        ),
    ),
    hints=Hints(
        idea="Keep three running totals, and divide only when every word has been seen.",
        formula="WER = words at a distance above 0 / words. PER = all the edits / all the phonemes "
        "of the nearest references.",
        outline="For each word, find the distance to each reference and take the least. Count the "
        "word unless that is 0. Add it to the edits, and its reference's length to the phonemes.",
    ),
    help={"How do I get the first of the nearest?": "`min` and `list.index` both keep the first."},
)
