from ..base import libpaddle
from . import cuda

__all__ = ["cuda", "is_compiled_with_rocm", "set_device"]


def is_compiled_with_rocm() -> bool:
    return True


def set_device(device: str) -> None:
    kind, _, index = device.partition(":")
    if kind not in ("gpu", "dcu"):
        raise ValueError(f"the stand-in computes only on a GPU, not on {device}")
    libpaddle.set_device(int(index or 0))
