"""Lends temper's random streams to NumPy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

# NumPy's PCG64 steps the same 128-bit generator as Go's PCG, given Go's increment.
_INCREMENT = 6364136223846793005 << 64 | 1442695040888963407
_PART = 0xFFFFFFFF


class Stream:
    """A generator whose state comes from, and goes back to, the four words of a frame."""

    def __init__(self) -> None:
        self._bits = np.random.PCG64(0)
        self._generator = np.random.Generator(self._bits)

    def load(self, words: Sequence[float]) -> np.random.Generator:
        a, b, c, d = map(int, words)
        state = a << 96 | b << 64 | c << 32 | d
        self._bits.state = {
            "bit_generator": "PCG64",
            "state": {"state": state, "inc": _INCREMENT},
            "has_uint32": 0,
            "uinteger": 0,
        }
        return self._generator

    def words(self) -> list[float]:
        state = self._bits.state["state"]["state"]
        return [state >> 96, state >> 64 & _PART, state >> 32 & _PART, state & _PART]
