"""What a lesson's kernel runs, first and last, to be on a machine with the pretend GPU."""

import pytest
import torch

from autograder.checking.pretend_gpu import GPU, PretendGPU, is_on_gpu
from course_lib.training import hardware

NEED_NO_GPU = ("01_attention_by_hand", "12_tokens")
_said, _ran = [], set()


class _Counting(PretendGPU):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func is torch.nn.functional.linear and is_on_gpu(args[0]):
            _ran.add("a layer")
        return super().__torch_function__(func, types, args, kwargs)


def _print(text):
    _said.append(text)
    print(text)


def choose_the_pretend_gpu(patch):
    patch.setenv(hardware.DEVICE_VARIABLE, str(GPU))
    patch.setattr(hardware, "_tried", hardware._tried.__wrapped__)  # so that nothing is remembered
    # The pretend GPU draws from the CPU's generator.
    patch.setattr(torch.mps, "get_rng_state", lambda device: torch.get_rng_state())
    patch.setattr(torch.mps, "set_rng_state", lambda state, device: torch.set_rng_state(state))


def start():
    choose_the_pretend_gpu(pytest.MonkeyPatch())
    hardware.print = _print
    _Counting().__enter__()


def finish(stem, names):
    if stem not in NEED_NO_GPU:
        assert set(_said) == {"Running on the GPU (mps)."}, "the lesson must say which device"
        is_offline = any(names.get(name, "") is None for name in ("model", "gpt"))
        assert _ran or is_offline, "no layer ran on the GPU"
