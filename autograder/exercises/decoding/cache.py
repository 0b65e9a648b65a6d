"""The key-value cache."""

from typing import Any

import torch
from torch import nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.causal_lm import CausalLM
from course_lib.decoding import CachedProjection, cached_step, caching
from course_lib.decoding.buffers import BufferedProjection
from course_lib.encoder import Encoder
from course_lib.learned_positions import LearnedEmbedding

AXES = "rows tokens width"


def _remembers(answer: Any, trial: Trial) -> None:
    rows, d_model, width = trial.sizes(3, low=4)
    projection = nn.Linear(d_model, width)
    projected: list[int] = []
    projection.register_forward_hook(lambda _, __, out: projected.append(out.numel() // width))
    cache = trial.build(answer, projection)
    for call, new in enumerate((3, 1, 2), start=1):
        x = trial.normal(rows, new, d_model).detach()
        trial.record(f"result of call {call}", trial.call(cache, x), AXES)
    trial.same("Your cache projects old tokens again.", sum(projected), 6 * rows)
    fresh = trial.build(answer, nn.Linear(d_model, width))
    trial.record("first result of a second cache", trial.call(fresh, x), AXES)


def _reorders(answer: Any, trial: Trial) -> None:
    rows, d_model, width = trial.sizes(3, low=4)
    cache = trial.build(answer, nn.Linear(d_model, width))
    trial.run(cache.reorder, torch.arange(rows))
    trial.call(cache, trial.normal(rows, rows + 1, d_model).detach())
    for turn in (1, 2):
        # Rows move round a cycle, and one is copied over another.
        order = torch.arange(rows).roll(turn)
        order[-1] = order[0]
        trial.run(cache.reorder, order)
        result = trial.call(cache, trial.normal(rows, 1, d_model).detach())
        trial.record(f"result after reorder {turn}", result, AXES)


_APPEND = "new if self.past is None else torch.cat([self.past, new], dim=1)"
CACHED_PROJECTION = CodeExercise(
    reference=CachedProjection,
    title="a projection that remembers",
    difficulty="Easy",
    minutes=6,
    criteria=(Criterion("remembers", 1, _remembers), Criterion("reorder", 1, _reorders)),
    off_limits=OffLimits("the caches in `course_lib.decoding`", code=(BufferedProjection,)),
    hints=Hints(
        "Keep what you returned last time, and add to its end.",
        r"$K_{\text{new}} = [K_{\text{old}};\ x W^\top + b]$, joined along the token axis.",
        "Start with `None`. Project `x`; join it to the past if there is one; store and return "
        "the whole. To reorder, index the first axis with `rows`.",
    ),
    help={
        "The first call fails": "There is no past to join to yet. `reorder` can meet that too.",
    },
    mistakes=(
        Mistake(
            "cache_returns_only_new",
            "You return only the new tokens.",
            "The new query has to see every key so far.",
            {"return self.past": "return new"},
        ),
        Mistake(
            "cache_newest_first",
            "Your newest tokens come first.",
            "The mask's columns run from the oldest key to the newest.",
            {"[self.past, new]": "[new, self.past]"},
        ),
        Mistake(
            "cache_keeps_one_call",
            "Your cache forgets all but the latest call.",
            "Store the joined tensor, not only what was new.",
            {
                f"self.past = {_APPEND}": f"whole = {_APPEND}",
                "return self.past": "self.past = new\n        return whole",
            },
        ),
        Mistake(
            "cache_holds_inputs",
            "You store the inputs and project them all again, which saves no work here.",
            "Store what comes out of the projection.",
            {
                "new = self.projection(x)": "new = x",
                "return self.past": "return self.projection(self.past)",
            },
        ),
        Mistake(
            "reorder_has_no_effect",
            "After `reorder`, your cache is as it was.",
            "Indexing makes a new tensor. Where does it go?",
            {"self.past = self.past[rows]": "self.past[rows]"},
        ),
        Mistake(
            "reorder_before_first_call",
            "`reorder` fails when nothing is remembered yet.",
            "Then there is nothing to move.",
            {"if self.past is not None": "if True"},
        ),
        Mistake(
            "reorder_backwards",
            "You send row i to `rows[i]`, which is the opposite move.",
            "`rows[i]` says where the new row i comes from.",
            {"self.past = self.past[rows]": "self.past[rows] = self.past.clone()"},
        ),
        Mistake(
            "reorder_overwrites_rows",
            "You move rows one at a time, and overwrite some before they are read.",
            "Take every new row from the old tensor.",
            {
                "self.past = self.past[rows]": "for i, row in enumerate(rows): "
                "self.past[i] = self.past[row]"
            },
        ),
        Mistake(
            "reorder_moves_tokens",
            "You reorder the tokens, not the rows.",
            "Which axis has one entry for each beam?",
            {"self.past[rows]": "self.past[:, rows]"},
        ),
    ),
)


def _step(answer: Any, trial: Trial, seen: int, new: int) -> None:
    vocab, d_model = 11, 8
    embedding = LearnedEmbedding(vocab, d_model, 16)
    # Two layers, since one layer's last position cannot tell whether the others were masked.
    model = trial.fill(CausalLM(embedding, Encoder(2, d_model, 2, 12))).requires_grad_(False)
    ids = trial.integers(trial.random.randint(6, 7), seen + new, high=vocab)
    with caching(model, CachedProjection):
        if seen:
            model(ids[:, :seen])
        trial.record("logits", trial.call(answer, model, ids, seen), "batch vocab")


_MASK = "causal_mask(seq, ids.device)[seen:]"
CACHED_STEP = CodeExercise(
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
