"""The shapes inside Whisper."""

import random

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(clip: int, window: int, width: int, heads: int, tokens: int) -> Problem:
    return Problem(
        f"A {clip}-second clip goes into Whisper-tiny, which has width {width} and {heads} heads."
        f" The decoder has read {tokens} tokens so far. Leave out the batch axis, and write each"
        " shape as a list.",
        (
            Step(
                "frames",
                "how many frames of features the model is given",
                lambda _: 100 * window,
                (
                    Slip(
                        "clip_not_padded",
                        "You counted the frames of the clip alone.",
                        "What happens to a short clip before it is cut into frames?",
                        lambda _: 100 * clip,
                    ),
                ),
                working=f"{window} seconds, once padded, × 100 frames a second",
            ),
            Step(
                "memory",
                "the shape of the encoder's output",
                lambda so_far: [so_far["frames"] // 2, width],
                (
                    Slip(
                        "stride_forgotten",
                        "Your memory has a row for every frame.",
                        "The second convolution has a stride of 2.",
                        lambda so_far: [so_far["frames"], width],
                    ),
                    Slip(
                        "bands_as_width",
                        "Your memory is still 80 wide.",
                        "The first convolution turns the 80 bands into the model's width.",
                        lambda so_far: [so_far["frames"] // 2, 80],
                    ),
                ),
                working=f"{100 * window} / 2 rows, each {width} wide",
            ),
            Step(
                "cross_weights",
                "cross-attention's shape: heads, queries, keys",
                lambda so_far: [heads, tokens, so_far["memory"][0]],
                (
                    Slip(
                        "queries_from_sound",
                        "Your queries come from the sound.",
                        "The decoder asks, and the memory is what it reads.",
                        lambda so_far: [heads, so_far["memory"][0], tokens],
                    ),
                ),
            ),
            Step(
                "encoder_scores",
                "scores in one encoder layer, all heads",
                lambda so_far: heads * so_far["memory"][0] ** 2,
                (
                    Slip(
                        "one_head_counted",
                        "You counted one head.",
                        "Every head has its own table of scores.",
                        lambda so_far: so_far["memory"][0] ** 2,
                    ),
                ),
                working=f"{heads} × {50 * window} × {50 * window}",
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    clip, window, heads = rng.randrange(2, 10), rng.randrange(11, 60), rng.randrange(3, 10)
    problem = _problem(
        clip, window, heads * rng.randrange(32, 100, 8), heads, rng.randrange(10, 40)
    )
    model = f"a model like Whisper with a window of {window} seconds"
    return problem.reworded(problem.statement.replace("Whisper-tiny", model))


EXERCISE = PaperExercise(
    id="whisper_shapes",
    title="trace a clip through Whisper",
    difficulty="Medium",
    minutes=8,
    problem=_problem(clip=4, window=30, width=384, heads=6, tokens=7),
    vary=_own_numbers,
    hints=Hints(
        "The length of the clip matters less than you might expect.",
        "A frame every 10 ms is 100 frames a second. Self-attention scores every pair of rows.",
        "Pad to the window, count frames, halve for the stride, then use lesson 6's shapes.",
    ),
    help={"Do I need the number of mel bands?": "No. It is gone after the first convolution."},
)
