"""Judges a result against its reference."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .case import Array, Tolerance

SEVERITY = ["passed", "near_miss", "wrong"]


class Outcome(NamedTuple):
    status: str
    error: float | None  # None when it has no size: another shape, or NaN
    detail: str = ""

    def rank(self) -> tuple[int, float]:
        return SEVERITY.index(self.status), float("inf") if self.error is None else self.error


def compare(got: Array, want: Array, tolerance: Tolerance) -> Outcome:
    if got.shape != want.shape:
        return Outcome("wrong", None, f"got shape {list(got.shape)}, expected {list(want.shape)}")
    got, want = np.atleast_1d(got).astype(np.float64), np.atleast_1d(want).astype(np.float64)
    # NaN fails every comparison, "too large" included, so it has to be looked for.
    unusable = np.count_nonzero(~np.isfinite(got))
    if unusable:
        return Outcome("wrong", None, f"{unusable} of {got.size} values are NaN or infinite")

    errors = np.abs(got - want) / (np.abs(want).max() or 1)
    at = np.unravel_index(errors.argmax(), errors.shape)
    worst = float(errors[at])
    if worst <= tolerance.fine:
        return Outcome("passed", worst)
    allowed = f"tolerance {tolerance.fine:g}" if tolerance.fine else "must be exact"
    return Outcome(
        "near_miss" if worst <= tolerance.gross else "wrong",
        worst,
        f"worst error {worst:.2g} ({allowed}): got {got[at]:.8g} at {[int(i) for i in at]}, expected {want[at]:.8g};"
        f" {np.count_nonzero(errors > tolerance.fine)} of {got.size} values are off",
    )


def miscounted(sums: Array) -> str:
    """Row i of an identity matrix sums to the number of times that position i was counted."""
    runs: list[tuple[int, int, float]] = []
    for position, times in enumerate(sums.ravel().tolist()):
        if runs and runs[-1][1:] == (position - 1, times):
            runs[-1] = (runs[-1][0], position, times)
        elif times != 1:
            runs.append((position, position, times))
    told = [f"lanes {a}-{b} " + (f"counted {times:g} times" if times else "lost") for a, b, times in runs]
    return ", ".join(told[:4]) + (", and so on" if len(told) > 4 else "")
