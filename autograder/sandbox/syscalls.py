"""The system calls that computing needs. Every other one fails, known to us or not.

So there are no sockets, signals, tracing, new processes, shared memory, locks, or changes
to a file's mode, owner or times, whatever the kernel's version and even for root.
"""

import errno
import fcntl
import mmap
import os
import platform
from functools import cache, partial

import pyseccomp as seccomp

_MEMORY = "brk munmap mremap mprotect futex"
_DESCRIPTORS = "read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fstat"
# Landlock decides which paths these may change.
_PATHS = """stat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate"""
_TIME = """clock_gettime clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep
    select pselect6 poll ppoll restart_syscall sched_yield"""
_SELF = """getpid gettid getuid geteuid getgid getegid uname sysinfo getrandom sched_getaffinity
    getcpu getrlimit rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack exit exit_group"""
_DESCRIPTOR_COMMANDS = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC)
_FIRST_PRIVILEGED_ADVICE = 100  # from MADV_HWPOISON on
# clone's flags. A thread shares memory, folder, descriptors and signals, and so every limit.
_THREAD = 0x100 | 0x200 | 0x400 | 0x800 | 0x10000  # VM, FS, FILES, SIGHAND, THREAD
_THREAD_OPTIONS = 0x40000 | 0x80000 | 0x100000 | 0x200000  # SYSVSEM, SETTLS, and two for its id


def supported() -> bool:
    return bool(seccomp.get_api() >= 2)


@cache
def build(threads: bool) -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def rule(action: int, name: str, *conditions: seccomp.Arg) -> None:
        # An older libseccomp does not know the newest names, and then the C library does without.
        if seccomp.resolve_syscall(seccomp.system_arch(), name) >= 0:
            rules.add_rule(action, name, *conditions)

    allow = partial(rule, seccomp.ALLOW)
    for name in " ".join([_MEMORY, _DESCRIPTORS, _PATHS, _TIME, _SELF]).split():
        allow(name)
    # Before Linux 6.2, Landlock lets a file be emptied by opening it to read with O_TRUNC.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for writing in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, writing))
    for command in _DESCRIPTOR_COMMANDS:
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    # A shared mapping would write to disk without being counted.
    allow("mmap", seccomp.Arg(3, seccomp.MASKED_EQ, mmap.MAP_SHARED, 0))
    allow("madvise", seccomp.Arg(2, seccomp.LT, _FIRST_PRIVILEGED_ADVICE))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))  # reading
    if threads:
        flags = int(platform.machine().startswith("s390"))  # which argument holds them
        allow("clone", seccomp.Arg(flags, seccomp.MASKED_EQ, ~_THREAD_OPTIONS % 2**64, _THREAD))
        allow("set_robust_list")
        allow("rseq")
        # A filter cannot read clone3's flags. On this answer the C library uses clone.
        rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")  # Python does without on this answer
    return rules


def restrict(threads: bool) -> None:
    build(threads).load()
