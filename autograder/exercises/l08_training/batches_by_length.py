"""`batches_by_length`: batches by length."""

from itertools import pairwise
from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib.training import batches_by_length


def _record_batches(answer: Any, trial: Trial, lengths: list[int], max_tokens: int) -> None:
    given = list(lengths)
    returned = trial.call(answer, given, max_tokens)
    try:
        batches = [[int(index) for index in batch] for batch in returned]
    except (TypeError, ValueError):
        raise TrialFault(
            "wrong_return", "Return a list of batches, each a list of indices."
        ) from None
    trial.record(f"result for {lengths} and max_tokens={max_tokens}", str(batches))
    trial.same(
        f"Your function changes the list that it is given, {lengths}.", given == lengths, True
    )
    order = [index for batch in batches for index in batch]
    has_each_once = sorted(order) == list(range(len(lengths)))
    swapped = has_each_once and any(i > j and lengths[i] == lengths[j] for i, j in pairwise(order))
    trial.same(f"Your batches do not keep equal lengths in order, in {lengths}.", swapped, False)


def _distinct_lengths(answer: Any, trial: Trial) -> None:
    unit = trial.random.randint(2, 4)
    lengths = [unit * n for n in (5, 1, 9, 3, 2, 4, 7)]
    _record_batches(answer, trial, lengths, 11 * unit)


def _equal_lengths(answer: Any, trial: Trial) -> None:
    lengths = [2] * 7 + [3] * 4 + [4] * 2
    trial.random.shuffle(lengths)
    _record_batches(answer, trial, lengths, 12)
    # torch's unstable sort happens to be stable on up to 16 items.
    _record_batches(
        answer, trial, [trial.random.randint(1, 6) for _ in range(24)], trial.random.randint(7, 16)
    )


def _awkward_lengths(answer: Any, trial: Trial) -> None:
    (limit,) = trial.sizes(1, low=5)
    for lengths in ([limit + 2, 2, limit + 1, 1], [limit + 3, limit + 1], []):
        _record_batches(answer, trial, lengths, limit)


_SORTED = "sorted(range(len(lengths)), key=lambda i: lengths[i])"
_PADDED_SIZE = "(len(last) + 1) * lengths[index]"
_RETURN = "return batches"

EXERCISE = CodeExercise(
    reference=batches_by_length,
    title="batches by length",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("different lengths", 1, _distinct_lengths),
        Criterion("equal lengths", 0.5, _equal_lengths),
        Criterion("too long, or none", 0.5, _awkward_lengths),
    ),
    local_names="batches index i last",
    mistakes=(
        Mistake(
            "not_sorted",
            "You batch the sequences in the order in which they come.",
            "Neighbours in a batch should be of like length. What has to happen first?",
            {
                _SORTED: "range(len(lengths))",
                "* lengths[index]": "* max(lengths[i] for i in [*batches[-1], index])",
            },
        ),
        Mistake(
            "returns_lengths",
            "Your batches hold lengths, not indices.",
            "The caller needs to know which sequences to fetch. Sort the indices by their lengths.",
            {_RETURN: "return [[lengths[i] for i in batch] for batch in batches]"},
        ),
        Mistake(
            "first_index_repeated",
            "Your batches repeat one index for all the sequences of a length.",
            "`list.index` finds only the first. Sort the indices themselves.",
            {_SORTED: "map(lengths.index, sorted(lengths))"},
        ),
        Mistake(
            "padding_not_counted",
            "You add up the lengths, so the padding is not counted.",
            "Every row of a batch is as wide as its longest.",
            {_PADDED_SIZE: "sum(lengths[i] for i in batches[-1]) + lengths[index]"},
        ),
        Mistake(
            "newcomer_not_counted",
            "Your batches can go over `max_tokens` by a row.",
            "Ask what the size would be with the new sequence in it.",
            {"(len(last) + 1)": "len(last)"},
        ),
        Mistake(
            "exact_fit_refused",
            "You close a batch that would have held exactly `max_tokens`.",
            "At most means that equal is allowed.",
            {"<= max_tokens": "< max_tokens"},
        ),
        Mistake(
            "last_batch_lost",
            "Your last batch is missing, so the longest sequences are never trained on.",
            "When the loop ends, one batch is still open.",
            {_RETURN: "return batches[:-1]"},
        ),
        Mistake(
            "empty_batch",
            "You return an empty batch when even the shortest sequence is too long.",
            "Close a batch only if there is something in it.",
            {_RETURN: "return [[]] * (bool(lengths) and min(lengths) > max_tokens) + batches"},
        ),
    ),
    hints=Hints(
        idea="Go from the shortest up. Each sequence joins the open batch or starts a new one.",
        formula="With a newcomer, the padded size is (rows + 1) × the newcomer's length.",
        outline="Sort the indices by length. For each, append it to the last batch if there is "
        "one and it would still fit. Otherwise append a new batch that holds only it.",
    ),
    help={
        "How do I sort indices?": "`sorted` takes a `key` function, and keeps equal items in "
        "their order. `torch.argsort` keeps that order only with `stable=True`.",
    },
)
