"""`decoder_shapes`: shapes in a decoder block."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording

_BATCH, _HEADS, _TARGET, _SOURCE, _D_MODEL = 2, 4, 5, 7, 24
_D_HEAD = _D_MODEL // _HEADS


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

EXERCISE = PaperExercise(
    id="decoder_shapes",
    title="shapes in a decoder block",
    difficulty="Easy",
    minutes=5,
    problem=Problem(
        f"A batch holds {_BATCH} pairs. The sources are {_SOURCE} tokens long and the targets "
        f"{_TARGET}. The model is {_D_MODEL} wide, with {_HEADS} heads.",
        (
            _shape(
                "self_scores",
                "self-attention's scores, four axes",
                (_BATCH, _HEADS, _TARGET, _TARGET),
            ),
            _shape(
                "cross_queries",
                "cross-attention's queries, split into heads",
                (_BATCH, _HEADS, _TARGET, _D_HEAD),
                _slip(_FROM_ENCODER, _BATCH, _HEADS, _SOURCE, _D_HEAD),
                _slip(_UNSPLIT, _BATCH, _HEADS, _TARGET, _D_MODEL),
            ),
            _shape(
                "cross_keys",
                "cross-attention's keys, split into heads",
                (_BATCH, _HEADS, _SOURCE, _D_HEAD),
                _slip(_FROM_DECODER, _BATCH, _HEADS, _TARGET, _D_HEAD),
                _slip(_UNSPLIT, _BATCH, _HEADS, _SOURCE, _D_MODEL),
            ),
            _shape(
                "cross_scores",
                "cross-attention's scores",
                (_BATCH, _HEADS, _TARGET, _SOURCE),
                Slip(
                    "transposed_scores",
                    "Your scores have keys down the rows and queries across.",
                    "Each query has a row.",
                    lambda _: (_BATCH, _HEADS, _SOURCE, _TARGET),
                ),
            ),
            _shape(
                "memory_mask",
                "the padding mask that cross-attention gets",
                (_BATCH, 1, 1, _SOURCE),
                Slip(
                    "masks_swapped",
                    "That is the padding mask of the target.",
                    "A mask describes the keys. Whose keys does cross-attention read?",
                    lambda _: (_BATCH, 1, 1, _TARGET),
                ),
                Slip(
                    "mask_already_broadcast",
                    "That mask would work, but it is not the shape that `padding_mask` makes.",
                    "All queries have the same keys blocked, so how many rows does it need?",
                    lambda _: (_BATCH, 1, _TARGET, _SOURCE),
                ),
            ),
            _shape(
                "output",
                "the block's output, three axes",
                (_BATCH, _TARGET, _D_MODEL),
                _slip(_FROM_ENCODER, _BATCH, _SOURCE, _D_MODEL),
            ),
        ),
    ),
    hints=Hints(
        idea="For each tensor, ask whether it has an entry for each target token, for each source "
        "token, or for each pair of them.",
        formula="Queries, keys and values are `(batch, heads, tokens, d_head)`. Scores are "
        "`(batch, heads, queries, keys)`. A padding mask is `(batch, 1, 1, keys)`.",
        outline="Each head is 24 / 4 wide. All queries come from the target. Only "
        "cross-attention's keys and values come from the source.",
    ),
)
