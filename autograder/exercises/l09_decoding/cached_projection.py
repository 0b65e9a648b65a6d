"""`CachedProjection`: a projection that remembers."""

from typing import Any

import torch
from torch import nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.decoding import CachedProjection
from course_lib.decoding.buffers import BufferedProjection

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
    once = "Your cache does not pass each token through `projection` exactly once."
    trial.same(once, sum(projected), 6 * rows)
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


EXERCISE = CodeExercise(
    reference=CachedProjection,
    placement="built_there",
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
    local_names="new",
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
                "return self.past": "whole, self.past = self.past, new\n        return whole",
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
