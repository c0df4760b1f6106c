"""Backward passes. Each case's last input is the gradient that arrives from above."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from . import reference
from .case import EXACT, FP32, MIOPEN, ROCBLAS, WAVE, Case, Data, F, paddle
from .protocol import COMPILING


def cases() -> Iterator[Case]:
    data = Data(4)
    inputs = [data.normal(40, 120), data.normal(120, 360), data.normal(40, 360)]
    compute = backward(paddle.matmul)
    yield Case("matmul_grad", inputs, compute, lambda x, w, up: (up @ w.T, x.T @ up), FP32, ROCBLAS, patience=COMPILING)

    inputs = [data.normal(1, 3, 48, 320), data.normal(16, 3, 3, 3), data.normal(1, 16, 24, 160)]
    compute = backward(partial(F.conv2d, stride=2, padding=1))
    want = partial(reference.conv2d_grad, stride=2, padding=1)
    yield Case("conv2d_grad", inputs, compute, want, FP32, MIOPEN, "stride 2", COMPILING)

    for large, small in [((2, 96, 12, 80), (1, 96, 1, 1)), ((300, 256), (1, 256)), ((40, 120), (40, 1))]:
        inputs = [data.whole(*large), data.whole(*small), data.whole(*large)]
        yield Case("add_grad", inputs, backward(paddle.add), reference.add_grad, EXACT, WAVE, "broadcast")


def backward(forward: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def gradients(x: Any, y: Any, upstream: Any) -> Any:
        x.stop_gradient = y.stop_gradient = False
        return paddle.grad(forward(x, y), [x, y], upstream)

    return gradients
