"""Tries scaled_dot_product_attention in one half precision, with the backend that Paddle picks for a user."""

from __future__ import annotations

import numpy as np

from . import reference
from .case import BF16, FP16, Case, Data, F, FellBackError, paddle, round_to_bf16
from .protocol import GPU, LOADING, Request, check, step
from .table import judge, report

CAUSE = "the attention backend that Paddle picks, or a half-precision kernel under it, computes wrongly on this GPU"


def run(request: Request) -> None:
    paddle.device.set_device(request.device)
    data = Data(7)
    # A shape that flash attention takes: a head of at most 256 values, and a multiple of 8.
    inputs = [data.normal(2, 96, 4, 64) for _ in range(3)]
    if request.precision == "BF16":
        dtype, tolerance, inputs = "bfloat16", BF16, [round_to_bf16(array) for array in inputs]
    else:
        dtype, tolerance, inputs = "float16", FP16, [array.astype(np.float16).astype(np.float32) for array in inputs]
    op = f"scaled_dot_product_attention ({request.precision})"
    case = Case(op, inputs, F.scaled_dot_product_attention, reference.attention, tolerance, CAUSE)

    name, about = f"{op} {case.shape}", {"op": op, "shape": case.shape}
    step(name, LOADING, **about)
    result = case.compute(*[paddle.to_tensor(array).astype(dtype) for array in inputs])
    if request.device == GPU and not result.place.is_gpu_place():
        raise FellBackError("the result was not computed on the GPU")
    status, fields = report(case, judge(case, [[result.astype("float32").numpy()]]))
    check(name, status, **about, **fields)
