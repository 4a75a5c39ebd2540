"""Turn a table of measurements into a short equation that a scientist can trust."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lawsmith._core import __version__ as __version__

if TYPE_CHECKING:
    from lawsmith._api import *  # noqa: F403
else:
    # scikit-learn takes a second to import, which `lawsmith --help` should not wait for.
    def __getattr__(name: str) -> object:
        if name.isidentifier() and find_spec(f"lawsmith.{name}"):
            return import_module(f"lawsmith.{name}")
        if name == "__all__" or not name.startswith("_"):
            api = import_module("lawsmith._api")
            if hasattr(api, name):
                return getattr(api, name)
        raise AttributeError(f"module 'lawsmith' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__", "doe"]
