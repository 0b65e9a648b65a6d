"""Starting learners' processes, from a fork server that knows nothing private."""

import atexit
import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakSet

import msgspec
import psutil

from autograder.sandbox.settings import PRELOAD_VARIABLE, GraderFault, Preload
from autograder.spec.curriculum import use_curriculum

# macOS has a fork server too, but its system libraries do not survive a fork.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"

# All that Python and its libraries need to start. Tokens and the secret stay behind.
_INHERITED = """PATH HOME LANG LC_ALL LD_LIBRARY_PATH PYTHONHOME PYTHONUSERBASE CONDA_PREFIX TMPDIR
    MPLCONFIGDIR XDG_CACHE_HOME SYSTEMROOT WINDIR USERPROFILE USERNAME APPDATA LOCALAPPDATA TEMP
    TMP SYSTEMDRIVE PROGRAMFILES PROCESSOR_ARCHITECTURE DYLD_LIBRARY_PATH KMP_DUPLICATE_LIB_OK"""
_FIXED = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "MPLBACKEND": "agg",
    "HF_HUB_OFFLINE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONSAFEPATH": "1",  # the current folder may hold a learner's `torch.py`
}

_lock = threading.Lock()
_interrupted = threading.Event()
_spawned: WeakSet[BaseProcess] = WeakSet()
_preloaded = Preload()
# The standard library has no public way to ask after its fork server, or to stop it.
_server: Any = sys.platform == "linux" and import_module("multiprocessing.forkserver")._forkserver


@contextmanager
def _bare_environment() -> Iterator[None]:
    """multiprocessing takes no environment for its processes: they inherit this one's."""
    saved = dict(os.environ)
    os.environ.clear()
    os.environ.update({name: saved[name] for name in _INHERITED.split() if name in saved}, **_FIXED)
    os.environ["PYTHONPATH"] = os.pathsep.join(str(Path(entry)) for entry in sys.path if entry)
    os.environ[PRELOAD_VARIABLE] = msgspec.json.encode(_preloaded).decode()
    use_curriculum(_preloaded.curriculum)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)


@contextmanager
def _without_main() -> Iterator[None]:
    """multiprocessing would run the grader's main script again in every new process."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def running_pid() -> int | None:
    """The fork server's process id, while there is one."""
    pid = _server._forkserver_pid if START_METHOD == "forkserver" else None
    with suppress(psutil.NoSuchProcess):
        if pid and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            return int(pid)
    return None


@atexit.register
def stop() -> None:
    """End the fork server, and with it every learner's process, without a slow farewell."""
    if pid := running_pid():
        psutil.Process(pid).kill()
        with suppress(FileNotFoundError):  # its socket
            _server._stop()


@contextmanager
def interrupted() -> Iterator[None]:
    """End every learner's process, and start no other until the block is over."""
    _interrupted.set()
    try:
        with _lock:
            stop()
            for process in list(_spawned):
                process.kill()
        yield
    finally:
        _interrupted.clear()


def _ensure_running() -> None:
    if _interrupted.is_set():
        raise GraderFault("grading was interrupted")
    if START_METHOD == "forkserver" and not running_pid():
        multiprocessing.set_forkserver_preload(["autograder.sandbox.warm"])
        with _bare_environment():
            _server.ensure_running()


def prepare(preload: Preload) -> None:
    """Have the fork server load all this. It does so in the background."""
    global _preloaded
    with _lock:
        if _preloaded | preload != _preloaded:
            _preloaded |= preload
            stop()
        _ensure_running()


def _serve(channel: Connection, *arguments: Any) -> None:
    from autograder.sandbox.child import serve

    serve(channel, *arguments)


@dataclass(frozen=True)
class Started:
    process: BaseProcess
    channel: Connection  # the grader's end
    server_pid: int | None

    def wait(self) -> int:
        """The exit status, once the process has ended."""
        wait([self.process.sentinel])
        with _lock:  # starting a process polls the others, and a status can be read only once
            self.process.join()
        return self.process.exitcode or 0


def start(*arguments: Any) -> Started:
    """A new process that runs `child.serve`."""
    context: Any = multiprocessing.get_context(START_METHOD)
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, *arguments), daemon=True)
    with theirs, _lock, _without_main():
        _ensure_running()
        server_pid = running_pid()
        if START_METHOD == "spawn":
            with _bare_environment():
                process.start()
            _spawned.add(process)
        else:
            process.start()
    return Started(process, ours, server_pid)
