"""The life of a learner's process: shed all rights, run the notebook, answer probes."""

import builtins
import io
import os
import pickle
import signal
import sys
import tempfile
import threading
import warnings
from pathlib import Path
from typing import NoReturn

import torch

from autograder.checking.cpu_watch import CpuWatch, names_a_device
from autograder.checking.probe import probe
from autograder.checking.seeds import VISIBLE_SEED
from autograder.checking.watch import Watch, watching_new_threads
from autograder.sandbox import confinement
from autograder.sandbox.attention_watch import WatchBesidesAttention, may_reach_attention
from autograder.sandbox.cell_tests import run_test
from autograder.sandbox.channel import Channel
from autograder.sandbox.messages import (
    OUT_OF_MEMORY,
    Loaded,
    Message,
    Probed,
    Ready,
    encode,
)
from autograder.sandbox.program import Notebook, Program, describe
from autograder.sandbox.settings import MB
from autograder.spec.cell_test import CellTest
from autograder.spec.curriculum import curriculum
from autograder.spec.evidence import Evidence, Fault
from autograder.spec.exercise import CodeExercise
from autograder.spec.seal import Seal
from autograder.spec.unsealing import unseal
from autograder.spec.weights import Shapes, known_shapes


class _Discard(io.TextIOBase):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        return len(text)


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody is there to answer input() while a notebook is graded")


def _detach(channel: Channel, scratch: Path) -> None:
    """Keep nothing of the grader's but the channel."""
    with Path(os.devnull).open("r+b") as nowhere:
        for standard in range(3):
            os.dup2(nowhere.fileno(), standard)
    if sys.platform == "linux":
        if os.getsid(0) != os.getpid():
            os.setsid()  # so that one signal ends it and any children
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if descriptor > 2 and descriptor not in channel.descriptors:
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
    threading.stack_size(2 * MB)  # stacks count towards the memory limit
    # OpenMP's idle threads spin, which would be charged as time.
    torch.set_num_threads = torch.set_num_interop_threads = lambda nthreads: None
    torch.default_generator.manual_seed(0)


def _watch_for(program: Program) -> type[Watch]:
    """Looking at every torch call is slow, so this is the least that could change a score."""
    may_leave = any(names_a_device(snippet.source) for snippet in program.snippets)
    if may_leave or torch.backends.mps.is_built():
        return CpuWatch
    return Watch if any(map(may_reach_attention, program.snippets)) else WatchBesidesAttention


def _evidence(
    notebook: Notebook,
    watch: type[Watch],
    what: str | Seal | CellTest,
    seed: int,
    substitute: tuple[str, ...],
    left_out: tuple[str, ...],
    shapes: dict[str, Shapes],
) -> Evidence:
    answer = notebook.answer(what if isinstance(what, str) else what.id)
    if isinstance(what, CellTest):
        return run_test(what, vars(sys.modules["__main__"]))
    if type(answer) is Fault:
        return Evidence(fault=answer)
    exercise = unseal(what) if isinstance(what, Seal) else curriculum().find(what)
    assert exercise is not None
    if isinstance(exercise, CodeExercise):
        known_shapes(exercise.reference).update(shapes)
    try:
        return probe(exercise, answer, seed, substitute, left_out, watch)
    except BaseException as error:
        return Evidence(fault=Fault("error", f"Checking this answer raised {describe(error)}"))


def rehearse(stem: str) -> None:
    """Try a lesson's model answers, since torch loads much of itself on first use."""
    for exercise in curriculum().lesson(stem).exercises:
        curriculum().find(exercise.id)
        curriculum().earlier_references(exercise)
        if isinstance(exercise, CodeExercise):
            probe(exercise, exercise.define(exercise.source), VISIBLE_SEED, watching=Watch)


def serve(channel: Channel) -> NoReturn:
    """The grader is trusted, so what it sends may be a pickle."""
    leave = os._exit

    def say(message: Message) -> None:
        channel.send(encode(message))

    def check_memory() -> None:
        if sys.platform == "linux" and confinement.memory_is_spent(settings.limits):
            leave(OUT_OF_MEMORY)

    try:
        settings, scratch, program = pickle.loads(channel.receive())
        try:
            _detach(channel, scratch)
            confinement.confine(settings, scratch)
        except Exception as error:
            say(Ready(os.getpid(), describe(error)))
            raise
        say(Ready(os.getpid()))
        notebook, watch = Notebook(program), _watch_for(program)
        with watching_new_threads():
            notebook.run(say, check_memory)
        say(Loaded(notebook.errors[:100]))
        while True:
            for orders in pickle.loads(channel.receive()):
                evidence = _evidence(notebook, watch, *orders)
                check_memory()
                say(Probed(evidence))
    except MemoryError:
        leave(OUT_OF_MEMORY)
    finally:
        leave(1)  # with none of the learner's exit handlers
