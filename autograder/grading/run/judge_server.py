"""The process that judges a class. `judge_process` starts it, and it ends when the grader does."""

import gc
import os
import pickle
import socket
import sys
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial

from autograder.grading.run.jobs import Outcome
from autograder.grading.run.pool import LocalRunner
from autograder.sandbox import launcher
from autograder.sandbox.channel import Channel
from autograder.spec.curriculum import use_curriculum


def serve(grader: socket.socket) -> None:
    """Both sides are trusted, so what they send may be a pickle."""
    channel, replying = Channel(grader.fileno(), grader.fileno()), threading.Lock()

    def reply(number: int, future: Future[Outcome]) -> None:
        if not future.cancelled():
            error = future.exception()
            outcome = Outcome(failure=f"the grader raised {error!r}") if error else future.result()
            with replying, suppress(OSError):
                channel.send(pickle.dumps((number, outcome)))

    gc.disable()  # torch makes a million objects and no garbage
    import autograder.grading.run.scoring  # noqa: F401  while the grader finds out what is due

    settings, preload, workers = pickle.loads(channel.receive())
    use_curriculum(preload.curriculum)
    launcher.fork_server_from_here(preload, grader)
    gc.set_threshold(50_000)
    gc.enable()
    with closing(LocalRunner(settings, preload, workers)) as runner:
        while True:
            number, job = pickle.loads(channel.receive())
            runner.submit(job).add_done_callback(partial(reply, number))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(socket.socket(fileno=int(sys.argv[1])))
    launcher.stop()
    os._exit(0)  # without torch's slow farewell
