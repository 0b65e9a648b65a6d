"""`beam_step`: one step of beam search."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import beam_step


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


EXERCISE = CodeExercise(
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
    local_names="_ width vocab is_end stay_ended candidates best places",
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
