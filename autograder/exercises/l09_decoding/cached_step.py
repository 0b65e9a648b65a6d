"""`cached_step`: one step with a cache."""

from typing import Any

import torch

from autograder.exercises.shared.layers import values_of
from autograder.exercises.shared.quick_layers import quickly
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.causal_lm import CausalLM
from course_lib.decoding import CachedProjection, cached_step, caching
from course_lib.encoder import Encoder
from course_lib.learned_positions import LearnedEmbedding


def _step(answer: Any, trial: Trial, seen: int, new: int) -> None:
    vocab, d_model = 11, 8
    embedding = LearnedEmbedding(vocab, d_model, 16)
    # Two layers, since one layer's last position cannot tell whether the others were masked.
    model = quickly(lambda: trial.fill(CausalLM(embedding, Encoder(2, d_model, 2, 12))))
    ids = trial.integers(trial.random.randint(6, 7), seen + new, high=vocab)
    with caching(model, CachedProjection):
        if seen:
            with torch.no_grad():
                model(ids[:, :seen])
        trial.record("logits", values_of(trial, answer, model, ids, seen), "batch vocab")


_MASK = "causal_mask(seq, ids.device)[seen:]"
EXERCISE = CodeExercise(
    reference=cached_step,
    title="one step with a cache",
    difficulty="Medium",
    minutes=8,
    criteria=(
        Criterion("empty cache", 1, lambda answer, trial: _step(answer, trial, 0, 5)),
        Criterion("one new token", 1, lambda answer, trial: _step(answer, trial, 4, 1)),
        Criterion("several new tokens", 1, lambda answer, trial: _step(answer, trial, 2, 3)),
    ),
    hints=Hints(
        "Do what a full pass would do, but only for the rows of the tokens that are new.",
        r"New tokens stand at `seen` to `seq - 1`. The query at $i$ may see the keys $j \le i$.",
        "Slice the new ids, count their positions from `seen`, and take their rows of the full "
        "causal mask. Call `model.hidden`, and give its last position to `model.logits`.",
    ),
    help={
        "I get an error about sizes that must match": "The scores have a row for each new token "
        "and a column for every token so far, so the mask is `(seq - seen, seq)`. And if you pass "
        "old tokens again, the cache stores them twice.",
        "Only the empty cache passes": "Print your positions and your mask for `seen = 4` and "
        "five tokens. The one query stands at position 4 and may see five keys.",
    },
    local_names="seq positions mask new_ids hidden",
    mistakes=(
        Mistake(
            "reads_wrong_position",
            "You score the token after the first new one.",
            "Which position has read the whole sequence?",
            {"hidden[:, -1]": "hidden[:, 0]"},
        ),
        Mistake(
            "logits_for_every_position",
            "You return logits for every new position.",
            "Only the last position's are wanted, and the output layer is costly.",
            {"hidden[:, -1]": "hidden"},
        ),
        Mistake(
            "only_last_token_run",
            "You run only the last token, however many are new.",
            "Every column from `seen` onwards has yet to reach the cache.",
            {"ids[:, seen:]": "ids[:, -1:]"},
        ),
        Mistake(
            "positions_restart",
            "Your positions start again from zero at each step.",
            "The new tokens stand after those in the cache.",
            {"arange(seen, seq,": "arange(seq - seen,"},
        ),
        Mistake(
            "positions_from_one",
            "Your positions are one too high.",
            "With `seen` tokens at positions 0 onwards, which is the first that is free?",
            {"arange(seen, seq,": "arange(seen + 1, seq + 1,"},
        ),
        Mistake(
            "mask_hides_cache",
            "Your mask hides most of the cache: you took the triangle's first rows.",
            "The new queries are the latest ones. Which rows are theirs?",
            {_MASK: "causal_mask(seq, ids.device)[: seq - seen]"},
        ),
        Mistake(
            "mask_leaves_out_cache",
            "Your mask has columns for the new tokens only.",
            "The keys include the cached ones. One new token hides this, since 1 broadcasts.",
            {_MASK: "causal_mask(seq - seen, ids.device)"},
        ),
        Mistake(
            "prompt_not_masked",
            "New tokens can see the new tokens after them.",
            "No mask is needed for one new token. A prompt is several at once.",
            {_MASK: "None"},
        ),
    ),
)
