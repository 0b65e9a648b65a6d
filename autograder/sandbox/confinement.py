"""Taking a process's rights away for good: Landlock for files, seccomp for all the rest."""

import ctypes
import mmap
import os
import signal
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import psutil

from autograder.errors import UserError
from autograder.sandbox.settings import Confinement, GraderFault, Limits, SandboxSettings
from autograder.sandbox.threads import NOBODY, bound_threads
from autograder.spec.curriculum import curriculum

_PR_SET_PDEATHSIG = 1
_OPEN_FILES = 64
_SYSTEM_PATHS = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
)


def unavailable(confinement: Confinement) -> str:
    """Why this machine cannot confine code in this way, or nothing if it can."""
    if confinement == "none":
        return ""
    if sys.platform != "linux":
        return "confinement needs Linux"
    if not (find_spec("pyseccomp") and find_spec("landlock")):
        return 'the grader\'s packages are missing (in the clone, run: pip install ".[local]")'
    try:
        from autograder.sandbox import syscalls

        if not syscalls.supported():
            return "this kernel cannot filter system calls"
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        return f"libseccomp 2.4 or later could not be loaded ({error})"
    if confinement == "account":
        return "" if os.geteuid() == 0 else "only root can switch to another account"
    try:
        _landlock_version()
    except (OSError, ValueError):  # the library trips over some kernels' version numbers
        return "Landlock is missing or switched off (it needs Linux 5.13 or later)"
    return ""


def _landlock_version() -> int:
    import landlock

    ctypes.set_errno(0)  # the library takes a leftover errno for its own call's failure
    return int(landlock.landlock_abi_version())


def readable_paths() -> tuple[Path, ...]:
    """Python, its packages and the system's libraries; never the folder around a package."""
    return _with_libraries(curriculum().code_folders)


@cache
def _with_libraries(code_folders: tuple[Path, ...]) -> tuple[Path, ...]:
    paths: list[str | Path] = [
        sysconfig.get_path("stdlib"),
        Path(sys.base_prefix, sys.platlibdir),
        *site.getsitepackages(),
        *(entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")),
        *code_folders,
        *_SYSTEM_PATHS,
    ]
    return tuple(sorted({Path(path).resolve() for path in paths if Path(path).exists()}))


def _around(path: Path, withheld: Path) -> Iterator[Path]:
    """All of `path` but `withheld`. Landlock's rules can only add."""
    if not withheld.is_relative_to(path):
        yield path
    elif path != withheld:
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _around(entry, withheld)


def readable_files() -> tuple[Path, ...]:
    """In an installed wheel the solutions, with the written answers, lie among the packages."""
    return _all_but(readable_paths(), curriculum().solutions)


@cache
def _all_but(paths: tuple[Path, ...], withheld: Path) -> tuple[Path, ...]:
    return tuple(part for path in paths for part in _around(path, withheld.resolve()))


def exposed(private: Iterable[Path]) -> str:
    """A sentence on the first private path that confined code could read, if there is one."""
    for path in private:
        for readable in readable_paths():
            if path.resolve().is_relative_to(readable):
                return f"{path} lies inside {readable}, which submitted code must be able to read"
    return ""


def require(private: Iterable[Path], way_out: str) -> None:
    """Raises unless code can be confined here, and kept from these paths."""
    if reason := unavailable("landlock"):
        raise UserError(
            f"Submitted code cannot be confined here: {reason}. Grade on Linux with libseccomp, "
            "such as the container of docs/container.md, or on other machines with `grade "
            f"--scheduler`. To run it with all of your own rights, {way_out}."
        )
    if reason := exposed([*private, Path(tempfile.gettempdir())]):
        raise UserError(f"{reason}. Move it somewhere else.")


def limit_resources(limits: Limits) -> None:
    """Linux's own limits, which hold between two looks of the watchdog."""
    import resource

    ceilings = {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + limits.memory,
        resource.RLIMIT_FSIZE: limits.disk,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, ceiling in ceilings.items():
        resource.setrlimit(kind, (ceiling, ceiling))


def memory_is_spent(limits: Limits) -> bool:
    """Whether so little is left that an answer could fail for want of it."""
    try:
        mmap.mmap(-1, limits.memory // 8, access=mmap.ACCESS_COPY).close()
    except (OSError, MemoryError):
        return True
    return False


def prepare() -> None:
    """Work out, before forking, what is the same for every process."""
    readable_files()
    if not unavailable("landlock"):
        from autograder.sandbox import syscalls

        syscalls.build(True)


def confine(settings: SandboxSettings, scratch: Path) -> None:
    """Restrict the calling process. It raises rather than do less than it was asked."""
    if sys.platform == "linux":
        if settings.confinement == "account":
            _become_nobody(scratch, settings.private)
        # The fork server ends with the grader, so a killed run leaves nothing running.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        limit_resources(settings.limits)
    if settings.confinement == "none":
        return
    from autograder.sandbox import syscalls

    # Both restrictions bind only the thread that asks for them, and those that it starts.
    if psutil.Process().num_threads() != 1:
        raise GraderFault("a library started a thread before the process was confined")
    threads = bound_threads()
    if settings.confinement == "landlock":
        _restrict_files(scratch)
    syscalls.restrict(threads)


def _become_nobody(scratch: Path, private: Iterable[Path]) -> None:
    os.chown(scratch, NOBODY, NOBODY)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    for path in private:
        if any(os.access(path, right) for right in (os.R_OK, os.W_OK, os.X_OK)):
            raise GraderFault(f"{path} is open to every account")


def _restrict_files(scratch: Path) -> None:
    from landlock import FSAccess, Ruleset

    _landlock_version()
    ctypes.set_errno(0)
    rules = Ruleset()
    rules.allow(*filter(Path.is_dir, readable_paths()), rules=FSAccess.READ_DIR)
    for path in readable_files():
        with suppress(FileNotFoundError):  # removed since the fork server started
            rules.allow(path, rules=FSAccess.READ_FILE)
    rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    rules.allow(scratch)
    rules.apply()
