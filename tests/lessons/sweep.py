"""Run the lessons' claims under other seeds, thread counts and processor instructions.

python tests/lessons/sweep.py                            the quick claims, under four settings
python tests/lessons/sweep.py -m "slow or not slow"      all of them
python tests/lessons/sweep.py --under 7,2,avx2 -k lesson09 -m slow

Any other argument goes to pytest.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

# Seed, threads and capability. A learner has seed 0, on any processor.
SETTINGS = ["0,2,avx2", "1,1,avx2", "2,2,native", "3,3,default"]
# oneDNN and MKL choose their own instructions, whatever torch's kernels use.
CAPABILITY_VARIABLES = ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")
CAPABILITIES = {
    "native": (),
    "avx2": ("avx2", "AVX2", "AVX2"),
    "default": ("default", "SSE41", "SSE4_2"),
}


def environment(setting):
    """The variables of a process that runs under a setting such as "1,2,avx2"."""
    seed, threads, capability = setting.split(",")
    return {
        **{name: value for name, value in os.environ.items() if name not in CAPABILITY_VARIABLES},
        **dict(zip(CAPABILITY_VARIABLES, CAPABILITIES[capability], strict=False)),
        "CLAIMS_SEED": seed,
        "OMP_NUM_THREADS": threads,
        "MKL_NUM_THREADS": threads,
        # With more threads than cores, MKL would use fewer, and OpenMP's would spin.
        "MKL_DYNAMIC": "false",
        "OMP_WAIT_POLICY": "passive",
    }


def _setting(text):
    if not re.fullmatch(rf"\d+,[1-9]\d*,({'|'.join(CAPABILITIES)})", text):
        raise argparse.ArgumentTypeError(
            f"give a seed, a number of threads and one of {', '.join(CAPABILITIES)}, as in 1,2,avx2"
        )
    return text


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument(
        "--under", type=_setting, action="append", metavar="SEED,THREADS,CAPABILITY"
    )
    options, for_pytest = parser.parse_known_args()
    command = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).parent), *for_pytest]
    failed = []
    for setting in options.under or SETTINGS:
        print(f"Under {setting}:", flush=True)
        if subprocess.call(command, env=environment(setting)):
            failed.append(setting)
    print(f"Failed under {' and '.join(failed)}." if failed else "Passed under every setting.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
