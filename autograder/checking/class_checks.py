"""Taking in the checks of an instructor's own exercises, which a notebook carries with it."""

from pathlib import Path

from autograder.errors import UserError
from autograder.masters import class_masters, master_of
from autograder.spec.curriculum import curriculum
from autograder.spec.seal import unpacked
from autograder.spec.unsealing import unseal_text


def load_checks(*seals: str, page: str) -> None:
    """Make these exercises known to this kernel. `page` outlines the notebook that has them."""
    try:
        exercises, outline = list(map(unseal_text, seals)), unpacked(page)
    except UserError as error:
        raise SystemExit(str(error)) from None
    curriculum().added.update({exercise.id: exercise for exercise in exercises})
    stem = outline["lesson"]
    class_masters[stem] = master_of(outline["cells"], Path(f"{stem}.ipynb"), {})
