"""Two merges on paper."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

_FIRST = ("b+a", "a+n", "n+a")
_STALE = "stale_counts", "You are still using the counts from before the first merge."
_RECOUNT = "Write the words out again with `an` as one token. Which neighbours are left?"

_STEPS = (
    Step(
        "counts",
        "of b+a, a+n and n+a, as a list",
        lambda _: [6, 7, 6],
        (
            Slip(
                "each_word_once",
                "You count each word as if it occurred once.",
                "*banana* is in the text three times, and so is every pair in it.",
                lambda _: [3, 3, 2],
            ),
            Slip(
                "once_in_a_word",
                "You count a pair only once in each word.",
                "How many times does a+n occur in one *banana*?",
                lambda _: [6, 4, 3],
            ),
        ),
    ),
    Step(
        "first",
        'the first merge, such as "x+y"',
        lambda lines: _FIRST[lines["counts"].argmax()],
        points=0.25,
        choices=(*_FIRST, "a+d", "n+d"),
    ),
    Step(
        "recount",
        "of b+a and n+a after that merge",
        lambda _: [2, 0],
        (Slip(*_STALE, _RECOUNT, lambda _: [6, 6]),),
    ),
    Step(
        "second",
        "the second merge",
        lambda _: "b+an",
        (
            Slip(
                "letters_only",
                "You have looked only at pairs of single letters.",
                "A merged token has neighbours too, and can be merged again.",
                lambda _: "b+a",
            ),
        ),
        choices=("b+a", "n+a", "a+d", "n+d", "b+an", "an+an", "an+a", "an+d"),
    ),
    Step(
        "length",
        "tokens in all six words after both merges",
        lambda _: 17,
        (
            Slip(
                "different_words_only",
                "You count the tokens of the three different words.",
                "The text has six words.",
                lambda _: 8,
            ),
            Slip(
                "one_merge_only",
                "That is the length after one merge.",
                "The second merge shortens it again, by its own count.",
                lambda _: 21,
            ),
        ),
        points=0.25,
    ),
    Step(
        "cabana",
        'tokens in the new word "cabana"',
        lambda _: 4,
        (
            Slip(
                "second_merge_unused",
                "You have used only the first merge.",
                "Once `an` is a token, does the second merge fit anywhere?",
                lambda _: 5,
            ),
        ),
    ),
)

EXERCISE = PaperExercise(
    id="merges_by_hand",
    title="two merges on paper",
    difficulty="Easy",
    minutes=8,
    problem=Problem("The text is *banana* three times, *bad* twice and *band* once.", _STEPS),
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
