"""A sweep's setting reaches torch."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_setting_changes_torchs_threads_and_kernels():
    environment = runpy.run_path(str(Path(__file__).with_name("sweep.py")))["environment"]
    code = "import torch; print(torch.get_num_threads(), torch.backends.cpu.get_cpu_capability())"
    said = subprocess.check_output([sys.executable, "-c", code], env=environment("5,3,default"))
    assert said.split() == [b"3", b"DEFAULT"]
