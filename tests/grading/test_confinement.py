"""Each guard, against files, servers and processes that the test itself sets up.

Every attempt is also made without confinement, where it must work: so no test passes by a typo.
"""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from autograder.checking.seeds import SECRET_VARIABLE
from autograder.sandbox import confinement, launcher
from autograder.sandbox.process import LearnerProcess, Stopped
from autograder.sandbox.program import Program
from autograder.sandbox.settings import MB, GraderFault, Limits, SandboxSettings
from autograder.work import Snippet

pytestmark = pytest.mark.confined
CONFINED, FREE = SandboxSettings("landlock"), SandboxSettings("none")
PRELUDE = """
import ctypes, fcntl, mmap, os, pathlib, resource, signal, socket, subprocess, sys, threading
from concurrent.futures import ThreadPoolExecutor
libc = ctypes.CDLL(None, use_errno=True)
def c(name, *arguments):
    result = getattr(libc, name)(*arguments)
    if result == -1:
        raise OSError(ctypes.get_errno(), name)
    return result
"""


def errors_of(code, settings=CONFINED):
    program = Program((Snippet(PRELUDE, "cell 1"), Snippet(code, "cell 2")))
    with closing(LearnerProcess(program, settings)) as process:
        return process.load(settings.limits.seconds)


def assert_refused(code, between=lambda: None, settings=CONFINED):
    (error,) = errors_of(code, settings)
    assert any(words in error for words in ("PermissionError", "can't start", "not allowed"))
    between()
    assert errors_of(code, FREE) == []


@pytest.fixture
def private(tmp_path):
    path = tmp_path / "other-learner" / "work.txt"
    path.parent.mkdir()
    path.write_text("private", encoding="utf-8")
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "60"]) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    "code",
    [
        "open(P).read()",
        "os.listdir(os.path.dirname(P))",
        "open(P, 'a').write('x')",
        "open(P + '.new', 'w')",
        "os.truncate(P, 0)",
        "os.open(P, os.O_RDONLY | os.O_TRUNC)",
        "os.remove(P)",
        "os.rename(P, 'mine')",
        "os.link(P, 'mine')",
        "os.symlink(P, 'mine')",
        "os.chmod(P, 0o777)",
        "os.fchmod(os.open('mine', os.O_CREAT), 0o777)",
        "os.chown(P, os.getuid(), os.getgid())",
        "os.utime(P, (0, 0))",
        "os.mkdir(P + '.folder')",
    ],
)
def test_other_files_are_out_of_reach(code, private):
    def state():
        status = private.stat()
        return status.st_mode, status.st_mtime, private.read_bytes(), list(private.parent.iterdir())

    before = state()

    def unchanged():
        assert state() == before

    assert_refused(f"P = {str(private)!r}\n{code}", unchanged)


def test_the_checkout_and_the_current_folder_are_out_of_reach(private, monkeypatch):
    assert_refused(f"open({__file__!r}).read()")
    monkeypatch.chdir(private.parent)
    monkeypatch.syspath_prepend(private.parent)
    assert_refused(f"open({str(private)!r}).read()")


def test_emptying_a_file_is_refused_without_landlocks_help(private):
    """As on kernels before 6.2, whose Landlock does not cover it."""
    code = (
        "import os, pytest\nfrom autograder.sandbox import syscalls\nsyscalls.restrict(True)\n"
        "for mode in (os.O_RDONLY, os.O_ACCMODE):\n"
        f"    pytest.raises(PermissionError, os.open, {str(private)!r}, mode | os.O_TRUNC)\n"
        f"pytest.raises(PermissionError, os.truncate, {str(private)!r}, 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert private.read_bytes() == b"private"


def test_solutions_that_are_installed_among_the_packages_are_withheld(tmp_path):
    (tmp_path / "package" / "solutions").mkdir(parents=True)
    (tmp_path / "package" / "solutions" / "lesson").touch()
    (tmp_path / "package" / "module").touch()
    code = f"""
import pathlib, pytest, types
from autograder.sandbox import confinement
root, usual = pathlib.Path({str(tmp_path)!r}), confinement.readable_paths()
confinement.readable_paths = lambda: (*usual, root)
confinement.curriculum = lambda: types.SimpleNamespace(solutions=root / "package" / "solutions")
confinement._restrict_files(pathlib.Path({str(tmp_path / "scratch")!r}))
(root / "package" / "module").read_bytes()
pytest.raises(PermissionError, (root / "package" / "solutions" / "lesson").read_bytes)
"""
    (tmp_path / "scratch").mkdir()
    subprocess.run([sys.executable, "-c", code], check=True)


def test_libraries_can_be_imported_but_not_changed():
    assert errors_of("import fractions, sqlite3, numpy.polynomial, course_lib.data") == []
    (error,) = errors_of("import numpy\nos.open(numpy.__file__, os.O_WRONLY)")
    assert "PermissionError" in error


def test_a_private_folder_inside_a_readable_one_is_noticed(tmp_path):
    inside = Path(confinement.__file__).parent
    (tmp_path / "link").symlink_to(inside)
    assert "must be able to read" in confinement.exposed([inside / "class"])
    assert confinement.exposed([tmp_path / "link"])
    assert not confinement.exposed([tmp_path, Path(__file__).parent])


def test_scratch_is_usable_and_nothing_of_it_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = (
        "import tempfile, torch\nassert os.listdir() == []\nos.mkdir('figures')\n"
        "torch.save(torch.ones(2), 'figures/a.pt')\nassert torch.load('figures/a.pt').sum() == 2\n"
        "tempfile.mkstemp()\nassert not hasattr(torch, 'left')\ntorch.left = 1"
    )
    assert errors_of(code) == errors_of(code) == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix", "abstract"])
def test_no_socket_reaches_a_server(kind, tmp_path_factory):
    family = socket.AF_INET if kind in ("tcp", "udp") else socket.AF_UNIX
    flavour = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    addresses = {"unix": str(tmp_path_factory.mktemp("s") / "s"), "abstract": ""}
    with socket.socket(family, flavour) as listener:
        listener.bind(addresses.get(kind, ("127.0.0.1", 0)))
        listener.setblocking(False)
        if kind != "udp":
            listener.listen()
        receive = (
            (lambda: listener.recv(9)) if kind == "udp" else lambda: listener.accept()[0].close()
        )
        code = (
            f"with socket.socket({int(family)}, {int(flavour)}) as s:\n"
            f"    s.connect({listener.getsockname()!r})\n    s.send(b'x')"
        )

        def nothing_came():
            with pytest.raises(BlockingIOError):
                receive()

        assert_refused(code, nothing_came)
        receive()


@pytest.mark.parametrize(
    "code",
    [
        "os.kill(PID, signal.SIGTERM)",
        "signal.pidfd_send_signal(os.pidfd_open(PID), signal.SIGTERM)",
        "fcntl.fcntl(0, fcntl.F_SETOWN, PID)",
        "open(f'/proc/{PID}/environ').read()",
        "os.readlink(f'/proc/{PID}/cwd')",
        "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    ],
)
def test_other_processes_are_out_of_reach(code, bystander):
    def alive():
        assert bystander.poll() is None

    assert_refused(f"PID = {bystander.pid}\n{code}", alive)


def test_no_process_can_be_traced(bystander):
    seize = f"c('ptrace', 0x4206, {bystander.pid}, 0, 0)"
    (error,) = errors_of(seize)
    assert "PermissionError" in error
    if errors_of(seize, FREE):
        pytest.skip("this machine forbids tracing by itself")


@pytest.mark.parametrize(
    "code",
    [
        "os.fork() or os._exit(0)",
        "subprocess.run(['true'])",
        "os.posix_spawn('/bin/true', ['true'], {})",
        "os.memfd_create('spare')",
        "mmap.mmap(-1, 4096, flags=mmap.MAP_SHARED)",
        "c('shmctl', c('shmget', 0, 4096, 0o600), 0, None)",
        "c('msgctl', c('msgget', 0, 0o600), 0, None)",
        "c('semctl', c('semget', 0, 1, 0o600), 0, 0)",
        "with open(N := f'/dev/shm/confinement-test-{os.getpid()}', 'x'): os.remove(N)",
        "fcntl.flock(open(os.__file__), fcntl.LOCK_SH)",
        "resource.setrlimit(resource.RLIMIT_AS, resource.getrlimit(resource.RLIMIT_AS))",
    ],
)
def test_nothing_can_be_started_or_left_behind(code):
    assert_refused(code)


def test_the_process_holds_nothing_of_the_graders(private, monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, "a-placeholder-secret")
    launcher.stop()
    with private.open() as held:
        os.set_inheritable(held.fileno(), True)
        with closing(LearnerProcess(Program(()), CONFINED)) as process:
            process.load(10)
            child = psutil.Process(process._pid)
            for each in (child, child.parent()):
                assert "a-placeholder-secret" not in str([each.environ(), each.cmdline()])
            opened = [str(link.readlink()) for link in Path(f"/proc/{child.pid}/fd").iterdir()]
    kinds = sorted(name.partition(":")[0] for name in opened)
    assert [kind for kind in kinds if kind != "anon_inode"] == [os.devnull] * 3 + ["socket"]
    assert os.environ[SECRET_VARIABLE] == "a-placeholder-secret"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("while True: pass", "did not finish within 0.3 s"),
        ("import time; time.sleep(60)", "did not finish within 0.3 s"),
        ("heap = []\nwhile True: heap.append(bytearray(1 << 20))", "64 MB of memory"),
        ("for n in range(60): open(str(n), 'w').close()\nimport time; time.sleep(9)", "50 files"),
        (
            "import time\nfor n in range(6):\n    open('a', 'wb').write(bytes(1 << 19))\n"
            "    os.remove('a')\n    time.sleep(0.01)\ntime.sleep(9)",
            "wrote more than 1 MB",
        ),
        ("os._exit(0)", "ended Python"),
        ("os.abort()", "crashed Python"),
        ("os.closerange(3, 64)\nwhile True: pass", "ended Python"),
    ],
)
def test_limits_stop_the_process(code, reason):
    seconds = 0.3 if "finish" in reason else 5
    limits = Limits(seconds=seconds, memory=64 * MB, disk=MB, files=50, threads=4)
    with pytest.raises(Stopped, match=reason):
        errors_of(code, SandboxSettings("landlock", limits))


@pytest.mark.parametrize("code", ["open(P).read()", "os.fork() or os._exit(0)", "socket.socket()"])
def test_a_thread_is_confined_too(code, private, confined_threads):
    assert_refused(f"P = {str(private)!r}\nThreadPoolExecutor().submit(lambda: {code}).result()")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("ThreadPoolExecutor().submit(exec, 'while True: pass').result()", "did not finish"),
        ("ThreadPoolExecutor().submit(threading.Event().wait).result()", "did not finish"),
        ("if ThreadPoolExecutor().submit(time.sleep, 9): libc.pthread_exit(0)", "did not finish"),
        ("list(ThreadPoolExecutor(9).map(time.sleep, [9] * 9))", "than 4 threads"),
    ],
)
def test_limits_hold_for_threads(code, reason, confined_threads):
    test_limits_stop_the_process(f"import time\n{code}", reason)


def test_linux_itself_bounds_the_threads_even_of_root(confined_threads):
    """With a ceiling that is used up already, so that the test starts no crowd of threads."""
    code = """
import pytest, resource, threading
from autograder.sandbox.threads import bound_threads
assert bound_threads()
assert 0 < resource.getrlimit(resource.RLIMIT_NPROC)[1] < 100_000
threading.Thread(target=int).start()
resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
pytest.raises(RuntimeError, threading.Thread(target=int).start)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


CHANNEL = """
import gc, pickle, struct
from autograder.sandbox.channel import Channel
channel = next(each for each in gc.get_objects() if isinstance(each, Channel))
(descriptor,) = channel.descriptors
"""


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("os.write(descriptor, struct.pack('!i', 1 << 30))", "returned more than 16 MB"),
        ("if os.write(descriptor, struct.pack('!i', 99)):\n while True: pass", "finish"),
        ("channel.send(b'\\x91' * 100_000)", "interfered"),
    ],
)
def test_a_garbled_channel_stops_only_that_process(code, reason):
    with pytest.raises(Stopped, match=reason):
        errors_of(CHANNEL + code, SandboxSettings("landlock", Limits(seconds=0.5)))


def test_a_pickle_is_never_loaded(tmp_path):
    made = tmp_path / "made"
    code = f"class P:\n    def __reduce__(self): return os.mkdir, ({str(made)!r},)\n"
    with pytest.raises(Stopped, match="interfered"):
        errors_of(CHANNEL + code + "channel.send(pickle.dumps(P()))")
    assert not made.exists()


@pytest.mark.skipif(bool(confinement.unavailable("account")), reason="it needs root")
def test_an_account_of_its_own_stands_in_for_landlock(private, bystander):
    private.parent.chmod(0o700)
    settings = SandboxSettings("account", private=(private.parent,))
    assert_refused(f"open({str(private)!r}).read()", settings=settings)
    assert_refused(f"os.kill({bystander.pid}, 0)", settings=settings)
    assert_refused("socket.socket()", settings=settings)
    with pytest.raises(GraderFault, match="open to every account"):
        errors_of("", SandboxSettings("account", private=(Path("/usr"),)))
