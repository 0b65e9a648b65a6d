"""Starting learners' processes, with an environment that holds nothing private."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

import msgspec

from autograder.sandbox import fork_server
from autograder.sandbox.channel import Channel
from autograder.sandbox.settings import Fork, GraderFault, Preload, Reap, ServerRequest
from autograder.spec.curriculum import CURRICULUM_VARIABLE

# macOS can fork too, but its system libraries do not survive it.
FORKS = sys.platform == "linux"
START_SECONDS = 600

# All that Python and its libraries need to start. Tokens and the secret stay behind.
_INHERITED = """PATH HOME LANG LC_ALL LD_LIBRARY_PATH PYTHONHOME PYTHONUSERBASE CONDA_PREFIX TMPDIR
    MPLCONFIGDIR XDG_CACHE_HOME SYSTEMROOT WINDIR USERPROFILE USERNAME APPDATA LOCALAPPDATA TEMP
    TMP SYSTEMDRIVE PROGRAMFILES PROCESSOR_ARCHITECTURE DYLD_LIBRARY_PATH KMP_DUPLICATE_LIB_OK
    ATEN_CPU_CAPABILITY ONEDNN_MAX_CPU_ISA MKL_ENABLE_INSTRUCTIONS"""
_FIXED = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # large pages are quicker to fork and to free
    "MALLOC_ARENA_MAX": "1",  # or each thread would set aside 64 MB of the memory limit
    "CUDA_VISIBLE_DEVICES": "",
    "MPLBACKEND": "agg",
    "HF_HUB_OFFLINE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONSAFEPATH": "1",  # the current folder may hold a learner's `torch.py`
}


@dataclass(frozen=True)
class Launched:
    """A process that is waiting for its program. Its id is its own until it is reaped."""

    pid: int
    channel: Channel  # the grader's end
    # Waits for its end and gives its exit status, or None if that was lost with the fork server.
    reap: Callable[[], int | None]


class _Forked:
    """A fork of this process, with as much of `Popen` as a fork server needs."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._has_ended = False

    def poll(self, options: int | None = None) -> int | None:
        """None while it runs."""
        if not self._has_ended:
            with suppress(ChildProcessError):  # another thread has waited for it
                if not os.waitpid(self.pid, os.WNOHANG if options is None else options)[0]:
                    return None
            self._has_ended = True
        return 0

    def wait(self) -> None:
        self.poll(0)

    def kill(self) -> None:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


def _run_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    environment = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(entry)) for entry in sys.path if entry)
    environment[CURRICULUM_VARIABLE] = _preloaded.curriculum
    process = subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        env=environment | _FIXED,
        start_new_session=True,  # the terminal's signals must not look like a learner's crash
        **options,
    )
    _processes.add(process)
    return process


def start_server(module: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """A process that runs a module, and a socket. The module's argument is the other end."""
    ours, theirs = socket.socketpair()
    with theirs:
        nowhere = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
        descriptor = theirs.fileno()
        return _run_module(module, str(descriptor), pass_fds=[descriptor], **nowhere), ours


class _ForkServer:
    """The grader's side of `fork_server`."""

    def __init__(self, process: subprocess.Popen[bytes] | _Forked, ours: socket.socket) -> None:
        self.process, self._socket = process, ours
        self._channel = Channel(ours.fileno(), ours.fileno())
        self._asking = threading.Lock()

    def tell(self, request: ServerRequest) -> None:
        """If the server has gone, the next request that needs an answer finds that out."""
        with self._asking, suppress(OSError):
            self._channel.send(msgspec.msgpack.encode(request))

    def _ask(self, request: ServerRequest, descriptor: int | None = None) -> int | None:
        with self._asking:
            try:
                self._channel.send(msgspec.msgpack.encode(request))
                if descriptor is not None:
                    socket.send_fds(self._socket, [b"."], [descriptor])
                return int(self._channel.receive())
            except BaseException as error:  # a late answer must not pass for the next one
                self.process.kill()
                self.process.wait()
                if not isinstance(error, EOFError | OSError):
                    raise
                return None

    def fork(self) -> Launched:
        ours, theirs = socket.socketpair()
        with ours, theirs, deadline(self.process.kill):
            if (pid := self._ask(Fork(), theirs.fileno())) is None:
                raise GraderFault("the fork server ended")
            descriptor = ours.detach()
        return Launched(pid, Channel(descriptor, descriptor), partial(self._ask, Reap(pid)))


def _spawn() -> Launched:
    (their_incoming, outgoing), (incoming, their_outgoing) = os.pipe(), os.pipe()
    try:
        process = _run_module(f"{__package__}.spawned", stdin=their_incoming, stdout=their_outgoing)
    finally:
        Channel(their_incoming, their_outgoing).close()
    return Launched(process.pid, Channel(incoming, outgoing), process.wait)


_lock = threading.Lock()
_interrupted = threading.Event()
_processes: WeakSet[subprocess.Popen[bytes] | _Forked] = WeakSet()
_preloaded = Preload()
_server: _ForkServer | None = None


@contextmanager
def deadline(give_up: Callable[[], None]) -> Iterator[None]:
    """Call `give_up` if the block takes longer than any start should."""
    timer = threading.Timer(START_SECONDS, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def fork_server_pid() -> int | None:
    """The fork server's process id, while there is one."""
    return _server.process.pid if _server and _server.process.poll() is None else None


@atexit.register
def stop() -> None:
    """End the fork server and every learner's process."""
    for process in list(_processes):
        process.kill()
        process.wait()


@contextmanager
def interrupted() -> Iterator[None]:
    """End every learner's process, and start no other until the block is over."""
    _interrupted.set()
    try:
        with _lock:
            stop()
        yield
    finally:
        _interrupted.clear()


def _running_server() -> _ForkServer | None:
    global _server
    if _interrupted.is_set():
        raise GraderFault("grading was interrupted")
    if FORKS and not fork_server_pid():
        _server = _ForkServer(*start_server(fork_server.__name__))
        _server.tell(_preloaded)
    return _server if FORKS else None


def prepare(preload: Preload) -> None:
    """Have the fork server load all this. It does so in the background."""
    global _preloaded
    with _lock:
        before, _preloaded = _preloaded, _preloaded | preload
        if _preloaded.curriculum != before.curriculum:
            stop()
        elif _preloaded != before and _server and fork_server_pid():
            _server.tell(
                Preload(preload.lessons - before.lessons, preload.imports - before.imports)
            )
        _running_server()


def fork_server_from_here(preload: Preload, grader: socket.socket) -> None:
    """Load all this here, and fork the fork server, so that the two load torch once between them.

    Learners' processes inherit this one's memory. So it must come from `start_server`, and have
    read no job from `grader` yet.
    """
    global _preloaded, _server
    fork_server.warm(preload)
    ours, theirs = socket.socketpair()
    with theirs:
        if not (pid := os.fork()):
            grader.close()
            ours.close()
            fork_server.serve(theirs)
    _preloaded, _server = preload, _ForkServer(_Forked(pid), ours)
    _processes.add(_server.process)


def launch() -> Launched:
    """A new process that runs `child.serve`."""
    with _lock:
        if not (server := _running_server()):
            return _spawn()
    return server.fork()
