"""The names that `lawsmith` offers."""

from lawsmith.estimators.regressor import BeamFeatRegressor
from lawsmith.exceptions import (
    DegenerateFitWarning,
    ExtrapolationWarning,
    NoDiscoveriesError,
    NoDiscoveriesWarning,
    OutlierWarning,
    TimeLimitWarning,
)
from lawsmith.output.saved import load

__all__ = [
    "BeamFeatRegressor",
    "DegenerateFitWarning",
    "ExtrapolationWarning",
    "NoDiscoveriesError",
    "NoDiscoveriesWarning",
    "OutlierWarning",
    "TimeLimitWarning",
    "load",
]
