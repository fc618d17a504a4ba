"""Frozen layers in 8-bit integers, which a CPU with VNNI multiplies four times as fast as floats."""

import copy
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

_LARGEST = 127


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Integers, and each row's scale."""
    scales = rows.abs().amax(-1, keepdim=True).clamp(min=1e-20) / _LARGEST
    return (rows / scales).round().to(torch.int8), scales


def _prepared(weights: Tensor, usual: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A few columns of a model's states are far larger than the rest, so the weights take over part of their size."""
    sizes = (usual.abs().flatten(0, -2).amax(0) + 1e-2 * usual.abs().mean() + 1e-20).sqrt()
    integers, scales = _rounded(weights * sizes)
    return 1 / sizes, integers.T.contiguous(), scales[:, 0]


def _times(rows: Tensor, evening: Tensor, weights: Tensor, weight_scales: Tensor) -> Tensor:
    integers, scales = _rounded(rows.flatten(0, -2) * evening)
    return (torch._int_mm(integers, weights) * scales * weight_scales).view(*rows.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, *matrices: Tensor) -> Tensor:
        context.save_for_backward(*matrices[3:])
        return _times(rows, *matrices[:3])

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        return _times(slopes, *context.saved_tensors), *[None] * 6


class _IntegerLinear(nn.Module):
    """With no `slopes`, it only runs forwards."""

    def __init__(self, weights: Tensor, inputs: Tensor, slopes: Tensor | None = None) -> None:
        super().__init__()
        self.matrices = (*_prepared(weights, inputs), *(() if slopes is None else _prepared(weights.T, slopes)))

    def forward(self, rows: Tensor) -> Tensor:
        product: Tensor = _Product.apply(rows, *self.matrices)  # type: ignore[no-untyped-call]
        return product


def are_faster(device: torch.device) -> bool:
    """Where there is bfloat16, training uses that. torch needs a C++ compiler to fuse the rounding."""
    cpu = torch.cpu
    return (
        device.type == "cpu"
        and cpu._is_vnni_supported()
        and not cpu._is_avx512_bf16_supported()
        and bool(shutil.which("g++"))
    )


def put_in(layers: nn.ModuleList, loss: Callable[[], Tensor]) -> None:
    """For the layers under LoRA. `loss` is that of a usual batch, which shows how large the states and slopes are."""
    adapted: list[Any] = [
        module for module in layers.modules() if hasattr(module, "base_layer") and module.bias is None
    ]
    seen: dict[nn.Module, tuple[Tensor, Tensor]] = {}
    hooks = [
        module.register_forward_hook(lambda module, given, output: seen.update({module: (given[0].detach(), output)}))
        for module in adapted
    ]
    slopes = torch.autograd.grad(loss(), [seen[module][1] for module in adapted])
    for module, hook, slope in zip(adapted, hooks, slopes, strict=True):
        hook.remove()
        module.base_layer = _IntegerLinear(module.base_layer.weight, seen[module][0], slope)
    for layer in layers:  # fuses the rounding with what stands around it
        layer.compile(dynamic=True)


@contextmanager
def for_reading(model: Any, read: Callable[[], object]) -> Iterator[None]:
    """While a frozen model only reads. `read` runs a usual batch."""
    exact = model.layers
    model.layers = copy.deepcopy(exact, {id(weights): weights for weights in exact.parameters()})
    linear = {name: m for name, m in model.layers.named_modules() if isinstance(m, nn.Linear) and m.bias is None}
    seen: dict[nn.Module, Tensor] = {}
    for module in linear.values():
        module.register_forward_pre_hook(lambda module, given: seen.update({module: given[0]}))
    try:
        read()
        for name, module in linear.items():
            model.layers.set_submodule(name, _IntegerLinear(module.weight, seen.pop(module)))
        for layer in model.layers:
            layer.compile(dynamic=True)
        yield
    finally:
        model.layers = exact
