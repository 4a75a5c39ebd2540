"""The regressor: a table in, a tested equation out."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import RegressorMixin, TransformerMixin

from lawsmith._checks import check_between
from lawsmith.estimators.base import BeamFeatBase
from lawsmith.expression.terms import bare, coefficient, intercept, size, varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import NORMAL
from lawsmith.output import sentences
from lawsmith.output.mixin import Output
from lawsmith.output.summary import Summary, rival_lines, rivals_note, table
from lawsmith.table.partitions import gathered

if TYPE_CHECKING:
    from sympy import Expr


class BeamFeatRegressor(Output, RegressorMixin, TransformerMixin, BeamFeatBase):
    """Find a short equation for a numeric target, and test it.

    `lawsmith.parameters.Parameters` describes the parameters.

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
        self._discover(table, [(table.target_name, table.y)], labels, NORMAL)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The equation's value on each row: NaN where it is undefined or reads a gap."""
        return self._equations[0].values(X, self.n_jobs)[0]

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds that hold a new measurement on each row with probability `level`."""
        check_between("level", level, 1)
        equation = self._equations[0]
        values, matrix = equation.values(X, self.n_jobs)
        reach = equation.fitted.spread.half_width(equation.expression, matrix, level)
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
        return self._equations[0].expression

    @property
    def coef_(self) -> np.ndarray:
        """The coefficient of each of `formulas()`, on the scale of the data."""
        return np.array(list(map(coefficient, varying(self.expression_))))

    @property
    def intercept_(self) -> float:
        """The constant term; zero if there is none."""
        return float(sum(map(coefficient, intercept(self.expression_))))

    @property
    def outliers_(self) -> np.ndarray:
        """The positions of the rows that were left out of the fit as gross errors."""
        return self._equations[0].outliers

    @property
    def noise_model_(self) -> str:
        """How the noise depends on the value: "additive", "proportional" or "mixed"."""
        return sentences.noise(self._equations[0])[0]

    @property
    def rivals_(self) -> list[str]:
        """Other equations that fit about as well as the chosen one."""
        return rival_lines(self._equations[0])[0]

    def equation(self, precision: int | None = None) -> str:
        """The equation as text, by default with the digits that it needs to agree with `predict`."""
        return self._equations[0].text(precision)

    def latex(self, precision: int | None = None) -> str:
        """The equation as LaTeX, without math delimiters."""
        return self._typeset(precision)

    def sympy(self) -> Expr:
        """The right-hand side over symbols named as the columns, exact where a constant was snapped."""
        from lawsmith.expression.symbolic import to_sympy

        return to_sympy(self.expression_, self.columns_.names)

    @property
    def equations_(self) -> list[dict[str, Any]]:
        """The front of size against error, smallest first; empty if no term passed."""
        equation = self._equations[0]
        return [
            {
                "equation": equation.text(member=index),
                "expression": one.expression,
                "formulas": [self._text(bare(term)) for term in varying(one.expression)],
                "n_terms": len(varying(one.expression)),
                "complexity": size(one.expression),
                "r2": one.training.value,
                "rmse": one.training.error,
                "held_out_r2": one.held_out.value,
                "held_out_rmse": one.held_out.error,
                "selected": index == equation.in_use,
            }
            for index, one in enumerate(equation.front)
            if varying(one.expression)
        ]

    def equations(self, precision: int | None = None, max_n_terms: int | None = None) -> str:
        """The front of size against error as a table, whose numbers `select_equation` takes."""
        equation = self._equations[0]
        rows = [
            [
                f"{'*' if index == equation.in_use else ' '} {index}",
                str(size(one.expression)),
                sentences.share(one.training.value),
                sentences.number(one.training.error),
                equation.text(precision, index),
            ]
            for index, one in enumerate(equation.front)
            if max_n_terms is None or len(varying(one.expression)) <= max_n_terms
        ]
        tested = f" Only number {equation.chosen} passed the tests." * any(
            one.kept for one in equation.testing.verdicts
        )
        parts = (
            table(["  #", "size", "R²", "RMSE", "equation"], rows),
            f"* marks the fitted model.{tested}",
            rivals_note(*rival_lines(equation)),
        )
        return "\n".join(filter(None, parts))

    def select_equation(self, index: int) -> Self:
        """Make a member of `equations()` the fitted model. The guarantee covers only the fit's own choice."""
        count = len(self._equations[0].front)
        if not isinstance(index, Integral) or not -count <= index < count:
            raise ValueError(f"index must be a number from equations(), 0 to {count - 1}, not {index!r}.")
        self.results_ = (replace(self.results_[0], in_use=int(index) % count),)
        return self

    def summary(self, level: float = 0.95) -> Summary:
        """Every constant with its interval at `level`, each term's q-value, the error, and the rivals."""
        check_between("level", level, 1)
        return Summary.of(self._equations[0], level)
