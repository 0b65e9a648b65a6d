"""The causal language model."""

from typing import Any

from torch import Tensor

from autograder.exercises.l10_real_weights.shared import padded_rows
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.causal_lm import CausalLM
from course_lib.encoder import Encoder
from course_lib.learned_positions import LearnedEmbedding


def _language_model(answer: Any, trial: Trial) -> tuple[Any, Tensor, Tensor]:
    real, vocab, d_model = (
        padded_rows(trial),
        trial.random.randint(11, 14),
        trial.random.choice([6, 10]),
    )
    model = trial.build(answer, LearnedEmbedding(vocab, d_model, 15), Encoder(1, d_model, 2, 3))
    ids = trial.integers(*real.shape, high=vocab)
    ids[0, -2] = 0  # a real token here, though it was padding in earlier lessons
    return model, ids, real


def _hidden_states(answer: Any, trial: Trial) -> None:
    model, ids, _ = _language_model(answer, trial)
    batch, seq = ids.shape
    positions, mask = trial.integers(batch, seq, high=15), trial.mask(batch, 1, seq, seq)
    trial.record("`hidden`", trial.call(model.hidden, ids, positions, mask), "batch seq d_model")


def _tied_logits(answer: Any, trial: Trial) -> None:
    model, _, _ = _language_model(answer, trial)
    table = model.embedding.tokens.weight
    own = set(model.parameters()) - {*model.embedding.parameters(), *model.stack.parameters()}
    trial.record("count of parameter tensors outside `embedding` and `stack`", len(own))
    last, hidden = trial.normal(4, table.shape[1]), trial.normal(2, 3, table.shape[1])
    logits = trial.call(model.logits, hidden)
    trial.record("`logits`", logits, "batch seq vocab")
    trial.record("`logits` of one position", trial.call(model.logits, last), "batch vocab")
    trial.gradients(logits, hidden=hidden, tokens=table)


def _whole_model(answer: Any, trial: Trial) -> None:
    model, ids, real = _language_model(answer, trial)
    trial.record("output", trial.call(model, ids), "batch seq vocab")
    padded = trial.call(model, ids, real)
    trial.record("output for a padded batch", padded, "batch seq vocab")
    trial.gradients(padded, model.embedding)


EXERCISE = CodeExercise(
    reference=CausalLM,
    title="a language model",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("hidden", 1, _hidden_states),
        Criterion("tied logits", 1, _tied_logits),
        Criterion("forward", 1, _whole_model),
    ),
    local_names="table positions mask",
    mistakes=(
        Mistake(
            "mask_not_passed",
            "Your stack runs with no mask.",
            "An `Encoder` is causal only if you hand it a causal mask.",
            {"positions), mask)": "positions))"},
        ),
        Mistake(
            "stack_skipped",
            "Your `hidden` returns the embeddings.",
            "They have to go through the stack.",
            {"self.stack(self.embedding(ids, positions), mask)": "self.embedding(ids, positions)"},
        ),
        Mistake(
            "output_not_tied",
            "Your output layer has weights of its own.",
            "GPT-2's file has none to put there. Score against the token table.",
            {
                "self.stack = stack": "self.stack = stack\n        self.output = "
                "nn.Linear(*embedding.tokens.weight.T.shape, bias=False)",
                "hidden @ table.T": "self.output(hidden)",
            },
        ),
        Mistake(
            "tied_table_detached",
            "The token table gets no gradient from your logits.",
            "Tied means one parameter with two uses. `.data` and `.detach()` cut off the second.",
            {"table.T": "table.detach().T"},
        ),
        Mistake(
            "returns_probabilities",
            "Your `logits` are probabilities.",
            "The softmax belongs to the loss or the sampler.",
            {"hidden @ table.T": "(hidden @ table.T).softmax(-1)"},
        ),
        Mistake(
            "real_ignored",
            "Your `forward` treats padding as text.",
            "Assume that every token is real only when `real` is None.",
            {"if real is None:": "if True:"},
        ),
        Mistake(
            "no_mask_without_padding",
            "When `real` is None, your tokens can see the future.",
            "No padding does not mean no mask. The model is still causal.",
            {
                "real = torch.ones_like(ids)": "columns = torch.arange(ids.shape[1])[None]\n"
                "            return self.logits(self.hidden(ids, columns, None))"
            },
        ),
        Mistake(
            "real_not_boolean",
            "When `real` is None, the one that you make holds integers.",
            "`ones_like` copies the type of `ids`, unless you give it a `dtype`.",
            {"real.bool()": "real"},
        ),
        Mistake(
            "token_zero_is_padding",
            "You treat token 0 as padding.",
            "To GPT-2 it is an exclamation mark. With no `real`, every token is real.",
            {"torch.ones_like(ids)": "ids != 0"},
        ),
        Mistake(
            "last_position_only",
            "You return logits for the last position only.",
            "The loss needs a prediction from every position.",
            {"positions, mask))": "positions, mask))[:, -1]"},
        ),
    ),
    hints=Hints(
        "The two modules do nearly everything. Your class joins them and adds one matrix product.",
        r"$H = \text{stack}(\text{embedding}(\text{ids}, \text{positions}), \text{mask})$ and"
        r" $\text{logits} = HE^\top$",
        "`hidden` nests two calls. `logits` multiplies by the transposed token table. `forward`"
        " makes an all-True `real` if there is none, gets positions and a mask, and calls the"
        " other two.",
    ),
    help={
        "Where is the token table?": "`embedding.tokens` is an `nn.Embedding`. Its `weight` is"
        " `(vocab, d_model)`.",
        "It fails only when `real` is None": "`positions_and_mask` needs a boolean tensor with the"
        " shape of `ids`.",
    },
)
