"""A pretend GPU for inference: it computes on the CPU, and keeps a GPU's rules about mixing.

It shows that tensors are made on the right device, and nothing about real kernels or gradients.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("cuda")


def is_on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def _placed(result, on_gpu):
    for tensor in tree_leaves(result):
        if isinstance(tensor, Tensor):
            tensor.untyped_storage().on_gpu = on_gpu
    return result


def _asked_for(arguments):
    """Whether the first device among the arguments is the GPU, or None if there is none."""
    for each in arguments:
        if isinstance(each, Tensor):
            return is_on_gpu(each)
        if isinstance(each, str | torch.device):
            return torch.device(each) == GPU
    return None


class PretendGPU(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        any_on_gpu = any(map(is_on_gpu, tensors))
        if func == Tensor.device.__get__ and any_on_gpu:
            return GPU
        if func == Tensor.is_cpu.__get__:
            return not any_on_gpu
        if name in ("__set__", "_has_compatible_shallow_copy_type", "_parse_to"):
            return func(*args, **kwargs)
        if name in ("to", "cpu"):
            to_gpu = False if name == "cpu" else _asked_for([*args[1:], *kwargs.values()])
            if to_gpu is not None:
                return args[0] if to_gpu == is_on_gpu(args[0]) else _placed(args[0].clone(), to_gpu)
        if kwargs.get("device") is not None:
            to_gpu = _asked_for([kwargs["device"]])
            return _placed(func(*args, **kwargs | {"device": "cpu"}), to_gpu)
        if any_on_gpu:
            is_indexed = name in ("__getitem__", "__setitem__") and is_on_gpu(args[0])
            is_mixed = any(each.ndim and not is_on_gpu(each) for each in tensors)
            if name in ("numpy", "__array__") or (is_mixed and not is_indexed):
                raise RuntimeError(f"{name} would fail on a GPU")
            return _placed(func(*args, **kwargs), True)
        return func(*args, **kwargs)
