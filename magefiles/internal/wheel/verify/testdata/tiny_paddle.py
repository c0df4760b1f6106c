"""As much of Paddle as the one-kernel check calls. A test puts a line that sets FAULT before this text."""

import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

__version__ = "3.3.1"
fault = globals().get("FAULT", "")
Path(sys.prefix, "imported").write_text("\n".join(f"{key}={value}" for key, value in os.environ.items()))
print("noise on standard output, with no newline", end="", flush=True)


def misbehave(where):
    if fault == f"segfault in {where}":
        os.kill(os.getpid(), signal.SIGSEGV)
    if fault == f"hang in {where}":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        Path(sys.prefix, "pid").write_text(str(os.getpid()))
        time.sleep(600)
    if fault == f"exit in {where}":
        os._exit(0)
    if fault == f"error in {where}":
        raise RuntimeError(f"\x1b[31mbroken\x1b[0m\x07\x00\x7f\x9b\r\nin {Path.home()}/secret")


misbehave("import")
if fault == "missing library":
    raise ImportError("libomp.so: cannot open shared object file: No such file or directory")

device = SimpleNamespace(
    is_compiled_with_rocm=lambda: fault != "cpu build",
    cuda=SimpleNamespace(device_count=lambda: 0 if fault == "no device" else 1),
    set_device=lambda name: None,
)


def to_tensor(values, dtype):
    return SimpleNamespace(tolist=lambda: values, place=SimpleNamespace(is_gpu_place=lambda: fault != "fallback"))


def add(x, y):
    misbehave("add")
    other = y.tolist() if fault != "wrong sum" else [0.0] * 64
    return to_tensor([value + other[i] for i, value in enumerate(x.tolist())], "float32")
