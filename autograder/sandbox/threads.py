"""A ceiling on a process's threads that holds between two looks of the watchdog. Linux only.

RLIMIT_NPROC is the one such ceiling that needs no rights to set. It counts all of an account's
threads, and spares root and the holders of two capabilities.
"""

import ctypes
import os
from pathlib import Path

NOBODY = 65534
_SPARE = 1024  # room for the rest of the account's programs to start theirs
_CAPABILITIES_VERSION = 0x20080522
_SYS_PTRACE, _SYS_ADMIN, _SYS_RESOURCE = 1 << 19, 1 << 21, 1 << 24


def bound_threads() -> bool:
    """Set the ceiling on the calling process. Returns whether it will hold."""
    import resource

    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0)
    held = (ctypes.c_uint32 * 6)()  # effective, permitted, inheritable; then their upper halves
    if libc.capget(header, held):
        return False
    try:
        if os.getuid() == 0:
            if not held[0] & _SYS_PTRACE:  # the watchdog could no longer count what it writes
                return False
            os.setresuid(NOBODY, -1, -1)  # files go by the effective id, which stays
        on_the_machine = int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2])
    except OSError:
        return False
    ceiling = on_the_machine + _SPARE
    if not 0 <= resource.getrlimit(resource.RLIMIT_NPROC)[1] <= ceiling:
        resource.setrlimit(resource.RLIMIT_NPROC, (ceiling, ceiling))
    held[0] &= ~(_SYS_ADMIN | _SYS_RESOURCE)
    return not libc.capset(header, held)
