from ..base import libpaddle


def device_count() -> int:
    """Gives 0 when HIP fails, as Paddle's does."""
    return int(libpaddle.device_count())
