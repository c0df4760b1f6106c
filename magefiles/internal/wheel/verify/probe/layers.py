"""The layers of the OCR models. MIOpen and rocBLAS do most of this work."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from . import reference
from .case import EXACT, FP32, KERNEL, MIOPEN, ROCBLAS, WAVE, Array, Case, Data, F, paddle
from .protocol import COMPILING


def cases() -> Iterator[Case]:
    data = Data(3)
    for case in [*softmaxes(data), *layer_norms(data), *products(data)]:
        yield case
        yield case.in_bf16()
    yield from convolutions(data)
    yield from feature_maps(data)


def softmaxes(data: Data) -> Iterator[Case]:
    # Up to 512 one wave does a row; from 100,000 a block does; MIOpen has those between.
    for width in (40, 512, 513, 625, 18385, 103424):
        cause = MIOPEN if 512 < width < 100_000 else WAVE
        # Repeated, because a read of unwritten shared memory is harmless as long as that holds zeros.
        x = data.normal(4, width) * 2
        yield Case("softmax", [x], F.softmax, reference.softmax, FP32, cause, patience=COMPILING, repeats=3)


def layer_norms(data: Data) -> Iterator[Case]:
    for width in (120, 256, 1024, 1152):
        inputs = [data.normal(40, width) + 1, data.normal(width), data.normal(width)]
        yield Case(
            "layer_norm", inputs, lambda x, w, b: F.layer_norm(x, x.shape[-1], w, b), reference.layer_norm, FP32, WAVE
        )


def products(data: Data) -> Iterator[Case]:
    for rows, inner, columns in [(40, 120, 18385), (16, 1024, 3072)]:
        inputs = [data.normal(rows, inner), data.normal(inner, columns)]
        yield Case("matmul", inputs, paddle.matmul, np.matmul, FP32, ROCBLAS, patience=COMPILING)


def convolution(op: str, x: Array, weight: Array, stride: int = 1, padding: int = 0) -> Case:
    compute = partial(F.conv2d, stride=stride, padding=padding, groups=x.shape[1] // weight.shape[1])
    want = partial(reference.conv2d, stride=stride, padding=padding)
    return Case(op, [x, weight], compute, want, FP32, MIOPEN, f"stride {stride}", COMPILING)


def convolutions(data: Data) -> Iterator[Case]:
    yield convolution("conv2d", data.normal(1, 3, 48, 320), data.normal(16, 3, 3, 3), stride=2, padding=1)
    x = data.normal(1, 96, 12, 80)
    yield convolution("conv2d", x, data.normal(192, 96, 1, 1))
    for size in (3, 5):
        yield convolution("depthwise_conv2d", x, data.normal(96, 1, size, size), padding=size // 2)
    # PaddleOCR-VL's patch embedding.
    yield convolution("conv2d", data.normal(16, 3, 14, 14), data.normal(1152, 3, 14, 14), stride=14).in_bf16()


def feature_maps(data: Data) -> Iterator[Case]:
    x = data.normal(1, 64, 40, 40)
    statistics = [data.normal(64), data.whole(64), data.normal(64), data.normal(64)]
    compute = partial(F.batch_norm, training=False)
    yield Case("batch_norm", [x, *statistics], compute, reference.batch_norm, FP32, MIOPEN, "eval", COMPILING)

    inputs, compute = [x, data.normal(64, 24, 2, 2)], partial(F.conv2d_transpose, stride=2)
    yield Case("conv2d_transpose", inputs, compute, reference.conv2d_transpose, FP32, MIOPEN, "stride 2", COMPILING)

    compute = partial(F.avg_pool2d, kernel_size=[3, 2])
    yield Case("avg_pool2d", [data.normal(1, 96, 3, 80)], compute, reference.pool_3x2, FP32, MIOPEN, "3x2", COMPILING)

    compute = partial(F.interpolate, scale_factor=2, mode="nearest")
    yield Case("interpolate", [x], compute, lambda x: x.repeat(2, 2).repeat(2, 3), EXACT, KERNEL, "nearest")
    compute = partial(F.interpolate, scale_factor=2, mode="bilinear")
    yield Case("interpolate", [x], compute, reference.double_bilinear, FP32, KERNEL, "bilinear")

    # Some points fall outside the map, as the layout model's do.
    inputs, compute = [x, data.normal(1, 300, 4, 2) / 2], partial(F.grid_sample, align_corners=False)
    yield Case("grid_sample", inputs, compute, reference.grid_sample, FP32, KERNEL)
