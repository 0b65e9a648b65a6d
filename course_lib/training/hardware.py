"""Where to train, and in which precision."""

import torch


def best_device() -> torch.device:
    """An NVIDIA GPU if there is one, else Apple's, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_native_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions. Emulating them is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "cpu":
        return torch.backends.mkldnn.is_available() and _cpu_has_bfloat16()
    return False


def _cpu_has_bfloat16() -> bool:
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    # Older versions of torch have no public way to ask.
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())
