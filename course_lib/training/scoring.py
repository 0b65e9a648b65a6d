"""How far a model's outputs are from the right ones."""

from collections.abc import Sequence


def edit_distance(written: Sequence[str], right: Sequence[str]) -> int:
    """The fewest edits that turn `written` into `right`.

    An edit is an insertion, a deletion or a substitution.
    """
    # The distances from nothing to each beginning of right.
    above = list(range(len(right) + 1))
    for i, token in enumerate(written, start=1):
        row = [i]
        for j, wanted in enumerate(right, start=1):
            delete = above[j] + 1
            insert = row[j - 1] + 1
            substitute = above[j - 1] + (token != wanted)
            row.append(min(delete, insert, substitute))
        above = row
    return above[-1]


def error_rates(
    outputs: Sequence[Sequence[str]],
    references: Sequence[Sequence[Sequence[str]]],
) -> tuple[float, float]:
    """The word error rate and the phoneme error rate, as fractions.

    outputs[i] is what the model wrote for word i, and references[i] lists
    its right answers.
    Each output is scored against its nearest reference; of equally near
    ones, the first.
    """
    wrong_words = edits = phonemes = 0
    for output, listed in zip(outputs, references, strict=True):
        distances = [edit_distance(output, right) for right in listed]
        distance = min(distances)
        wrong_words += distance > 0
        edits += distance
        phonemes += len(listed[distances.index(distance)])
    return wrong_words / len(outputs), edits / phonemes
