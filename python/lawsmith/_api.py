"""The names that `lawsmith` offers."""

from lawsmith.comparison import compare
from lawsmith.estimators.classifier import BeamFeatClassifier
from lawsmith.estimators.formula import FormulaRegressor
from lawsmith.estimators.regressor import BeamFeatRegressor
from lawsmith.estimators.stability import StabilityReport, stability_report
from lawsmith.estimators.transformer import BeamFeatTransformer
from lawsmith.exceptions import (
    DegenerateFitWarning,
    ExtrapolationWarning,
    IdentifiabilityWarning,
    NoDiscoveriesError,
    NoDiscoveriesWarning,
    OutlierWarning,
    TimeLimitWarning,
    UnderstatedNoiseWarning,
    UnseenLevelWarning,
)
from lawsmith.saved.file import load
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
from lawsmith.selection.outside import EquationScreen, screen_equation
from lawsmith.selection.selectors import (
    KnockoffSelector,
    PermutationSelector,
    SelectionResult,
    Selector,
    make_selector,
)

__all__ = [
    "BeamFeatClassifier",
    "BeamFeatRegressor",
    "BeamFeatTransformer",
    "BeamSearch",
    "CorrelationScorer",
    "DegenerateFitWarning",
    "EquationScreen",
    "ExtrapolationWarning",
    "FormulaRegressor",
    "GradientBoostingScorer",
    "IdentifiabilityWarning",
    "KnockoffSelector",
    "MutualInformationScorer",
    "NoDiscoveriesError",
    "NoDiscoveriesWarning",
    "OutlierWarning",
    "PermutationSelector",
    "Scorer",
    "SearchResult",
    "SelectionResult",
    "Selector",
    "SpearmanScorer",
    "StabilityReport",
    "TimeLimitWarning",
    "UnderstatedNoiseWarning",
    "UnseenLevelWarning",
    "compare",
    "load",
    "make_scorer",
    "make_selector",
    "screen_equation",
    "stability_report",
]
