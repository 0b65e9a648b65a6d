"""A pretend GPU: it computes real values on the CPU, and keeps a GPU's rules about the rest.

It shows that tensors are in the right place. It shows nothing about real kernels, or about what
runs inside a backward pass.
"""

from collections.abc import Callable, Iterable
from typing import Any, Self

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from autograder.checking import gpu_rules
from autograder.checking.gpu_rules import WouldFail, tensors_in

# Apple's, which allows least. No Mac has a second one, so nothing cached under this name is
# ever handed to a real GPU.
GPU = torch.device("mps", 1)
_PLACE = {"device": GPU, "is_cpu": False, "is_mps": True}
_MOVES = frozenset({"to", "cpu", "cuda", "type", "type_as"})
_Generator = torch.Generator
_entered: list["PretendGPU"] = []


def memory_of(tensor: Tensor) -> Any:
    """What carries a tensor's place: its storage, which views and parameters share."""
    try:
        return tensor.untyped_storage()
    except RuntimeError:  # it is sparse, or inside vmap
        inner = torch.func.debug_unwrap(tensor)
        return tensor if inner is tensor else memory_of(inner)


def is_on_gpu(tensor: Tensor) -> bool:
    return hasattr(memory_of(tensor), "is_on_pretend_gpu")


def _put_on_gpu(result: Any) -> Any:
    for tensor in [result] if isinstance(result, Tensor) else tensors_in([result]):
        memory_of(tensor).is_on_pretend_gpu = True
    return result


class _PlacedGenerator(_Generator):
    """Stands in for `torch.Generator`, which no mode sees being made."""

    is_on_gpu = False

    def __new__(cls, device: Any = None) -> Self:
        generator = super().__new__(cls)
        generator.is_on_gpu = bool(_entered) and _entered[-1].goes_to_gpu(device)
        return generator

    def __init__(self, device: Any = None) -> None:
        pass

    @property
    def device(self) -> torch.device:  # type: ignore[override]
        return GPU if self.is_on_gpu else torch.device("cpu")


class PretendGPU(TorchFunctionMode):
    """In its `with` block tensors can be put on `GPU`, and what would fail raises WouldFail."""

    def __enter__(self) -> Self:
        _entered.append(self)
        torch.Generator = _PlacedGenerator  # type: ignore[misc]
        super().__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        _entered.pop()
        torch.Generator = _PlacedGenerator if _entered else _Generator  # type: ignore[misc]

    def goes_to_gpu(self, device: Any) -> bool:
        """Whether a new tensor that asks for this device, or for None, is put on the GPU."""
        if device is None or isinstance(device, int) or device == GPU:
            return device is not None
        return torch.device(device).type not in ("cpu", "meta")

    def refuse(self, failure: WouldFail) -> None:
        raise failure

    def made_on_cpu(self, result: Any, sources: list[Tensor]) -> None:
        """Is told of each result that is not on the GPU, and of the CPU tensors behind it."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        if name in gpu_rules.PLACELESS or _entered[-1] is not self:
            return func(*args, **kwargs)
        if name == "__get__":
            return self._attribute(func, args[0])
        if name == "get_device" and is_on_gpu(args[0]):
            return GPU.index
        if name in _MOVES:
            return self._move(name, func, args, kwargs)
        tensors = tensors_in([*args, *kwargs.values()] if kwargs else args)
        if name == "grad":  # autograd's, which gives each gradient the place of its tensor
            pairs = zip(func(*args, **kwargs), args[1], strict=True)
            return tuple(_put_on_gpu(found) if is_on_gpu(of) else found for found, of in pairs)
        left = [each for each in tensors if not is_on_gpu(each)]
        device = kwargs.get("device")
        if device is not None or not tensors or gpu_rules.makes_anew(name, args):
            to_gpu = self.goes_to_gpu(device)
            kwargs = {**kwargs, "device": "cpu"} if to_gpu and device is not None else kwargs
        elif gpu_rules.follows_first(name):
            to_gpu = is_on_gpu(tensors[0])
        else:
            to_gpu = len(left) < len(tensors)
        if 0 < len(left) < len(tensors) and gpu_rules.cannot_mix(name, func, args, tensors, left):
            self.refuse(WouldFail("mixed", f"`{name}` got tensors on the GPU and the CPU", left[0]))
        if generator := kwargs.get("generator"):
            if getattr(generator, "is_on_gpu", False) != to_gpu:
                self.refuse(WouldFail("generator", f"`{name}` got another device's generator"))
        elif to_gpu and (failure := gpu_rules.unsupported(name, tensors, kwargs)):
            self.refuse(failure)
        result = func(*args, **kwargs)
        if device is not None and tensors:
            result = _apart_from(tensors[0], result, to_gpu)
        return self._placed(result, to_gpu, tensors, left)

    def _attribute(self, getter: Any, tensor: Tensor) -> Any:
        value, name = getter(tensor), getattr(getter.__self__, "__name__", "")
        if (name in _PLACE or isinstance(value, Tensor)) and is_on_gpu(tensor):
            return _PLACE[name] if name in _PLACE else _put_on_gpu(value)
        return value

    def _move(self, name: str, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        tensor, to_gpu = args[0], is_on_gpu(args[0])
        if name in ("cpu", "cuda"):
            to_gpu, moved = self.goes_to_gpu(name), tensor
        elif name == "type" and not args[1:] and not kwargs:
            return func(tensor).replace(".", f".{GPU.type}.") if to_gpu else func(tensor)
        else:

            def on_cpu(target: Any) -> Any:
                nonlocal to_gpu
                if isinstance(target, Tensor):
                    to_gpu = is_on_gpu(target)
                elif name == "type" and isinstance(target, str | type):  # torch.FloatTensor
                    text = target if isinstance(target, str) else repr(target).split("'")[1]
                    _, *place, kind = text.split(".")
                    to_gpu = bool(place) and self.goes_to_gpu(GPU if GPU.type in place else "cuda")
                    return f"torch.{kind}"
                elif type(target) in (str, int, torch.device):
                    to_gpu = self.goes_to_gpu(target)
                    return "cpu" if to_gpu else target
                return target

            options = {key: on_cpu(value) for key, value in kwargs.items()}
            moved = func(tensor, *map(on_cpu, args[1:]), **options)
        sources = [] if is_on_gpu(tensor) else [tensor]
        return self._placed(_apart_from(tensor, moved, to_gpu), to_gpu, [tensor], sources)

    def _placed(
        self, result: Any, to_gpu: bool, inputs: Iterable[Tensor], sources: list[Tensor]
    ) -> Any:
        if not to_gpu:
            self.made_on_cpu(result, sources)
            return result
        is_double = isinstance(result, Tensor) and result.dtype == torch.float64
        if is_double and not any(each.dtype == result.dtype and is_on_gpu(each) for each in inputs):
            self.refuse(WouldFail("float64", "Apple's GPU has no float64", *sources[:1]))
        return _put_on_gpu(result)


def _apart_from(original: Tensor, result: Tensor, to_gpu: bool) -> Tensor:
    """A tensor that changes its place must stop sharing memory with the original."""
    is_shared = to_gpu != is_on_gpu(original) and memory_of(result) is memory_of(original)
    return result.clone() if is_shared else result
