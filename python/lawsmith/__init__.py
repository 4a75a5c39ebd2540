"""Turn a table of measurements into a short equation that a scientist can trust."""

from lawsmith._core import __version__
from lawsmith.output.saved import load

__all__ = ["__version__", "load"]
