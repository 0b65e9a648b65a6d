"""The whole model, and its parameters counted on paper."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.exercises.architecture.block_trials import DROP_ALL, widths
from autograder.exercises.architecture.masks import PAD_ID_IGNORED, padded
from autograder.exercises.architecture.stacks import DROPOUT_NOT_PASSED, PLACEMENT_NOT_PASSED
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.trial import Trial
from course_lib import Transformer

_LOGITS = "batch target vocab"
# Every id is in both vocabularies, so that the wrong table gives numbers that can be named.
_IDS = 9


def _model(answer: Any, t: Trial, *options: Any, n_layers: int = 1) -> Any:
    return t.build(answer, *t.sizes(2, low=_IDS), n_layers, *widths(t), *options)


def _real(values: Tensor, ids: Tensor, pad_id: int) -> Tensor:
    """Nothing uses what a model computes at a padded position, so any numbers will do there."""
    if values.shape[:-1] != ids.shape:
        return values
    return values.masked_fill((ids == pad_id).unsqueeze(-1), 0)


def _logits(answer: Any, t: Trial) -> None:
    batch, seq = t.sizes(2, low=3)
    source, target = t.integers(2, batch, seq, low=1, high=_IDS)
    source[0, 0] = 1
    t.record("logits", t.call(_model(answer, t).train(), source, target), _LOGITS)


def _padding(answer: Any, t: Trial) -> None:
    batch, seq, pad_id = t.sizes(3, low=4)
    source, target = (padded(t, batch, seq, pad_id, _IDS) for _ in range(2))
    source[-1, 1] = target[-1, 1] = 0
    source[0, 2:], target[0] = pad_id, target[-1]
    logits = t.call(_model(answer, t, 0.0, True, pad_id), source, target)
    t.record(f"logits for pad_id={pad_id}", _real(logits, target, pad_id), _LOGITS)


def _halves(answer: Any, t: Trial) -> None:
    batch, source_length, target_length = t.sizes(3, low=3)
    source, target = (padded(t, batch, n, 0, _IDS) for n in (source_length, target_length))
    model = _model(answer, t)
    memory = t.call(model.encode, source)
    t.record("memory", _real(memory, source, 0), "batch source d_model")
    # Another memory than the source's own shows that decode uses the one it is given.
    logits = _real(t.call(model.decode, target, memory.flip(-1), source), target, 0)
    t.record("logits from `decode`", logits, _LOGITS)
    whole = _real(t.call(model, source, target), target, 0)
    tables = ("source_embedding.tokens.weight", "target_embedding.tokens.weight")
    t.gradients(whole, None, **{name: model.get_parameter(name) for name in tables})


def _options(answer: Any, t: Trial) -> None:
    model = _model(answer, t, DROP_ALL, False, n_layers=2)
    source, target = t.integers(2, 2, 3, low=1, high=_IDS)
    t.record("logits of two Post-LN layers", t.call(model, source, target), _LOGITS)
    x = t.normal(2, 3, model.output.weight.shape[1])
    for name, inputs in {"encoder": (x,), "decoder": (x, x)}.items():
        stack = model.get_submodule(name)
        with torch.no_grad():
            outputs = t.call(stack.eval(), *inputs), t.call(stack.train(), *inputs)
        t.differ(f"Your {name} drops nothing in training.", *outputs)


_SOURCE_MASK = "memory_mask = padding_mask(source, self.pad_id)"
_TARGET_MASK = "decoder_mask(target, self.pad_id)"
_OPTIONS = "d_ff, dropout, norm_first)"
_SEES_FUTURE = (
    "decoder_sees_the_future",
    "Your decoder has no causal mask, so it can read the tokens that it must predict.",
    "Its blocks block nothing by themselves. Which mask does their self-attention need?",
)

TRANSFORMER = CodeExercise(
    reference=Transformer,
    title="the Transformer",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("logits", 1.5, _logits),
        Criterion("padding", 1, _padding),
        Criterion("encode and decode", 1, _halves),
        Criterion("options", 0.5, _options),
    ),
    off_limits=OffLimits("`nn.Transformer`", code=(nn.Transformer,)),
    mistakes=(
        Mistake(*_SEES_FUTURE, {_TARGET_MASK: "padding_mask(target, self.pad_id)"}),
        Mistake(
            "returns_probabilities",
            "Your model ends in a softmax.",
            "Return the logits. The softmax belongs to the loss, or to whatever picks a token.",
            {"self.output(hidden)": "self.output(hidden).softmax(-1)"},
        ),
        Mistake(
            "returns_probabilities",
            "Your model ends in a log-softmax.",
            "Return the logits. The softmax belongs to the loss, or to whatever picks a token.",
            {"self.output(hidden)": "self.output(hidden).log_softmax(-1)"},
        ),
        Mistake(
            "no_output_layer",
            "You return the decoder's vectors, not a score for each token of the vocabulary.",
            "One of the five parts is never used.",
            {"self.output(hidden)": "hidden"},
        ),
        Mistake(
            "one_embedding_for_both",
            "You embed the target with the source's table.",
            "The two sides have vocabularies of their own.",
            {"self.target_embedding(target)": "self.source_embedding(target)"},
        ),
        Mistake(
            "masks_swapped",
            "Your decoder gets its two masks in each other's places.",
            "Self-attention's mask comes first.",
            {"memory, self_mask, memory_mask": "memory, memory_mask, self_mask"},
        ),
        Mistake(
            "encoder_is_causal",
            "Your encoder has a causal mask.",
            "The whole source is known from the start. Only its padding is hidden.",
            {"(source), padding_mask(": "(source), decoder_mask("},
        ),
        Mistake(
            "source_padding_encoded",
            "Your encoder reads the source's padding.",
            "The source's mask is needed twice: in the encoder and in cross-attention.",
            {"(source), padding_mask(source, self.pad_id)": "(source)"},
        ),
        Mistake(
            "memory_mask_not_passed",
            "Cross-attention reads the padded rows of the memory.",
            "The source's mask is needed twice: in the encoder and in cross-attention.",
            {_SOURCE_MASK: "memory_mask = None"},
        ),
        Mistake(
            "memory_mask_from_target",
            "You make the memory's mask from the target.",
            "A mask describes the keys. Whose keys does cross-attention read?",
            {_SOURCE_MASK: _SOURCE_MASK.replace("source", "target")},
        ),
        Mistake(*PAD_ID_IGNORED, {"self.pad_id = pad_id": "self.pad_id = 0"}),
        Mistake(*PLACEMENT_NOT_PASSED, {_OPTIONS: "d_ff, dropout)"}),
        Mistake(*DROPOUT_NOT_PASSED, {_OPTIONS: "d_ff, 0.0, norm_first)"}),
    ),
    hints=Hints(
        idea="There is nothing new to compute. Follow the arrows of the diagram, and give each "
        "attention the mask that describes its keys.",
        formula=r"$m = \mathrm{Enc}(E_s(\text{source}))$, and the logits are "
        r"$\mathrm{Linear}(\mathrm{Dec}(E_t(\text{target}), m))$.",
        outline="`encode`: embed, and run the encoder under the source's padding mask. `decode`: "
        "embed, run the decoder under the target's joined mask and the source's padding mask, "
        "and project. `forward` calls one and then the other.",
    ),
    help={
        "Which mask goes where?": "There are three attentions. Two of them have the source's "
        "tokens as keys, and one has the target's.",
        "Should `forward` shift the target?": "No. It gets the decoder's input, already shifted.",
    },
)

_D, _FF, _LAYERS, _VOCAB = 512, 2048, 6, 37_000
_NORM = 2 * _D
_NO_BIASES = ("biases_left_out", "You left out the biases.", "Each output of a layer has one.")
_NO_NORMS = ("norms_left_out", "You left out the norms.", "Each sublayer has a norm of its own.")

BASE_PARAMETERS = PaperExercise(
    id="base_parameters",
    title="the size of the 2017 model",
    difficulty="Medium",
    minutes=10,
    problem=Problem(
        "The base model is 512 wide, with 8 heads, a feed-forward 2,048 wide, and 6 encoder and 6 "
        "decoder blocks, all Post-LN. Count as this course builds it, with a bias in every linear "
        "layer of a block. Take a vocabulary of 37,000, and let one table, with no bias, serve "
        "as both embeddings and as the output layer, as in the paper.",
        (
            Step(
                "attention",
                "one MultiHeadAttention",
                lambda _: 4 * (_D * _D + _D),
                (
                    Slip(*_NO_BIASES, lambda _: 4 * _D * _D),
                    Slip(
                        "no_output_projection",
                        "You counted three projections.",
                        "What happens after the heads are merged?",
                        lambda _: 3 * (_D * _D + _D),
                    ),
                    Slip(
                        "multiplied_by_heads",
                        "You gave each head projections of the full width.",
                        "The heads share the width out among them.",
                        lambda _: 8 * 4 * (_D * _D + _D),
                    ),
                ),
                points=0.25,
            ),
            Step(
                "feed_forward",
                "one FeedForward",
                lambda _: 2 * _D * _FF + _FF + _D,
                (Slip(*_NO_BIASES, lambda _: 2 * _D * _FF),),
                points=0.25,
            ),
            Step(
                "encoder_block",
                "one encoder block",
                lambda n: n["attention"] + n["feed_forward"] + 2 * _NORM,
                (
                    Slip(*_NO_NORMS, lambda n: n["attention"] + n["feed_forward"]),
                    Slip(
                        "half_the_norm_parameters",
                        "You have half of the norms' parameters.",
                        "There are two norms, and each has both a gain and a bias.",
                        lambda n: n["attention"] + n["feed_forward"] + _NORM,
                    ),
                ),
            ),
            Step(
                "decoder_block",
                "one decoder block",
                lambda n: 2 * n["attention"] + n["feed_forward"] + 3 * _NORM,
                (
                    Slip(*_NO_NORMS, lambda n: 2 * n["attention"] + n["feed_forward"]),
                    Slip(
                        "cross_attention_missing",
                        "You counted an encoder block again.",
                        "A decoder block has one more sublayer.",
                        lambda n: n["encoder_block"],
                    ),
                    Slip(
                        "third_norm_left_out",
                        "You counted two norms.",
                        "Cross-attention has one too.",
                        lambda n: n["encoder_block"] + n["attention"],
                    ),
                ),
            ),
            Step(
                "stacks",
                "the encoder and the decoder together",
                lambda n: _LAYERS * (n["encoder_block"] + n["decoder_block"]),
                (
                    Slip(
                        "final_norm_extra",
                        "You added a final norm to each stack.",
                        "This model is Post-LN.",
                        lambda n: _LAYERS * (n["encoder_block"] + n["decoder_block"]) + 2 * _NORM,
                    ),
                ),
                points=0.25,
            ),
            Step(
                "total",
                "the whole model",
                lambda n: n["stacks"] + _VOCAB * _D,
                (
                    Slip(
                        "shared_table_counted_again",
                        "You counted the token table three times.",
                        "It is one set of numbers, used in three places.",
                        lambda n: n["stacks"] + 3 * _VOCAB * _D,
                    ),
                ),
                points=0.25,
            ),
        ),
    ),
    hints=Hints(
        idea="Count the two sublayers first. Everything else is sums of those, some norms, and "
        "one table.",
        formula=r"A linear layer from $m$ to $n$ has $mn + n$ parameters, and a LayerNorm $2d$. "
        r"The sinusoidal table has none.",
        outline="Attention is four square layers. An encoder block has one attention and two "
        "norms, a decoder block two and three. Post-LN stacks have no final norm.",
    ),
    help={
        "May I type a sum?": "Yes. Each line is Python, so `3 * (10 * 10 + 10)` is as good as 330. "
        "Leave out the commas in large numbers.",
    },
)
