"""Two merges on paper."""

import random

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

_STALE = "stale_counts", "You are still using the counts from before the first merge."
_RECOUNT = "Write the words out again with the merged pair as one token. Which neighbours are left?"


def _steps(letters: str, long: int, short: int, middle: int, unmerged: int) -> tuple[Step, ...]:
    """`letters` stand in for b, a, n and d, in *banana*, *bad* and *band*, which occur so often.

    The new word is *bana* after some letters that stay `unmerged`.
    """

    def spelt(*pairs: str) -> tuple[str, ...]:
        return tuple(pair.translate(str.maketrans("band", letters)) for pair in pairs)

    first = spelt("b+a", "a+n", "n+a")
    counts = [long + short + middle, 2 * long + middle, 2 * long]
    return (
        Step(
            "counts",
            "of b+a, a+n and n+a, as a list",
            lambda _: counts,
            (
                Slip(
                    "each_word_once",
                    "You count each word as if it occurred once.",
                    "A pair is in the text as often as its word is.",
                    lambda _: [3, 3, 2],
                ),
                Slip(
                    "once_in_a_word",
                    "You count a pair only once in each word.",
                    "A pair can occur twice in the longest word.",
                    lambda _: [counts[0], long + middle, long],
                ),
            ),
            working=f"{long} + {short} + {middle}, 2×{long} + {middle}, 2×{long}",
        ),
        Step(
            "first",
            'the first merge, such as "x+y"',
            lambda lines: first[lines["counts"].argmax()],
            points=0.25,
            choices=first + spelt("a+d", "n+d"),
        ),
        Step(
            "recount",
            "of b+a and n+a after that merge",
            lambda _: [short, 0],
            (Slip(*_STALE, _RECOUNT, lambda _: counts[::2]),),
        ),
        Step(
            "second",
            "the second merge",
            lambda _: spelt("b+an")[0],
            (
                Slip(
                    "letters_only",
                    "You have looked only at pairs of single letters.",
                    "A merged token has neighbours too, and can be merged again.",
                    lambda _: first[0],
                ),
            ),
            choices=spelt("b+a", "n+a", "a+d", "n+d", "b+an", "an+an", "an+a", "an+d"),
            working=f"It occurs {long} + {middle} times, and no other pair more than {long}.",
        ),
        Step(
            "length",
            "tokens in all six words after both merges",
            lambda _: 3 * long + 3 * short + 2 * middle,
            (
                Slip(
                    "different_words_only",
                    "You count the tokens of the three different words.",
                    f"The text has {long + short + middle} words.",
                    lambda _: 8,
                ),
                Slip(
                    "one_merge_only",
                    "That is the length after one merge.",
                    "The second merge shortens it again, by its own count.",
                    lambda _: 4 * long + 3 * short + 3 * middle,
                ),
            ),
            points=0.25,
            working=f"3×{long} + 3×{short} + 2×{middle}",
        ),
        Step(
            "cabana",
            'tokens in the new word "cabana"',
            lambda _: unmerged + 2,
            (
                Slip(
                    "second_merge_unused",
                    "You have used only the first merge.",
                    "After the first merge, does the second merge fit anywhere?",
                    lambda _: unmerged + 3,
                ),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    (b, n, d, *others), a = rng.sample("bdfgklmnprstvz", 10), rng.choice("aeiou")
    long, middle = rng.randrange(6, 20), rng.randrange(2, 10)
    short, start = rng.randrange(2, long), "".join(others[: rng.randrange(1, 8)])
    statement = (
        f"The text is *{b}{a}{n}{a}{n}{a}* {long} times, *{b}{a}{d}* {short} times and "
        f"*{b}{a}{n}{d}* {middle} times. Make two byte-pair merges. The pairs to count are "
        f"{b}+{a}, {a}+{n} and {n}+{a}. The new word is *{start}{b}{a}{n}{a}*."
    )
    return Problem("", _steps(b + a + n + d, long, short, middle, len(start))).reworded(
        statement,
        counts="of the three pairs, as a list",
        recount="of the first and the third pair after that merge",
        length="tokens in the whole text after both merges",
        cabana="tokens in the new word",
    )


EXERCISE = PaperExercise(
    id="merges_by_hand",
    title="two merges on paper",
    difficulty="Easy",
    minutes=8,
    problem=Problem(
        "The text is *banana* three times, *bad* twice and *band* once.",
        _steps("band", long=3, short=2, middle=1, unmerged=2),
    ),
    vary=_own_numbers,
    hints=Hints(
        idea="Write the three words with gaps between their tokens, and write them out afresh "
        "after each merge.",
        formula="A pair's count is the sum, over the words, of its places in the word times the "
        "word's count.",
        outline="Count, merge the winner everywhere, and count again. A letter that has gone into "
        "a token is no longer anyone's neighbour. For a new word, make the merges in order.",
    ),
    help={
        "How do I write a merge?": "As its two tokens with a plus between them, in quotes: "
        '`"e+n"`, or `"t+en"`.'
    },
)
