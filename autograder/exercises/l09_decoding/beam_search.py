"""The loop of beam search."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import Reader, beam_search

STATES = 101


class _Automaton:
    """A toy model whose logits depend on a hash of the whole row, which it can cache."""

    def __init__(self, table: Tensor) -> None:
        self.table = table
        self.states = torch.tensor(0)

    def step(self, ids: Tensor, seen: int) -> Tensor:
        new = ids[:, seen:]
        powers = [pow(7, later, STATES) for later in range(new.shape[1], -1, -1)]
        so_far = self.states * powers[0] if seen else 0
        self.states = (so_far + ((new + 1) * new.new_tensor(powers[1:])).sum(1)) % STATES
        return self.table[min(ids.shape[1], len(self.table)) - 1, self.states]

    def reorder(self, rows: Tensor) -> None:
        if self.states.ndim:
            self.states = self.states[rows]


def _search(answer: Any, trial: Trial, *, ends: bool, cached: bool = False) -> None:
    batch, width, seq, vocab = 16, trial.random.randint(3, 4), 2, 8
    end_id = trial.random.choice((1, 6))  # equal to no size, so it cannot be mistaken for one
    table = trial.normal(8, STATES, vocab).detach() + trial.normal(8, STATES, 1, scale=2).detach()
    # Either the end token never comes, or it may at any step and is certain by the seventh.
    table[..., end_id] += 0.5 if ends else -30
    table[-1, :, end_id] += 30 * ends
    model = _Automaton(table)
    reader = Reader(model.step, [model] if cached else [])
    prompt = (end_id + trial.integers(batch, seq, low=1, high=vocab)) % vocab
    if ends:
        prompt[::2, 0] = end_id  # the speller's words start with their end token
    steps = 10 if ends else 5
    alpha = trial.random.uniform(1.2, 1.6)
    best = trial.call(answer, reader, prompt, width, steps, end_id, alpha)
    trial.record("best beams", best, "batch steps")
    if ends:
        # In a large batch, one slow item can hide that the search stops too soon for the others.
        for item in range(4):
            alone = trial.call(answer, reader, prompt[item : item + 1], width, steps, end_id, alpha)
            trial.record(f"best beam for prompt {item} alone", alone, "batch steps")


EXERCISE = CodeExercise(
    reference=beam_search,
    title="beam search",
    difficulty="Hard",
    minutes=15,
    criteria=(
        Criterion("search", 2, lambda answer, trial: _search(answer, trial, ends=False)),
        Criterion("endings", 1, lambda answer, trial: _search(answer, trial, ends=True)),
        Criterion(
            "cached reader",
            1,
            lambda answer, trial: _search(answer, trial, ends=False, cached=True),
        ),
    ),
    hints=Hints(
        "Keep three things from step to step: the ids, the scores, and which beams have ended. "
        "`beam_step` and `best_beam` do the choosing.",
        r"Beam $b$ of item $i$ is row $i \cdot w + b$. Scores start at $(0, -\infty, \dots)$.",
        "Repeat each prompt. In the loop: read, take `log_softmax`, reshape, call `beam_step`, "
        "turn parents into rows, reorder the reader and the ids, append the tokens, and note which "
        "ended. Afterwards cut off the prompt and call `best_beam`.",
    ),
    help={
        "My search gives the greedy answer": "If all the beams start with score 0, the best "
        "candidates are copies of one another, and they stay so.",
        "Only the first item is right": "`beam_step` numbers parents from 0 within each item. "
        "The rows of `ids` are numbered through the whole batch.",
        "Only the cached reader fails": "Call `reader.reorder` at every step, with the same rows "
        "that you use on the ids.",
    },
    local_names="batch seq ids items first_rows scores ended _ logits log_probs "
    "survivors parents tokens rows beams",
    mistakes=(
        Mistake(
            "beams_start_alike",
            "All your beams start alike and stay alike, so this is greedy decoding.",
            "At the first step only one beam of each item should offer candidates.",
            {"scores[:, 1:] = -math.inf": "pass"},
        ),
        Mistake(
            "beam_sums_logits",
            "You add up raw logits.",
            "Logits from different rows are not on one scale. Make them log-probabilities.",
            {".log_softmax(dim=-1)": ""},
        ),
        Mistake(
            "beam_sums_probabilities",
            "You add up probabilities.",
            "A sequence's probability is a product. What has to be added to get its logarithm?",
            {"log_softmax": "softmax"},
        ),
        Mistake(
            "prompts_tiled",
            "An item's beams start from different items' prompts.",
            "`repeat` gives a b a b. The reader expects a a b b.",
            {"repeat_interleave(width, dim=0)": "repeat(width, 1)"},
        ),
        Mistake(
            "parents_from_first_item",
            "Every item continues the first item's beams.",
            "Parents count from 0 within an item. In which row does the item begin?",
            {"(first_rows + parents)": "parents"},
        ),
        Mistake(
            "history_not_reordered",
            "You append each token to the row it lands in, not to its parent.",
            "The ids so far have to follow the parents too.",
            {"ids[rows]": "ids"},
        ),
        Mistake(
            "cache_not_reordered",
            "The beams change rows, but the reader's cache stays where it was.",
            "Each beam then reads another's past. Tell the reader about the move.",
            {"reader.reorder(rows)": "pass"},
        ),
        Mistake(
            "search_stops_at_first_end",
            "The whole search stops as soon as one beam ends.",
            "Other beams, and other items, have not finished.",
            {"ended.all()": "ended.any()"},
        ),
        Mistake(
            "search_never_stops_early",
            "You go on after every beam has ended.",
            "Nothing can change after that, so leave the loop.",
            {"ended.all()": "False"},
        ),
        Mistake(
            "endings_not_tracked",
            "Your beams grow past their end tokens.",
            "`beam_step` has to be told, at each step, which beams have just ended.",
            {"ended = tokens == end_id": "pass"},
        ),
        Mistake(
            "endings_stay_in_their_rows",
            "You keep a row marked as ended after another beam has moved into it.",
            "Beams change rows at every step. What does an ended beam always write?",
            {"ended = tokens == end_id": "ended = ended | (tokens == end_id)"},
        ),
        Mistake(
            "prompt_ends_beam",
            "You take an end token in the prompt for the end of the beam.",
            "Only what a beam has written can end it.",
            {"tokens == end_id": "(ids == end_id).any(dim=-1).reshape(batch, width)"},
        ),
        Mistake(
            "search_stops_with_best_beam",
            "You stop as soon as each item's leading beam has ended.",
            "A longer beam may yet win once lengths are counted. Wait for all of them.",
            {"ended.all()": "ended[:, 0].all()"},
        ),
        Mistake(
            "prompt_counted_in_length",
            "You count the prompt in each beam's length.",
            "Cut it off before `best_beam` chooses, not after.",
            {"ids[:, seq:]": "ids", "end_id, alpha)": "end_id, alpha)[:, seq:]"},
        ),
        Mistake(
            "search_without_normalisation",
            "You return the beam with the highest total, whatever alpha is.",
            "The last choice is `best_beam`'s, with the alpha that you were given.",
            {"end_id, alpha)": "end_id, 0.0)"},
        ),
        Mistake(
            "prompt_returned",
            "Your result still has the prompt in it.",
            "Cut it off before the lengths are counted.",
            {"ids[:, seq:]": "ids"},
        ),
    ),
)
