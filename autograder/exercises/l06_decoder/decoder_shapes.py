"""`decoder_shapes`: shapes in a decoder block."""

import random

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording


def _shape(name: str, prompt: str, shape: tuple[int, ...], *slips: Slip) -> Step:
    return Step(name, prompt, lambda _: shape, slips, points=0.25)


def _slip(wording: Wording, *shape: int) -> Slip:
    return Slip.of(wording, lambda _: shape)


_FROM_ENCODER = Wording(
    "queries_from_encoder",
    "You have one query for each source token.",
    "The tokens that ask are the ones that are being written.",
)
_FROM_DECODER = Wording(
    "cross_attention_reads_decoder",
    "You have one key for each target token.",
    "Cross-attention reads the memory.",
)
_UNSPLIT = Wording(
    "head_has_full_width", "You give each head the whole width.", "The heads share it out."
)


def _problem(batch: int, heads: int, target: int, source: int, d_model: int) -> Problem:
    d_head = d_model // heads
    return Problem(
        f"A batch holds {batch} pairs. The sources are {source} tokens long and the targets "
        f"{target}. The model is {d_model} wide, with {heads} heads.",
        (
            _shape(
                "self_scores",
                "self-attention's scores, four axes",
                (batch, heads, target, target),
            ),
            _shape(
                "cross_queries",
                "cross-attention's queries, split into heads",
                (batch, heads, target, d_head),
                _slip(_FROM_ENCODER, batch, heads, source, d_head),
                _slip(_UNSPLIT, batch, heads, target, d_model),
            ),
            _shape(
                "cross_keys",
                "cross-attention's keys, split into heads",
                (batch, heads, source, d_head),
                _slip(_FROM_DECODER, batch, heads, target, d_head),
                _slip(_UNSPLIT, batch, heads, source, d_model),
            ),
            _shape(
                "cross_scores",
                "cross-attention's scores",
                (batch, heads, target, source),
                Slip(
                    "transposed_scores",
                    "Your scores have keys down the rows and queries across.",
                    "Each query has a row.",
                    lambda _: (batch, heads, source, target),
                ),
            ),
            _shape(
                "memory_mask",
                "the padding mask that cross-attention gets",
                (batch, 1, 1, source),
                Slip(
                    "masks_swapped",
                    "That is the padding mask of the target.",
                    "A mask describes the keys. Whose keys does cross-attention read?",
                    lambda _: (batch, 1, 1, target),
                ),
                Slip(
                    "mask_already_broadcast",
                    "That mask would work, but it is not the shape that `padding_mask` makes.",
                    "All queries have the same keys blocked, so how many rows does it need?",
                    lambda _: (batch, 1, target, source),
                ),
            ),
            _shape(
                "output",
                "the block's output, three axes",
                (batch, target, d_model),
                _slip(_FROM_ENCODER, batch, source, d_model),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    batch, heads = rng.sample(range(2, 10), 2)
    target, source, d_head = rng.sample(range(10, 50), 3)
    return _problem(batch, heads, target, source, heads * d_head)


EXERCISE = PaperExercise(
    id="decoder_shapes",
    title="shapes in a decoder block",
    difficulty="Easy",
    minutes=5,
    problem=_problem(batch=2, heads=4, target=5, source=7, d_model=24),
    vary=_own_numbers,
    hints=Hints(
        idea="For each tensor, ask whether it has an entry for each target token, for each source "
        "token, or for each pair of them.",
        formula="Queries, keys and values are `(batch, heads, tokens, d_head)`. Scores are "
        "`(batch, heads, queries, keys)`. A padding mask is `(batch, 1, 1, keys)`.",
        outline="Each head is 24 / 4 wide. All queries come from the target. Only "
        "cross-attention's keys and values come from the source.",
    ),
)
