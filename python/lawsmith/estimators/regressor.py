"""The regressor: a table in, a tested equation out."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin, TransformerMixin

from lawsmith.estimators import summary as account
from lawsmith.estimators.base import BeamFeatBase, outlier_note
from lawsmith.estimators.extrapolation import watched_values
from lawsmith.expression.latex import latex_name, to_latex
from lawsmith.expression.text import text_name
from lawsmith.expression.tree import Sum
from lawsmith.output.mixin import Output
from lawsmith.search.limits import check_between
from lawsmith.selection.terms import bare, intercept, size, varying
from lawsmith.table.partitions import gathered

if TYPE_CHECKING:
    from sympy import Expr


class BeamFeatRegressor(Output, RegressorMixin, TransformerMixin, BeamFeatBase):
    """Find a short equation for a numeric target, and test it on rows that the search did not see.

    `lawsmith.estimators.parameters.Parameters` describes the parameters.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    >>> BeamFeatRegressor().fit(X, X[:, 0] * X[:, 1] ** 2 / 2).equation()
    'y = x0*x1^2/2'
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, test and fit.

        `sample_weight` is each row's precision. Rows with one label in `groups` may share their errors,
        and count as one observation in the tests.
        """
        table, labels = self._take_in(X, y, sample_weight, groups)
        self._discover(table, [table.y], labels, "squares")
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The equation's value on each row: NaN where it is undefined or reads a gap."""
        return watched_values(self._found[0].equation, self.columns_, X, self.n_jobs)[0]

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds that hold a new measurement on each row with probability `level`."""
        check_between("level", level, 1)
        equation = self._found[0].equation
        values, matrix = watched_values(equation, self.columns_, X, self.n_jobs)
        reach = equation.scatter.half_width(equation.expression, matrix, level)
        return values - reach, values + reach

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of `predict(X)`."""
        return super().score(*gathered(X, y, sample_weight)[:3])

    def transform(self, X: Any) -> np.ndarray:
        """The value of each term, so that `transform(X) @ coef_ + intercept_` is `predict(X)`."""
        return self._term_values(X)

    @property
    def expression_(self) -> Sum:
        """The right-hand side, over `columns_`."""
        return self._found[0].equation.expression

    @property
    def coef_(self) -> np.ndarray:
        """The coefficient of each of `formulas()`, on the scale of the data."""
        return np.array([term.coefficient.value for term in varying(self.expression_)])

    @property
    def intercept_(self) -> float:
        """The constant term; zero if there is none."""
        return float(sum(term.coefficient.value for term in intercept(self.expression_)))

    @property
    def outliers_(self) -> np.ndarray:
        """The positions of the rows that were left out of the fit as gross errors."""
        return self._found[0].outliers

    @property
    def noise_model_(self) -> str:
        """How the noise depends on the value: "additive", "proportional" or "mixed"."""
        return account.noise_model(self._found[0].equation)[0]

    @property
    def rivals_(self) -> list[str]:
        """Other equations that fit about as well as the screen's choice."""
        return [f"{text_name(self.target_name_)} = {self._text(rival)}" for rival in self._found[0].rivals]

    def equation(self, precision: int | None = None) -> str:
        """The equation as text, by default with the digits that it needs to agree with `predict`."""
        return self._line(self._found[0].active, precision)

    def _line(self, index: int, precision: int | None) -> str:
        found = self._found[0]
        digits = self._digits(found, index) if precision is None else precision
        return f"{text_name(self.target_name_)} = {self._text(found.front[index].expression, digits)}"

    def latex(self, precision: int | None = None) -> str:
        """The equation as LaTeX, without math delimiters."""
        found = self._found[0]
        digits = self._digits(found, found.active) if precision is None else precision
        return f"{latex_name(self.target_name_)} = {to_latex(self.expression_, self.columns_.names, digits)}"

    def sympy(self) -> Expr:
        """The right-hand side over symbols named as the columns, exact where a constant was snapped."""
        from lawsmith.expression.symbolic import to_sympy

        return to_sympy(self.expression_, self.columns_.names)

    @property
    def equations_(self) -> list[dict[str, Any]]:
        """The front of size against error, smallest first; empty if no term passed."""
        found = self._found[0]
        return [
            {
                "equation": self._line(index, None),
                "expression": one.expression,
                "formulas": [self._text(bare(term)) for term in varying(one.expression)],
                "n_terms": len(varying(one.expression)),
                "complexity": size(one.expression),
                "r2": one.training.value,
                "rmse": one.training.error,
                "held_out_r2": one.held_out.value,
                "held_out_rmse": one.held_out.error,
                "selected": index == found.active,
            }
            for index, one in enumerate(found.front)
            if varying(one.expression)
        ]

    def equations(self, precision: int | None = None, max_n_terms: int | None = None) -> str:
        """The front of size against error as a table, whose numbers `select_equation` takes."""
        found = self._found[0]
        rows = [
            [
                f"{'*' if index == found.active else ' '} {index}",
                str(size(one.expression)),
                account.share(one.training.value),
                f"{one.training.error:.3g}",
                self._line(index, precision),
            ]
            for index, one in enumerate(found.front)
            if max_n_terms is None or len(varying(one.expression)) <= max_n_terms
        ]
        tested = f" Only number {found.chosen} passed the screen." * any(one.kept for one in found.verdicts)
        footer = f"* marks the fitted model.{tested}"
        parts = (
            account.table(["  #", "size", "R²", "RMSE", "equation"], rows),
            footer,
            account.rivals_note(self.rivals_),
        )
        return "\n".join(filter(None, parts))

    def select_equation(self, index: int) -> Self:
        """Make a member of `equations()` the fitted model. The guarantee covers only the screen's choice."""
        found = self._found[0]
        count = len(found.front)
        if not isinstance(index, Integral) or not -count <= index < count:
            raise ValueError(f"index must be a number from equations(), 0 to {count - 1}, not {index!r}.")
        self.discoveries_ = (replace(found, active=int(index) % count),)
        return self

    def summary(self, level: float = 0.95) -> account.Summary:
        """Every constant with its interval at `level`, each term's q-value, the error, and the rivals."""
        check_between("level", level, 1)
        found, names = self._found[0], self.columns_.names
        equation, notes = found.equation, list(found.notes)
        if len(found.outliers):
            notes.append(outlier_note(found.outliers))
        if found.timed_out:
            notes.append("max_time ended the search, so a longer one may find a better equation.")
        return account.Summary(
            self.equation(),
            level,
            account.constant_rows(found, names, self.target_name_, self._digits(found, found.active), level),
            account.term_rows(found, names),
            *equation.training,
            *equation.held_out,
            *account.noise_model(equation),
            found.design,
            account.guarantee(found, self),
            tuple(self.rivals_),
            tuple(notes),
        )
