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
from lawsmith.search.beam import BeamSearch
from lawsmith.search.result import SearchResult
from lawsmith.search.scorers import (
    CorrelationScorer,
    GradientBoostingScorer,
    MutualInformationScorer,
    Scorer,
    SpearmanScorer,
    make_scorer,
)

__all__ = [
    "BeamFeatRegressor",
    "BeamSearch",
    "CorrelationScorer",
    "DegenerateFitWarning",
    "ExtrapolationWarning",
    "GradientBoostingScorer",
    "MutualInformationScorer",
    "NoDiscoveriesError",
    "NoDiscoveriesWarning",
    "OutlierWarning",
    "Scorer",
    "SearchResult",
    "SpearmanScorer",
    "TimeLimitWarning",
    "load",
    "make_scorer",
]
