"""The regressor for a formula that the user believes in."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Self

from sklearn.base import BaseEstimator

from lawsmith._checks import check_option
from lawsmith._runtime import thread_count
from lawsmith.comparison import searched_rival
from lawsmith.equation import Equation
from lawsmith.estimators.regression import Regression, each_target, with_chi_squared
from lawsmith.exceptions import IdentifiabilityWarning, OutlierWarning
from lawsmith.output.sentences import inseparable_note, outlier_note
from lawsmith.parameters import FitOptions, RegressionParameters
from lawsmith.pipeline.formula import Deferred, FormulaSettings, fit_formula
from lawsmith.pipeline.target import Target, aside_columns
from lawsmith.search.given import read_formula
from lawsmith.table.groups import group_labels
from lawsmith.table.intake import as_numbers
from lawsmith.table.partitions import gathered
from lawsmith.table.units import read_units, unit_of


@dataclass(eq=False, repr=False)
class FormulaRegressor(Regression, FitOptions, BaseEstimator):
    """Fit the constants of a formula, with no starting values. Nothing is snapped to a round number.

    `lawsmith.parameters.FitOptions` describes the likelihoods, specimens and constraints.

    >>> table = {"conc": [0.02, 0.06, 0.11, 0.22, 0.56, 1.1]}
    >>> model = FormulaRegressor("Vmax*conc/(Km + conc)").fit(table, [61, 102, 131, 155, 196, 203])
    >>> round(model.constants_["Vmax"]), round(model.constants_["Km"], 3)
    (212, 0.064)
    """

    #: Text, a sympy expression, or the name of a standard curve. A name that is not a column is a constant.
    formula: Any = "straight line"
    _: KW_ONLY
    #: By name: where constants start, the (low, high) that they keep to, and the values of those not fitted.
    start: Mapping[str, float] | None = None
    bounds: Mapping[str, Sequence[float | None]] | None = None
    fixed: Mapping[str, float] | None = None
    #: "robust" standard errors allow for unequal noise and dependent rows, and "classical" ones do not.
    errors: str = "robust"
    #: "independent" or "series" says how the rows depend on one another, which "auto" reads from the
    #: residuals.
    rows: str = "auto"
    #: Whether the summary says if a search finds a clearly better equation.
    search: bool = True
    #: The unit of each column and of the target, from which those of the constants follow.
    units: Any = None
    target_unit: Any = None
    #: The number of threads; -1 is every core. It never changes the result.
    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Find the best constants for `y`, or for each of its columns.

        `sample_weight` is each row's precision. Rows with one label in `groups` may share their errors.
        """
        check_option("errors", self.errors, ("robust", "classical"))
        check_option("rows", self.rows, ("auto", "independent", "series"))
        results, deferred = [], []
        for one in each_target(y):
            rows = gathered(X, one, sample_weight, groups)
            table = as_numbers(*rows[:3], aside=aside_columns(self))
            labels = None if groups is None else group_labels(rows.groups, table, len(rows.y))
            target, encoding, name = Target.of(self, table, labels), table.encoding, table.target_name
            units = read_units(
                self.units,
                target.likelihood.unit(unit_of(self.target_unit, name)),
                encoding.sources,
                encoding.names,
                name,
                checks=False,
            )
            robust, threads = self.errors == "robust", thread_count(self.n_jobs)
            settings = FormulaSettings(
                read_formula(self, encoding), units, robust, self.rows, self.vary, threads
            )
            equation, later = fit_formula(target, settings)
            results.append(with_chi_squared(equation, target))
            deferred.append(later)
        self._store(results)
        self._deferred: list[Deferred] = deferred
        self._is_profiled = False
        for equation in results:
            if equation.inseparable:
                warnings.warn(inseparable_note(equation), IdentifiabilityWarning, stacklevel=2)
            if len(equation.outliers):
                warnings.warn(outlier_note(equation.outliers), OutlierWarning, stacklevel=2)
        return self

    def _profile(self) -> None:
        if not getattr(self, "_is_profiled", True):
            self.results_ = tuple(map(Deferred.completed, self._deferred, self.results_))
            self._is_profiled = True

    def _complete(self) -> tuple[Equation, ...]:
        """With the profiles and the search's verdict, after which the model holds no rows."""
        self._profile()
        if (deferred := self.__dict__.pop("_deferred", None)) and self.search:
            shared: dict[str, Any] = {
                one.name: getattr(self, one.name) for one in fields(FitOptions) if one.name != "vary"
            }
            options = RegressionParameters(**shared, rows=self.rows, n_jobs=self.n_jobs)
            self.results_ = tuple(
                replace(one, search_note=searched_rival(one, later.target, options))
                for one, later in zip(self.results_, deferred, strict=True)
            )
        return self._equations
