"""The two choices in beam search: which candidates survive a step, and which beam wins."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import beam_step, best_beam


def _step(answer: Any, trial: Trial, with_ended: bool) -> None:
    batch, width, vocab = 9, trial.random.randint(3, 4), trial.random.randint(5, 7)
    scores = trial.normal(batch, width, scale=0.7).detach() - 12
    log_probs = trial.normal(batch, width, vocab, scale=1.5).detach().log_softmax(dim=-1)
    ended = trial.mask(batch, width) & with_ended
    if with_ended:
        # Only a beam's first copy may survive, even where a second would beat all its rivals.
        scores[0] += 6 * ended[0]
    result = trial.call(answer, scores, log_probs, ended, trial.random.randint(1, vocab - 2))
    names = ("scores", "parents", "tokens")
    for name, value in zip(names, trial.unpack(result, *names), strict=True):
        trial.record(name, value, "batch width")


BEAM_STEP = CodeExercise(
    reference=beam_step,
    title="one step of beam search",
    difficulty="Hard",
    minutes=12,
    criteria=(
        Criterion("live beams", 2, lambda answer, trial: _step(answer, trial, False)),
        Criterion("ended beams", 1, lambda answer, trial: _step(answer, trial, True)),
    ),
    hints=Hints(
        "All of an item's candidates compete in one list. Deal with ended beams first, by "
        "replacing their log-probabilities.",
        r"Candidate $(b, t)$ scores $s_b + \log p_b(t)$, and sits at $b \cdot V + t$ when flat.",
        "Make a row that is 0 at `end_id` and minus infinity elsewhere, and use it where a beam "
        "has ended. Add the scores, flatten the last two axes, take `topk`, and split its places.",
    ),
    help={
        "I get an error about sizes that must match": "`scores` and `ended` have no vocabulary "
        "axis. Give them one of size 1, at the end.",
        "An ended beam appears several times": "Its other tokens must cost minus infinity, not 0.",
    },
    mistakes=(
        Mistake(
            "beam_forgets_its_past",
            "You rank candidates by their last token alone.",
            "A candidate's score is that of its whole sequence.",
            {"(scores.unsqueeze(-1) + log_probs)": "log_probs"},
        ),
        Mistake(
            "beam_multiplies_logs",
            "You multiply log-probabilities.",
            "Probabilities multiply. What do their logarithms do?",
            {"unsqueeze(-1) + log_probs": "unsqueeze(-1) * log_probs"},
        ),
        Mistake(
            "beam_adds_probabilities",
            "You add probabilities to scores that are logarithms.",
            "Stay in logarithms throughout.",
            {"+ log_probs)": "+ log_probs.exp())"},
        ),
        Mistake(
            "one_child_a_beam",
            "Every beam keeps its own best token, so no beam is ever replaced.",
            "The best two candidates may have the same parent. Let them all compete.",
            {
                "+ log_probs)": "+ log_probs.masked_fill("
                "log_probs < log_probs.amax(-1, keepdim=True), -math.inf))"
            },
        ),
        Mistake(
            "parent_and_token_swapped",
            "Your parents are tokens and your tokens are parents.",
            "In the flat list, which of the two changes at every place?",
            {"places // vocab, places % vocab": "places % vocab, places // vocab"},
        ),
        Mistake(
            "places_split_by_width",
            "You split the flat places by the width.",
            "How many candidates does one beam put in the list?",
            {"places // vocab, places % vocab": "places // width, places % width"},
        ),
        Mistake(
            "beam_grows_past_end",
            "Beams that have ended go on growing.",
            "An ended beam has one candidate, whatever the model says next.",
            {"torch.where(ended.unsqueeze(-1), stay_ended, log_probs)": "log_probs"},
        ),
        Mistake(
            "ended_beam_dropped",
            "Beams that have ended drop out of the search.",
            "One of them may be the winner. Leave it one way on.",
            {"is_end, 0.0, -math.inf": "is_end, -math.inf, -math.inf"},
        ),
        Mistake(
            "ended_beam_multiplies",
            "An ended beam may write any token for free, so its copies fill the list.",
            "Only the end token is free. What must the others cost?",
            {"is_end, 0.0, -math.inf": "is_end, 0.0, 0.0"},
        ),
        Mistake(
            "every_beam_ends_free",
            "The end token is free for every beam, even one that has not ended.",
            "A live beam pays what the model asks for its first end token.",
            {"stay_ended, log_probs)": "stay_ended, log_probs * ~is_end)"},
        ),
        Mistake(
            "ended_beam_keeps_paying",
            "An ended beam pays for its end token again at every step.",
            "Its sequence is complete, so its score must not change.",
            {"is_end, 0.0, -math.inf": "is_end, log_probs, -math.inf"},
        ),
    ),
)


def _best(answer: Any, trial: Trial, alphas: tuple[float, ...]) -> None:
    batch, width, steps = 120, trial.random.randint(3, 4), trial.random.randint(5, 6)
    end_id = trial.random.randint(1, 4)
    before_end = trial.integers(batch, width, 1, high=steps + 2).clamp(max=steps)
    tokens = (end_id + trial.integers(batch, width, steps, low=1, high=9)) % 9
    beams = tokens.masked_fill(torch.arange(steps) >= before_end, end_id)
    lengths = (before_end.squeeze(-1) + 1).clamp(max=steps)
    for alpha in alphas:
        noise = trial.normal(batch, width).detach()
        # Half are close races, in which a length that is out by one changes the winner.
        close = (2 + 0.06 * noise.argsort(dim=-1)) * lengths**alpha
        scores = -torch.cat([close[: batch // 2], noise[batch // 2 :].exp()])
        best = trial.call(answer, beams, scores, end_id, alpha)
        trial.record(f"best beams for alpha = {alpha}", best, "batch steps")


BEST_BEAM = CodeExercise(
    reference=best_beam,
    title="length normalisation",
    difficulty="Medium",
    minutes=6,
    criteria=(
        Criterion("normalised", 1.5, lambda answer, trial: _best(answer, trial, (0.6, 1.0))),
        Criterion("alpha of 0", 0.5, lambda answer, trial: _best(answer, trial, (0.0,))),
    ),
    hints=Hints(
        "Work out every beam's length, then its normalised score, then pick a beam for each item.",
        r"Rank by $s / L^\alpha$, where $L$ counts the other tokens, plus 1 for any end token.",
        "Compare with `end_id`, and use `sum` and `any` along the steps. Take `argmax` along the "
        "beams. Index with the item numbers and the winners together.",
    ),
    help={
        "My result has three axes": "`beams[:, winners]` takes every winner from every item. "
        "Pair each item's number with its own winner.",
    },
    mistakes=(
        Mistake(
            "no_length_normalisation",
            "You pick the highest total, whatever the lengths.",
            "Every token lowers a total, so this favours short beams. Each needs its own length.",
            {"scores / lengths**alpha": "scores"},
        ),
        Mistake(
            "length_multiplies",
            "You multiply by the length, which punishes long beams twice.",
            "Scores are negative. Which operation brings a long beam's score nearer to zero?",
            {"scores / lengths": "scores * lengths"},
        ),
        Mistake(
            "alpha_ignored",
            "You divide by the length itself, whatever alpha is.",
            "Alpha is the power of the length. A factor would change no ranking.",
            {"lengths**alpha": "lengths"},
        ),
        Mistake(
            "end_token_not_counted",
            "Your lengths leave out the end token.",
            "The model paid for the first one, so it counts.",
            {" + is_end.any(dim=-1)": ""},
        ),
        Mistake(
            "missing_end_token_counted",
            "You count an end token in beams that have none.",
            "A beam that ran out of steps is exactly `steps` long.",
            {"is_end.any(dim=-1)": "1"},
        ),
        Mistake(
            "unended_beam_has_length_one",
            "You give a beam with no end token a length of 1.",
            "`argmax` gives 0 when nothing is True. Such a beam is `steps` long.",
            {"(~is_end).sum(dim=-1) + is_end.any(dim=-1)": "is_end.int().argmax(dim=-1) + 1"},
        ),
        Mistake(
            "worst_beam_wins",
            "You pick the lowest score.",
            "These are log-probabilities, not losses: nearer zero is better.",
            {"argmax": "argmin"},
        ),
    ),
)
