"""The life of a learner's process: shed all rights, run the notebook, answer probes."""

import builtins
import io
import os
import signal
import sys
import tempfile
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

import torch

from autograder.checking.probe import probe
from autograder.sandbox import confinement
from autograder.sandbox.messages import (
    OUT_OF_MEMORY,
    Loaded,
    Message,
    Probed,
    Ready,
    encode,
)
from autograder.sandbox.program import Notebook, Program, describe
from autograder.sandbox.settings import PRELOAD_VARIABLE, GraderFault, SandboxSettings
from autograder.spec.curriculum import curriculum
from autograder.spec.evidence import Evidence, Fault


class _Discard(io.TextIOBase):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        return len(text)


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody is there to answer input() while a notebook is graded")


def _detach(channel: Connection, scratch: Path) -> None:
    """Keep nothing of the grader's but the channel."""
    if PRELOAD_VARIABLE not in os.environ:
        raise GraderFault("the fork server was started with the grader's own environment")
    with Path(os.devnull).open("r+b") as nowhere:
        for standard in range(3):
            os.dup2(nowhere.fileno(), standard)
    if sys.platform != "win32":
        os.setsid()  # the terminal's signals must not look like the learner's crash
    if sys.platform == "linux":
        # These include pipes to the fork server and to multiprocessing's resource tracker.
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if descriptor > 2 and descriptor != channel.fileno():
                os.closerange(descriptor, descriptor + 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    sys.argv = [""]
    sys.dont_write_bytecode = True
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), _Discard(), _Discard()
    builtins.input = _no_input
    sys.breakpointhook = lambda *arguments, **options: None
    warnings.simplefilter("ignore")
    # OpenMP ends a process that asks for threads and cannot have them.
    torch.set_num_threads = torch.set_num_interop_threads = lambda nthreads: None
    torch.manual_seed(0)


def _evidence(notebook: Notebook, exercise_id: str, seed: int, names: tuple[str, ...]) -> Evidence:
    answer = notebook.answer(exercise_id)
    if type(answer) is Fault:
        return Evidence(fault=answer)
    exercise = curriculum().find(exercise_id)
    assert exercise is not None
    try:
        return probe(exercise, answer, seed, names)
    except BaseException as error:
        return Evidence(fault=Fault("error", f"Checking this answer raised {describe(error)}"))


def serve(
    channel: Connection, settings: SandboxSettings, scratch: Path, program: Program
) -> NoReturn:
    leave = os._exit

    def say(message: Message) -> None:
        channel.send_bytes(encode(message))

    def check_memory() -> None:
        if sys.platform == "linux" and confinement.memory_is_spent(settings.limits):
            leave(OUT_OF_MEMORY)

    try:
        try:
            _detach(channel, scratch)
            confinement.confine(settings, scratch)
        except Exception as error:
            say(Ready(describe(error)))
            raise
        say(Ready())
        notebook = Notebook(program)
        notebook.run(say, check_memory)
        say(Loaded(notebook.errors[:100]))
        while True:
            evidence = _evidence(notebook, *channel.recv())
            check_memory()
            say(Probed(evidence))
    except MemoryError:
        leave(OUT_OF_MEMORY)
    finally:
        leave(1)  # with none of the learner's exit handlers
