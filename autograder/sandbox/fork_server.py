"""The process that learners' processes are forked from, on Linux. `launcher` starts it.

It does once what every submission would otherwise do, and never holds the secret or anyone's
work. It answers one request at a time, and ends when the grader does.
"""

import contextlib
import gc
import os
import socket
import sys
import traceback
import warnings
from typing import NoReturn

import msgspec

from autograder.sandbox.channel import Channel
from autograder.sandbox.settings import Fork, Preload, Reap, ServerRequest


def warm(preload: Preload) -> None:
    """Do in this process what every submission would otherwise do in its own."""
    from autograder.sandbox import child, confinement

    # What fails here fails again in a submission's process, where it is reported.
    with warnings.catch_warnings(action="ignore"):
        for statement in sorted(preload.imports):
            with contextlib.suppress(Exception):
                exec(statement, {})
        for stem in sorted(preload.lessons):
            with contextlib.suppress(Exception):
                child.rehearse(stem)
        confinement.prepare()
    # The collector then leaves these objects alone, and their pages stay shared.
    gc.freeze()


def _fork(descriptor: int) -> int:
    from autograder.sandbox import child

    if not (pid := os.fork()):
        gc.set_threshold(5000)
        gc.enable()
        child.serve(Channel(descriptor, descriptor))
    os.close(descriptor)
    return pid


def _answer(grader: socket.socket) -> None:
    requests = Channel(grader.fileno(), grader.fileno())
    while True:
        match msgspec.msgpack.decode(requests.receive(), type=ServerRequest):
            case Preload() as preload:
                warm(preload)
            case Fork():
                _, descriptors, _, _ = socket.recv_fds(grader, 1, 1)
                if not descriptors:
                    return
                requests.send(b"%d" % _fork(descriptors[0]))
            case Reap(pid):
                requests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def serve(grader: socket.socket) -> NoReturn:
    gc.disable()  # torch makes a million objects and no garbage
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            _answer(grader)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # without torch's slow farewell


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
