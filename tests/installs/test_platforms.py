"""`run.py` on machines other than this one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import run

MAC, WINDOWS, LINUX = "macosx-10.9-universal2", "win-amd64", "linux-x86_64"


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (("3.15", LINUX, "x86_64", "2.36"), "3.11 to 3.14, and this is 3.15"),
        (("3.9", MAC, "arm64", "15.1"), "this is 3.9"),
        (("3.9", MAC, "x86_64", "15.1"), "Intel Macs"),  # a newer Python would not help
        (("3.12", MAC, "arm64", "13.6.1"), "macOS 14"),
        (("3.12", "win-arm64", "ARM64", ""), "WSL 2"),
        (("3.12", "win32", "AMD64", ""), "64-bit"),
        (("3.12", LINUX, "x86_64", "2.17"), "glibc 2.28"),
        (("3.12", LINUX, "x86_64", ""), "glibc 2.28"),  # musl
        (("3.12", "linux-armv7l", "armv7l", "2.36"), "64-bit"),
        (("3.12", "freebsd-14-amd64", "amd64", ""), "no build for freebsd"),
    ],
)
def test_a_machine_that_torch_lacks_is_told_what_to_do(machine, words):
    assert words in run.obstacle(*machine)


@pytest.mark.parametrize(
    "machine",
    [(MAC, "arm64", "14.0"), (WINDOWS, "AMD64", ""), ("linux-aarch64", "aarch64", "2.28")],
)
def test_other_machines_go_ahead(machine):
    assert [run.obstacle(python, *machine) for python in run.PYTHONS] == [""] * len(run.PYTHONS)


def test_the_refusal_comes_before_anything_is_made_and_names_colab(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(run, "PYTHONS", ["2.7"])
    with pytest.raises(SystemExit, match="Colab"):
        run.main([])
    assert list(tmp_path.iterdir()) == []


def test_a_deep_windows_folder_gets_its_environment_elsewhere(tmp_path):
    data = r"C:\Users\twenty-letters-long-\AppData\Local"
    deep = tmp_path / ("folder" * 12)
    assert len(str(run.venv_folder(deep, data))) <= run.LONGEST_VENV_PATH
    assert run.venv_folder(deep, data) != run.venv_folder(deep / "other", data)
    assert run.venv_folder(Path("course"), data) == Path("course/.venv")
    assert run.venv_folder(deep, "") == deep / ".venv"
    (deep / ".venv").mkdir(parents=True)
    (deep / ".venv" / "installed-local").touch()  # so long paths are switched on
    assert run.venv_folder(deep, data) == deep / ".venv"


def test_only_a_linux_without_a_gpu_or_a_source_of_its_own_takes_the_cpu_build():
    assert run.wants_cpu_build("linux", False, "global.timeout='60'")
    assert not run.wants_cpu_build("linux", True, "")
    assert not run.wants_cpu_build("darwin", False, "")
    assert not run.wants_cpu_build("linux", False, "global.index-url='file:///mirror'")


@pytest.mark.installs
@pytest.mark.parametrize("python", run.PYTHONS)
@pytest.mark.parametrize(
    "system", ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-manylinux_2_28"]
)
def test_the_pins_resolve_to_wheels(system, python):
    command = "uv pip compile pyproject.toml --extra local -c constraints.txt --only-binary :all:"
    target = ["--system-certs", "--python-platform", system, "--python-version", python]
    pins = subprocess.check_output(
        [sys.executable, "-m", *command.split(), *target],
        cwd=run.ROOT,
        env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"},
        text=True,
    )
    assert "\ntorch==" in pins and "\nnbgrader==" in pins
