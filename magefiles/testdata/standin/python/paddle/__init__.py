"""The few calls of Paddle's API that launch one kernel and read its result."""

from . import device, version
from .device import is_compiled_with_rocm
from .incubate.autograd import phi_ops_map
from .tensor import Tensor, add, to_tensor

__version__ = version.full_version
__all__ = ["Tensor", "add", "device", "is_compiled_with_rocm", "phi_ops_map", "to_tensor", "version"]
