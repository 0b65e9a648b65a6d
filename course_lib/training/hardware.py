"""Where to compute, in which precision, and with whose random numbers."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch

DEVICE_VARIABLE = "TRANSFORMER_COURSE_DEVICE"


def best_device() -> torch.device:
    """The device that TRANSFORMER_COURSE_DEVICE names, else NVIDIA's GPU, else Apple's.

    The CPU if there is no GPU, or if a first small computation fails on it, which is said once.
    """
    forced = os.environ.get(DEVICE_VARIABLE, "").strip().lower()
    return _tried(_gpu_name() if forced in ("", "gpu") else forced)


def choose_device() -> torch.device:
    """best_device(), after printing which it is."""
    device = best_device()
    if device.type == "cpu":
        print("Running on the CPU.")
    else:
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
        print(f"Running on the GPU ({name}).")
    return device


def _gpu_name() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@cache
def _tried(name: str) -> torch.device:
    """torch calls a card available even if it has no kernels for it."""
    try:
        device = torch.device(name)
        if device.type != "cpu":
            x = torch.ones(8, 8, device=device)
            (x @ x).softmax(dim=-1).sum().item()
    # The class of the error depends on the device and on how torch was built.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:120]
        print(f"The device {name!r} does not work, so the CPU is used.\n({cause})")
        return torch.device("cpu")
    return device


@contextmanager
def own_random_numbers(device: torch.device) -> Iterator[Callable[[int], None]]:
    """Yields a function that seeds the CPU and the device. Afterwards both are as they were."""
    gpus = [] if device.type == "cpu" else [device]

    def seed(number: int) -> None:
        torch.default_generator.manual_seed(number)  # torch.manual_seed would seed every GPU
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(number).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)

    with torch.random.fork_rng(gpus, device_type=device.type if gpus else "cuda"):
        yield seed


def has_native_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions. Emulating them is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "cpu":
        return torch.backends.mkldnn.is_available() and _cpu_has_bfloat16()
    return False


def _cpu_has_bfloat16() -> bool:
    if torch.backends.cpu.get_cpu_capability() != "AVX512":  # ATEN_CPU_CAPABILITY can lower it
        return False
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    # Older versions of torch have no public way to ask.
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
