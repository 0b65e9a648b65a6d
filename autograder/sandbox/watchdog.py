"""Ending a learner's process that takes too much time, memory or disk, or too many threads."""

import contextlib
import os
import signal
import sys
import threading
import time
from pathlib import Path

import psutil

from autograder.sandbox.settings import MB, Limits

_INTERVAL = 0.1
# A process that gets neither the processor nor sleep for this long is on a broken machine.
_STALLED_SECONDS = 900


def too_much_memory(limits: Limits) -> str:
    return f"used more than {limits.memory // MB} MB of memory"


def kill(pid: int) -> None:
    with contextlib.suppress(OSError, psutil.Error):
        if sys.platform == "win32":
            psutil.Process(pid).kill()
        else:
            os.kill(pid, signal.SIGKILL)  # it may not have a group of its own yet
            os.killpg(pid, signal.SIGKILL)  # unconfined code can have children


def _has_ended(process: psutil.Process) -> bool:
    """Linux calls a process a zombie when its first thread ends, though others may run on."""
    is_zombie = process.status() == psutil.STATUS_ZOMBIE
    return is_zombie and (sys.platform != "linux" or process.num_threads() <= 1)


def await_end(pid: int) -> None:
    """Wait for a process to end, without reaping it."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while not _has_ended(process):
            time.sleep(0.005)


class Watchdog(threading.Thread):
    """Looks ten times a second. The grader may block on the channel, since a kill closes it."""

    def __init__(self, scratch: Path, limits: Limits) -> None:
        super().__init__(daemon=True)
        self.verdict = ""  # the limit that the process broke, as the end of a sentence
        self.fault = ""  # or what went wrong that was not its doing
        self.loading = True
        self.timed_out = False
        self.slow_to_load = False
        self.finished = threading.Event()
        self._scratch, self._limits = scratch, limits
        self._task: tuple[object, float] | None = None
        self._replied = 0

    def watch(self, pid: int) -> None:
        self._pid = pid
        self.start()

    def expect(self, seconds: float) -> None:
        """Start the clock afresh."""
        self._task = (object(), seconds)

    def rest(self, replied: int) -> None:
        self._task = None
        self._replied += replied

    def run(self) -> None:
        try:
            self._watch()
        except psutil.NoSuchProcess:
            return
        except Exception as error:
            self.fault = f"the limits could not be watched ({error!r})"
        if (self.verdict or self.fault) and not self.finished.is_set():
            kill(self._pid)

    def _watch(self) -> None:
        process = psutil.Process(self._pid)
        resident = process.memory_info().rss
        seen, asleep, began, began_by_clock = None, 0.0, 0.0, 0.0
        while not self.verdict and not self.finished.wait(_INTERVAL):
            task = self._task
            if _has_ended(process):
                kill(self._pid)
                return
            if sys.platform == "linux" and process.num_threads() > self._limits.threads:
                self.verdict = f"ran more than {self._limits.threads} threads at once"
                return
            if task and self._is_asleep(process):
                asleep += _INTERVAL
            spent = asleep + sum(process.cpu_times()[:2])
            if task is not seen or task is None:
                seen, began, began_by_clock = task, spent, time.monotonic()
            elif spent - began > task[1]:
                self.timed_out = True
                self.verdict = f"did not finish within {task[1]:g} s"
            elif time.monotonic() - began_by_clock > _STALLED_SECONDS:
                self.fault = "the machine gave the submission's process no time to run"
                return
            if self.loading and spent > self._limits.loading_seconds:
                self.slow_to_load = True
                self.verdict = f"was running when the notebook's {spent:.0f} s were up"
            # Linux has a hard limit as well, and counts shared libraries as they are touched.
            if (
                sys.platform != "linux"
                and process.memory_info().rss > resident + self._limits.memory
            ):
                self.verdict = too_much_memory(self._limits)
            if self._too_many_files() or self._written(process) > self._limits.disk:
                self.verdict = (
                    f"wrote more than {self._limits.disk // MB} MB or {self._limits.files} files"
                )

    @staticmethod
    def _is_asleep(process: psutil.Process) -> bool:
        # Only Linux tells a sleeping process from a waiting one; elsewhere half the time counts.
        if sys.platform != "linux":
            return int(time.monotonic() / _INTERVAL) % 2 == 0
        with contextlib.suppress(psutil.NoSuchProcess):  # a thread has just ended
            states = (psutil.Process(thread.id).status() for thread in process.threads())
            return all(state in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE) for state in states)
        return False

    def _written(self, process: psutil.Process) -> int:
        """Bytes written anywhere but the channel, so deleting a file hides nothing."""
        try:
            return int(process.io_counters().write_chars) - self._replied
        except (AttributeError, ValueError, RuntimeError, OSError, psutil.AccessDenied):
            total = 0
            for path in self._scratch.rglob("*"):
                with contextlib.suppress(FileNotFoundError):
                    total += path.lstat().st_size
            return total

    def _too_many_files(self) -> bool:
        count, folders = 0, [str(self._scratch)]
        while folders:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        count += 1
                        if count > self._limits.files:
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # a folder that was made so that it cannot be counted
                return True
        return False
