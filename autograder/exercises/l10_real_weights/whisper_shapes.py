"""The shapes inside Whisper."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

EXERCISE = PaperExercise(
    id="whisper_shapes",
    title="trace a clip through Whisper",
    difficulty="Medium",
    minutes=8,
    problem=Problem(
        "A 4-second clip goes into Whisper-tiny, which has width 384 and 6 heads. The decoder has"
        " read 7 tokens so far. Leave out the batch axis, and write each shape as a list.",
        (
            Step(
                "frames",
                "how many frames of features the model is given",
                lambda _: 3000,
                (
                    Slip(
                        "clip_not_padded",
                        "You counted the frames of the clip alone.",
                        "What happens to a short clip before it is cut into frames?",
                        lambda _: 400,
                    ),
                ),
            ),
            Step(
                "memory",
                "the shape of the encoder's output",
                lambda so_far: [so_far["frames"] // 2, 384],
                (
                    Slip(
                        "stride_forgotten",
                        "Your memory has a row for every frame.",
                        "The second convolution has a stride of 2.",
                        lambda so_far: [so_far["frames"], 384],
                    ),
                    Slip(
                        "bands_as_width",
                        "Your memory is still 80 wide.",
                        "The first convolution turns the 80 bands into the model's width.",
                        lambda so_far: [so_far["frames"] // 2, 80],
                    ),
                ),
            ),
            Step(
                "cross_weights",
                "the shape of one layer's cross-attention weights: heads, queries, keys",
                lambda so_far: [6, 7, so_far["memory"][0]],
                (
                    Slip(
                        "queries_from_sound",
                        "Your queries come from the sound.",
                        "The decoder asks, and the memory is what it reads.",
                        lambda so_far: [6, so_far["memory"][0], 7],
                    ),
                ),
            ),
            Step(
                "encoder_scores",
                "how many scores one encoder layer computes, over all its heads",
                lambda so_far: 6 * so_far["memory"][0] ** 2,
                (
                    Slip(
                        "one_head_counted",
                        "You counted one head.",
                        "Every head has its own table of scores.",
                        lambda so_far: so_far["memory"][0] ** 2,
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        "The length of the clip matters less than you might expect.",
        "A frame every 10 ms is 100 frames a second. Self-attention scores every pair of rows.",
        "Pad to the window, count frames, halve for the stride, then use lesson 06's shapes.",
    ),
    help={"Do I need the number of mel bands?": "No. It is gone after the first convolution."},
)
