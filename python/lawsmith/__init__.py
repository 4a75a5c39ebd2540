"""Turn a table of measurements into a short equation that a scientist can trust."""

from lawsmith._core import __version__

__all__ = ["__version__"]
