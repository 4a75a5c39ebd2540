"""The regressor: a table in, a tested equation out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from lawsmith.estimators.base import BeamFeatBase
from lawsmith.estimators.regression import Regression, each_target, with_chi_squared
from lawsmith.expression.terms import bare, coefficient, intercept, size, varying
from lawsmith.output import sentences
from lawsmith.output.summary import rival_lines, rivals_note, table
from lawsmith.parameters import RegressionParameters
from lawsmith.pipeline.discovery import search_for
from lawsmith.pipeline.target import Target, aside_columns
from lawsmith.table.partitions import gathered

_IN_MEMORY = ("loss", "quantile", "sigma", "exposure", "trials", "by", "constraints", "template", "require")


@dataclass(kw_only=True, eq=False, repr=False)
class BeamFeatRegressor(Regression, TransformerMixin, BeamFeatBase, RegressionParameters):
    """Find a short equation for a numeric target, and test it.

    `lawsmith.parameters` describes the parameters.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    >>> BeamFeatRegressor().fit(X, X[:, 0] * X[:, 1] ** 2 / 2).equation()
    'y = x0*x1^2/2'
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, test and fit, for `y` or for each of its columns.

        `sample_weight` is each row's precision. Rows with one label in `groups` may share their errors,
        and count as one observation in the tests.
        """
        # Only a plain search can leave the partitions of a Dask frame where they are.
        plain = RegressionParameters()
        is_plain = all(getattr(self, name) is getattr(plain, name) for name in _IN_MEMORY) and self.noise in (
            "auto",
            "normal",
        )
        found, varies = [], False
        for one in each_target(y):
            given = (X, one, sample_weight, groups)
            target = Target.of(
                self, *self._take_in(*(given if is_plain else gathered(*given)), aside=aside_columns(self))
            )
            found.append(with_chi_squared(search_for(self, target), target))
            varies |= target.y.min() < target.y.max()
        self._accept(found, None, varies=varies)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The value of each term, so that `transform(X) @ coef_ + intercept_` is `predict(X)`."""
        return self._term_values(X)

    @property
    def coef_(self) -> np.ndarray:
        """The coefficient of each of `formulas()`, on the scale of the data."""
        return np.array(list(map(coefficient, varying(self.expression_))))

    @property
    def intercept_(self) -> float:
        """The constant term; zero if there is none."""
        return float(sum(map(coefficient, intercept(self.expression_))))

    @property
    def rivals_(self) -> list[str]:
        """Other equations that fit about as well as the chosen one."""
        return rival_lines(self._equation)[0]

    @property
    def equations_(self) -> list[dict[str, Any]]:
        """The front of size against error, smallest first; empty if no term passed."""
        equation = self._equation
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
        equation = self._equation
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
            table(
                ["  #", "size", equation.likelihood.fit_name, equation.likelihood.error_name, "equation"],
                rows,
            ),
            f"* marks the fitted model.{tested}",
            rivals_note(*rival_lines(equation)),
        )
        return "\n".join(filter(None, parts))

    def select_equation(self, index: int) -> Self:
        """Make a member of `equations()` the fitted model. The guarantee covers only the fit's own choice."""
        count = len(self._equation.front)
        if not isinstance(index, Integral) or not -count <= index < count:
            raise ValueError(f"index must be a number from equations(), 0 to {count - 1}, not {index!r}.")
        self.results_ = (replace(self.results_[0], in_use=int(index) % count),)
        return self
