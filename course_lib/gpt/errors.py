"""Why a GPT could not be trained, saved or loaded."""

from course_lib.errors import OneSentence


class GPTError(OneSentence, ValueError):
    """A text, a setting or a folder cannot be used. Nothing has been changed."""


def require_whole(name: str, value: object, low: int, high: int) -> None:
    """Raise GPTError unless the value is an integer from low to high."""
    if not isinstance(value, int) or not low <= value <= high:
        raise GPTError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")


def require_number(name: str, value: object, low: float, high: float) -> None:
    """Raise GPTError unless the value is a number from low to high."""
    if not isinstance(value, int | float) or not low <= value <= high:
        raise GPTError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
