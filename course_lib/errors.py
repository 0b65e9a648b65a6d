"""What a learner is told, as one sentence and with no traceback."""


class OneSentence(BaseException):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the traceback.

        It may quote what was typed, which can be very long, or hold a surrogate that the kernel
        could not send.
        """
        text = str(self).encode(errors="backslashreplace").decode()
        return [text if len(text) <= 800 else f"{text[:100]} … {text[-200:]}"]


class InputError(OneSentence, ValueError):
    """A typed text, a setting, a file or a folder cannot be used. The message says why."""


class NoSuchFile(InputError, FileNotFoundError):
    """A typed name is not that of a file."""


class Stopped(OneSentence, KeyboardInterrupt):
    """Training was interrupted. The message says where, and how to go on."""
