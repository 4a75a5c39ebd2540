"""The classifier: a table in, tested equations for the odds of its classes out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import ClassifierMixin, TransformerMixin

from lawsmith._checks import check_between
from lawsmith.equation import class_labels
from lawsmith.estimators.base import BeamFeatBase
from lawsmith.expression.terms import bare, coefficient, intercept, varying
from lawsmith.fit.likelihood import LOGISTIC
from lawsmith.output.mixin import Output
from lawsmith.output.summary import ClassSummary
from lawsmith.search.scorers import target_columns
from lawsmith.split.correlation import SERIAL_ROWS, lag_correlation
from lawsmith.table.intake import Intake
from lawsmith.table.partitions import gathered

if TYPE_CHECKING:
    from sympy import Expr

# Each class takes a search of its own. With more, the target is probably a number or an identifier.
MAX_CLASSES = 100
# Columns that follow their neighbours more closely than this within a class drift with the row order.
DRIFT = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class BeamFeatClassifier(Output, ClassifierMixin, TransformerMixin, BeamFeatBase):
    """Find an equation for the log-odds of each class, and test it on rows that the search did not see.

    Two classes share one equation, for the second. `lawsmith.parameters.Parameters` describes
    the parameters.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(-2, 2, (400, 3))
    >>> BeamFeatClassifier().fit(X, X[:, 0] * X[:, 1] > 0).formulas()
    ['x0*x1']
    """

    #: A label says less than a measurement, so the search keeps more of the rows than the regressor's does.
    selection_holdout: float | None = 0.2

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, test and fit. Rows with one label in `groups` count as one observation in the tests."""
        table, labels = self._take_in(X, y, sample_weight, groups, classify=True)
        assert table.classes is not None
        present, codes = np.unique(table.y.astype(np.intp), return_inverse=True)
        if not 2 <= len(present) <= MAX_CLASSES:
            raise ValueError(
                f"The target {table.target_name!r} has {len(present)} class(es), and a classifier takes 2 to "
                f"{MAX_CLASSES}. For a numeric target, use BeamFeatRegressor."
            )
        classes, table = (
            table.classes[present],
            replace(table, y=codes.astype(np.float64), classes=table.classes[present]),
        )
        if labels is None and self.rows == "auto" and _is_merely_sorted(table, len(classes)):
            table = _shuffled(table)
        targets = target_columns(table.y, "classification").T.copy()
        self._discover(table, list(zip(class_labels(classes), targets, strict=True)), labels, LOGISTIC)
        self.classes_ = classes
        self.class_prior_ = np.bincount(table.y.astype(np.intp), table.weights).astype(np.float64)
        self.class_prior_ /= self.class_prior_.sum()
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of the second of two classes, or a column for each class against the rest.

        They are NaN where an equation is undefined or reads a gap.
        """
        scores = [one.values(X, self.n_jobs)[0] for one in self._equations]
        return scores[0] if len(scores) == 1 else np.column_stack(scores)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`: `class_prior_` on a row whose log-odds are NaN."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            chances = np.column_stack([expit(-scores), expit(scores)])
        else:
            chances = softmax(log_expit(scores), axis=1)
        chances[np.isnan(chances[:, 0])] = self.class_prior_
        return chances

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        scores = self.decision_function(X)
        binary = scores.ndim == 1
        codes = (scores > 0).astype(np.intp) if binary else scores.argmax(axis=1)
        codes[np.isnan(scores if binary else scores.sum(axis=1))] = self.class_prior_.argmax()
        return self.classes_[codes]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class `predict` gets right."""
        return super().score(*gathered(X, y, sample_weight)[:3])

    def transform(self, X: Any) -> np.ndarray:
        """The value of each term, so that `transform(X) @ coef_.T + intercept_` is the log-odds."""
        return self._term_values(X)

    @property
    def coef_(self) -> np.ndarray:
        """A row for each equation, with the coefficient of each of `formulas()` on the scale of the data."""
        features = self.features_
        rows = [
            {bare(term): coefficient(term) for term in varying(one.expression)} for one in self._equations
        ]
        return np.array([[row.get(feature, 0.0) for feature in features] for row in rows])

    @property
    def intercept_(self) -> np.ndarray:
        """The constant term of each equation."""
        constants = (intercept(one.expression) for one in self._equations)
        return np.array([sum((coefficient(term) for term in terms), 0.0) for terms in constants])

    def equation(self, precision: int | None = None) -> str:
        """The equations as text, one a line, by default with the digits that predictions need."""
        return "\n".join(one.text(precision) for one in self._equations)

    def latex(self) -> str:
        """The equations as LaTeX, without math delimiters."""
        return self._typeset()

    def sympy(self) -> Expr | dict[Any, Expr]:
        """The log-odds of the second of two classes, or each class with its own."""
        from lawsmith.expression.symbolic import to_sympy

        sides = [to_sympy(one.expression, self.columns_.names) for one in self._equations]
        return sides[0] if len(sides) == 1 else dict(zip(self.classes_.tolist(), sides, strict=True))

    def summary(self, level: float = 0.95) -> ClassSummary:
        """Every constant with its interval at `level`, each term's q-value, and each equation's error."""
        check_between("level", level, 1)
        return ClassSummary.of(self._equations, level)


def _is_merely_sorted(table: Intake, count: int) -> bool:
    """Whether the rows stand class by class, and most columns show no order beyond that."""
    changes = np.flatnonzero(np.diff(table.y)) + 1
    if len(changes) >= count:
        return False
    runs = [np.nan_to_num(run[:SERIAL_ROWS]) for run in np.split(table.X, changes)]
    sizes = np.nan_to_num(np.abs(table.encoding.ranges).max(axis=1)) + np.finfo(float).tiny
    centred = np.vstack([run - run.mean(axis=0) for run in runs]) / sizes
    varies = np.ptp(centred, axis=0) > 0
    return bool(varies.any() and np.median(lag_correlation(centred[:, varies])) < DRIFT)


def _shuffled(table: Intake) -> Intake:
    """The table in an order that does not pass for a series."""
    order = np.random.default_rng(0).permutation(len(table.y))
    weights = None if table.weights is None else table.weights[order]
    rows = order if table.rows is None else table.rows[order]
    return replace(table, X=table.X[order], y=table.y[order], weights=weights, rows=rows)
