"""The names that `lawsmith` offers."""

from lawsmith.output.saved import load

__all__ = [
    "load",
]
