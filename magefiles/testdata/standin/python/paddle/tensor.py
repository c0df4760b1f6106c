from array import array
from collections.abc import Iterable
from dataclasses import dataclass

from typing_extensions import CapsuleType

from .base import libpaddle


@dataclass
class Place:
    device: int

    def is_gpu_place(self) -> bool:
        return self.device >= 0


@dataclass
class Tensor:
    """A vector of float32 in GPU memory."""

    memory: CapsuleType
    size: int

    @property
    def place(self) -> Place:
        return Place(libpaddle.device_of(self.memory))

    def tolist(self) -> list[float]:
        return array("f", libpaddle.download(self.memory, self.size)).tolist()


def to_tensor(data: Iterable[float], dtype: str = "float32") -> Tensor:
    if dtype != "float32":
        raise TypeError(f"the stand-in has no {dtype}")
    values = array("f", data)
    return Tensor(libpaddle.upload(values.tobytes()), len(values))


def add(x: Tensor, y: Tensor) -> Tensor:
    if x.size != y.size:
        raise ValueError("the stand-in does not broadcast")
    return Tensor(libpaddle.add(x.memory, y.memory, x.size), x.size)
