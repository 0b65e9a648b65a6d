"""A chat template, and which of its tokens are graded."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import chat_tokens

_WORDS = ("hi", "why not", "yes", "tea", "so it is", "no")


def _encode(text: str) -> list[int]:
    """A token for each character, except that "no" is one: a length in letters will not do."""
    return [ord(each) for each in text.replace("no", "\x7f")]


def _try(answer: Any, trial: Trial, roles: list[str]) -> tuple[Any, ...]:
    texts = [f"{word} no" for word in trial.random.sample(_WORDS, len(roles))]
    start_id, end_id = trial.sizes(2)
    turns = list(zip(roles, texts, strict=True))
    return trial.unpack(trial.call(answer, turns, _encode, start_id, end_id), "ids", "graded")


def _ids(answer: Any, trial: Trial) -> None:
    trial.record("ids", _try(answer, trial, ["system", "user", "assistant"])[0], "token")


def _one_answer(answer: Any, trial: Trial) -> None:
    trial.record("`graded`", _try(answer, trial, ["user", "assistant"])[1], "token")


def _conversation(answer: Any, trial: Trial) -> None:
    roles = ["system", "user", "assistant", "user", "assistant", "user"]
    trial.record("`graded` of six turns", _try(answer, trial, roles)[1], "token")


_IS_ANSWER = '[role == "assistant"] * len(said)'
_LAST_ANSWER = '[turn for turn in turns if turn[0] == "assistant"][-1]'

EXERCISE = CodeExercise(
    reference=chat_tokens,
    title="a chat as tokens",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("ids", 1, _ids),
        Criterion("one answer", 0.5, _one_answer),
        Criterion("a longer chat", 0.5, _conversation),
    ),
    local_names="ids graded role text opening said gap",
    mistakes=(
        Mistake(
            "no_newline_after_role",
            "Each role runs straight into its text.",
            "Look at the printed template: the role has a line to itself.",
            {'role + "\\n"': "role"},
        ),
        Mistake(
            "no_newline_after_turn",
            "Nothing follows your end tokens.",
            "In the printed template, each end token is followed by a new line.",
            {'gap = encode("\\n")': "gap = []"},
        ),
        Mistake(
            "no_end_token",
            "Your turns have no end token.",
            "It is how the model says that it has finished.",
            {"[*encode(text), end_id]": "encode(text)"},
        ),
        Mistake(
            "end_not_graded",
            "You do not grade the assistant's end token.",
            "Then nothing teaches the model when to stop. Who writes that token in use?",
            {_IS_ANSWER: '[role == "assistant"] * (len(said) - 1) + [False]'},
        ),
        Mistake(
            "opening_graded",
            "You grade the opening of the assistant's turn.",
            "In use, the start token and the role are the end of the prompt. We write them.",
            {"[False] * len(opening)": '[role == "assistant"] * len(opening)'},
        ),
        Mistake(
            "role_newline_graded",
            "You grade the new line after the assistant's role.",
            "It is the last token of the prompt. The model starts to write on the next line.",
            {"[False] * len(opening)": '[False] * (len(opening) - 1) + [role == "assistant"]'},
        ),
        Mistake(
            "gap_graded",
            "You grade the new line after the assistant's end token.",
            "Decoding has stopped by then, so the model never writes it.",
            {"[False] * len(gap)": '[role == "assistant"] * len(gap)'},
        ),
        Mistake(
            "user_graded",
            "You grade the text of every turn.",
            "The model reads the user's words, but never has to write them.",
            {'role == "assistant"': "True"},
        ),
        Mistake(
            "system_graded",
            "You grade the system's turn.",
            "There are three roles, and the model writes only one.",
            {'role == "assistant"': 'role != "user"'},
        ),
        Mistake(
            "last_answer_only",
            "You grade only the last of the assistant's turns.",
            "The model wrote the earlier ones too, and each is an example to learn from.",
            {'role == "assistant"': f"(role, text) == {_LAST_ANSWER}"},
        ),
        Mistake(
            "letters_counted",
            "You give the text a flag for each character.",
            "One token can hold several characters. Count the ids.",
            {"len(said)": "(len(text) + 1)"},
        ),
    ),
    hints=Hints(
        idea="Think of the model in use. We write everything up to the new line after "
        "`assistant`. The model writes from there, until it has said that it is done.",
        formula="A turn has three pieces: start token, role and new line; text and end token; "
        "new line. Only a middle piece is ever graded.",
        outline="For each turn, make the ids of each piece. Extend `ids` by the piece, and "
        "`graded` by as many copies of True or False.",
    ),
    help={
        "My two lists have different lengths": "Add to both at the same moment, and take the "
        "number of flags from the length of the list of ids that you are adding.",
    },
)
