"""`Transformer`: the Transformer."""

from typing import Any

from torch import Tensor, nn

from autograder.exercises.shared.block_trials import DROP_ALL, widths
from autograder.exercises.shared.layers import values_of
from autograder.exercises.shared.masks import PAD_ID_IGNORED, padded
from autograder.exercises.shared.quick_layers import quickly
from autograder.exercises.shared.stacks import DROPOUT_NOT_PASSED, PLACEMENT_NOT_PASSED
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib import Transformer

_LOGITS = "batch target vocab"
# Every id is in both vocabularies, so that the wrong table gives numbers that can be named.
_IDS = 9


def _model(answer: Any, trial: Trial, *options: Any, n_layers: int = 1) -> Any:
    sizes = *trial.sizes(2, low=_IDS), n_layers, *widths(trial)
    return quickly(trial.build, answer, *sizes, *options)


def _real(values: Tensor, ids: Tensor, pad_id: int) -> Tensor:
    """Nothing uses what a model computes at a padded position, so any numbers will do there."""
    if values.shape[:-1] != ids.shape:
        return values
    return values.masked_fill((ids == pad_id).unsqueeze(-1), 0)


def _logits(answer: Any, trial: Trial) -> None:
    batch, seq = trial.sizes(2, low=3)
    source, target = trial.integers(2, batch, seq, low=1, high=_IDS)
    source[0, 0] = 1
    trial.record("logits", trial.call(_model(answer, trial).train(), source, target), _LOGITS)


def _padding(answer: Any, trial: Trial) -> None:
    batch, seq, pad_id = trial.sizes(3, low=4)
    source, target = (padded(trial, batch, seq, pad_id, _IDS) for _ in range(2))
    source[-1, 1] = target[-1, 1] = 0
    source[0, 2:], target[0] = pad_id, target[-1]
    logits = values_of(trial, _model(answer, trial, 0.0, True, pad_id), source, target)
    trial.record(f"logits for pad_id={pad_id}", _real(logits, target, pad_id), _LOGITS)


def _halves(answer: Any, trial: Trial) -> None:
    batch, source_length, target_length = trial.sizes(3, low=3)
    source, target = (padded(trial, batch, n, 0, _IDS) for n in (source_length, target_length))
    model = _model(answer, trial)
    memory = trial.call(model.encode, source)
    trial.record("memory", _real(memory, source, 0), "batch source d_model")
    # Another memory than the source's own shows that decode uses the one it is given.
    logits = _real(trial.call(model.decode, target, memory.flip(-1), source), target, 0)
    trial.record("logits from `decode`", logits, _LOGITS)
    whole = _real(trial.call(model, source, target), target, 0)
    tables = ("source_embedding.tokens.weight", "target_embedding.tokens.weight")
    trial.gradients(whole, None, **{name: model.get_parameter(name) for name in tables})


def _options(answer: Any, trial: Trial) -> None:
    model = _model(answer, trial, DROP_ALL, False, n_layers=2)
    source, target = trial.integers(2, 2, 3, low=1, high=_IDS)
    trial.record("logits of two Post-LN layers", values_of(trial, model, source, target), _LOGITS)
    x = trial.normal(2, 3, model.output.weight.shape[1])
    for name, inputs in {"encoder": (x,), "decoder": (x, x)}.items():
        stack = model.get_submodule(name)
        outputs = [values_of(trial, stack.train(mode), *inputs) for mode in (False, True)]
        trial.differ(f"Training mode makes no difference to your {name}.", *outputs)


_SOURCE_MASK = "memory_mask = padding_mask(source, self.pad_id)"
_TARGET_MASK = "decoder_mask(target, self.pad_id)"
_OPTIONS = "d_ff, dropout, norm_first)"
_SEES_FUTURE = Wording(
    "decoder_sees_the_future",
    "Your decoder has no causal mask, so it can read the tokens that it must predict.",
    "Its blocks block nothing by themselves. Which mask does their self-attention need?",
)

EXERCISE = CodeExercise(
    reference=Transformer,
    title="the Transformer",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("logits", 1.5, _logits),
        Criterion("padding", 1, _padding),
        Criterion("encode and decode", 1, _halves),
        Criterion("options", 0.5, _options),
    ),
    off_limits=OffLimits("`nn.Transformer`", code=(nn.Transformer,)),
    local_names="settings mask self_mask memory_mask x hidden",
    mistakes=(
        Mistake.of(_SEES_FUTURE, {_TARGET_MASK: "padding_mask(target, self.pad_id)"}),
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
            {"mask = padding_mask(": "mask = decoder_mask("},
        ),
        Mistake(
            "source_padding_encoded",
            "Your encoder reads the source's padding.",
            "The source's mask is needed twice: in the encoder and in cross-attention.",
            {"(source), mask": "(source)"},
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
        Mistake.of(PAD_ID_IGNORED, {"self.pad_id = pad_id": "self.pad_id = 0"}),
        Mistake.of(PLACEMENT_NOT_PASSED, {_OPTIONS: "d_ff, dropout)"}),
        Mistake.of(DROPOUT_NOT_PASSED, {_OPTIONS: "d_ff, 0.0, norm_first)"}),
    ),
    hints=Hints(
        idea="There is nothing new to compute. Follow the arrows of the map above, and give each "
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
