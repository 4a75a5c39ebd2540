"""What the two regressors share: predictions, the equation in every form, its constants, and its inverse."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from lawsmith._checks import check_between
from lawsmith.equation import Equation
from lawsmith.exceptions import UnderstatedNoiseWarning
from lawsmith.expression.tree import Sum
from lawsmith.fit.profile import Derived
from lawsmith.fit.stated import Known
from lawsmith.output import sentences
from lawsmith.output.constants import derive, named_constants
from lawsmith.output.mixin import Output
from lawsmith.output.specimens import specimen_table, vary_table
from lawsmith.output.summary import Summaries, Summary
from lawsmith.pipeline.target import Target
from lawsmith.selection.adequacy import ChiSquared, chi_squared
from lawsmith.table.frames import Frame
from lawsmith.table.partitions import gathered, is_partitioned

if TYPE_CHECKING:
    from sympy import Expr


class Regression(Output, RegressorMixin):
    """With several targets, a method that describes the fit gives a result for each.

    With specimens, `by` picks one by its label. Without it, each constant is the median of the specimens'.
    """

    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def predict(self, X: Any) -> np.ndarray:
        """The equation's value on each row: NaN where it is undefined or reads a gap."""
        return _columns([one.predict(X, self.n_jobs) for one in self._equations])

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds that hold a new measurement on each row with probability `level`."""
        check_between("level", level, 1)
        lows, highs = zip(*(one.interval(X, level, self.n_jobs) for one in self._equations), strict=True)
        return _columns(lows), _columns(highs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of `predict(X)`."""
        return super().score(*gathered(X, y, sample_weight)[:3])

    def solve(
        self,
        y: Any,
        column: str | None = None,
        X: Any = None,
        *,
        level: float = 0.95,
        replicates: int = 1,
        within: Sequence[float] | None = None,
    ) -> pd.DataFrame:
        """For each reading `y`, the value of `column` that gives it, with an interval: a calibration.

        `X` has any other columns that the equation reads. Each reading is the mean of so many `replicates`.
        `within` limits the solutions to a (low, high).
        """
        from lawsmith.inverse import solve

        return solve(self._equation, y, column, X, level, replicates, within)

    def for_target(self, name: str) -> Self:
        """The model of one of several targets."""
        found = [one for one in self._complete() if one.label == name]
        if not found:
            raise ValueError(
                f"There is no target {name!r}. The targets are {[one.label for one in self._equations]}."
            )
        alone = copy(self)
        alone.results_, alone.target_name_ = tuple(found), name
        return alone

    def equation(self, precision: int | None = None, by: Any = None) -> str:
        """The equation as text, by default with the digits that it needs to agree with `predict`."""
        return "\n".join(one.of_specimen(by).text(precision) for one in self._equations)

    def latex(self, precision: int | None = None, by: Any = None) -> str:
        """The equation as LaTeX, without math delimiters."""
        return self._typeset(precision, by)

    def sympy(self, by: Any = None) -> Expr | dict[str, Expr]:
        """The right-hand side over symbols named as the columns, exact where a constant was snapped."""
        from lawsmith.expression.symbolic import to_sympy

        return self._each(lambda one: to_sympy(one.of_specimen(by).expression, self.columns_.names))

    def summary(
        self, level: float = 0.95, derived: Mapping[str, str] | Sequence[str] | str = ()
    ) -> Summary | Summaries:
        """Every constant with its interval at `level`, the tests, the error, and any `derived` quantities."""
        check_between("level", level, 1)
        formulas = [derived] if isinstance(derived, str) else derived
        named = dict(formulas) if isinstance(formulas, Mapping) else {one: one for one in formulas}
        summaries = {one.label: Summary.of(one, level, named) for one in self._complete()}
        return Summaries(summaries) if len(summaries) > 1 else summaries[self._equation.label]

    def derive(self, formula: str, level: float = 0.95, by: Any = None) -> Derived:
        """A quantity that follows from the named constants, such as `log(2)/k`, with its interval."""
        check_between("level", level, 1)
        self._profile()
        return derive(self._equation.of_specimen(by), formula, level)

    def intervals(self, level: float = 0.95, by: Any = None) -> Any:
        """By its name, each constant's (low, high) at `level`."""
        check_between("level", level, 1)
        self._profile()
        return self._each(lambda one: named_constants(one.of_specimen(by), "interval", level))

    @property
    def constants_(self) -> Any:
        """By its name, each constant's value."""
        return self._each(lambda one: named_constants(one, "value"))

    @property
    def standard_errors_(self) -> Any:
        """By its name, each constant's standard error: zero if the user fixed it."""
        return self._each(lambda one: named_constants(one, "standard error"))

    @property
    def specimens_(self) -> Any:
        """A table with a row for each specimen: its constants, and the standard errors of those that vary."""
        return self._each(specimen_table)

    @property
    def varying_(self) -> Any:
        """A table with a row for each constant: whether it varies, and the p-value that it does not."""
        return self._each(vary_table)

    @property
    def chi_squared_(self) -> ChiSquared | None:
        """With `sigma`, the statistic, its degrees of freedom and its p-value."""
        return self._each(lambda one: one.chi_squared)

    @property
    def expression_(self) -> Sum:
        """The right-hand side, over `columns_`."""
        return self._equation.expression

    @property
    def outliers_(self) -> np.ndarray:
        """The positions of the rows that were left out of the fit as gross errors."""
        return self._each(lambda one: one.outliers)

    @property
    def noise_model_(self) -> str:
        """The likelihood that was stated or recognised, or else "additive", "proportional" or "mixed"."""
        return self._each(lambda one: sentences.noise(one)[0])

    def _each(self, of: Callable[[Equation], Any]) -> Any:
        equations = self._equations
        return of(equations[0]) if len(equations) == 1 else {one.label: of(one) for one in equations}

    def _profile(self) -> None:
        """Add the profiles to `results_`, if the fit left them for later."""


def each_target(y: Any) -> Iterator[Any]:
    """`y`, or each of its columns as a named series."""
    if y is None or (not isinstance(y, Mapping) and (len(shape := _shape(y)) != 2 or shape[1] == 1)):
        yield y
        return
    if is_partitioned(y):  # each must be computed beside its own rows of X
        yield from (y[name] for name in y.columns)
        return
    frame = Frame(y)
    frame.positions()
    yield from (
        frame.column(j).rename(name)
        for j, name in enumerate(frame.labels or (f"y{j}" for j in range(frame.width)))
    )


def _shape(y: Any) -> tuple[int, ...]:
    return y.shape if hasattr(y, "shape") else np.asarray(y).shape


def with_chi_squared(equation: Equation, target: Target) -> Equation:
    """Where the standard deviations were stated, with the test of whether they explain the scatter."""
    if not isinstance(equation.likelihood, Known):
        return equation
    fitted, rows = equation.fitted, target.rows
    codes = (
        None
        if target.specimens is None
        else equation.codes_of(target.specimens.names)[target.specimens.codes]
    )
    values = fitted.values(rows.X, codes)
    equation = replace(
        equation, chi_squared=chi_squared(values[used := np.isfinite(values)], rows.take(used), fitted.spent)
    )
    if fitted.spread.additive > 1:
        warnings.warn(sentences.noise(equation)[1], UnderstatedNoiseWarning, stacklevel=4)
    return equation


def _columns(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
