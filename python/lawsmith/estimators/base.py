"""What the estimators share: the fit, the terms of the result, and the account of their tests."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from lawsmith._runtime import seed_from
from lawsmith.estimators.discovery import Discovery, discover
from lawsmith.estimators.parameters import Parameters
from lawsmith.estimators.partitioned import over_partitions
from lawsmith.estimators.searches import Searches
from lawsmith.exceptions import (
    DegenerateFitWarning,
    NoDiscoveriesError,
    NoDiscoveriesWarning,
    OutlierWarning,
    TimeLimitWarning,
)
from lawsmith.expression.digits import LEAST_DIGITS, needed_digits
from lawsmith.expression.latex import to_latex
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Sum
from lawsmith.output.mixin import Saveable
from lawsmith.search.result import SearchResult
from lawsmith.selection.rows import Loss
from lawsmith.selection.terms import bare, values, varying
from lawsmith.table.encoding import Encoding
from lawsmith.table.groups import group_labels
from lawsmith.table.intake import Intake, take_in
from lawsmith.table.partitions import is_partitioned, partition

if TYPE_CHECKING:
    import sympy

# Rounding errors vary smoothly, so this many points of the training ranges show the worst of them.
PROBE_ROWS = 256
# Squares of the data and of their errors must fit in a float.
MAX_MAGNITUDE = 1e100


class BeamFeatBase(Saveable, Parameters, BaseEstimator):
    """A subclass's `fit` calls `_take_in` and then `_discover`, which sets `discoveries_`.

    To add a parameter, declare it in a subclass decorated as `Parameters` is.
    """

    columns_: Encoding
    target_name_: str
    #: One for each equation: a regression has one, and a classification one for each class beyond two.
    discoveries_: tuple[Discovery, ...]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "discoveries_" in vars(self)

    def _take_in(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, *, classify: bool = False
    ) -> tuple[Intake, np.ndarray | None]:
        """Check the parameters, and return the table and each of its rows' group."""
        self._check_parameters()
        whole = None
        if is_partitioned(X):
            whole, sample = partition(X, y, sample_weight, groups, seed_from(self.random_state))
            X, y, sample_weight, groups = sample
        table = replace(take_in(X, y, sample_weight, classify=classify), partitions=whole)
        _check_magnitudes(table)
        return table, None if groups is None else group_labels(groups, table, len(y))

    def _discover(
        self, table: Intake, targets: Sequence[np.ndarray], groups: np.ndarray | None, loss: Loss
    ) -> None:
        """Find an equation for each of `targets`, store the results and warn of what is amiss."""
        searches = Searches.prepare(self, table)
        found = tuple(
            over_partitions(discover(searches, table, y, groups, loss), searches, table, y, loss)
            for y in targets
        )
        nothing = not any(varying(one.equation.expression) for one in found)
        message = (
            f"No term passed the screen at target_fdr={self.target_fdr}, so the model is a constant. The "
            "target may not depend on these columns; more rows or a higher effort may also help."
        )
        nothing = nothing and (loss != "squares" or table.y.min() < table.y.max())
        if nothing and self.on_no_discoveries == "raise":
            raise NoDiscoveriesError(message)

        self.columns_, self.target_name_, self.discoveries_ = table.encoding, table.target_name, found
        self.n_features_in_ = len(table.encoding.sources)
        self.__dict__.pop("feature_names_in_", None)
        if table.encoding.named:
            self.feature_names_in_ = np.array(table.encoding.sources, dtype=object)
        if nothing:
            warnings.warn(message, NoDiscoveriesWarning, stacklevel=3)
        for one in found:
            self._warn_of(one, loss)
            if self.verbose > 1:
                print(one.search_result.summary())
            if self.verbose:
                print(self._text(one.equation.expression, one.digits))

    def _warn_of(self, found: Discovery, loss: Loss) -> None:
        has_terms = bool(varying(found.equation.expression))
        if has_terms and not found.passed and self.selector is not None:
            message = "No term passed the screen, so the model is the best untested equation."
            warnings.warn(message, NoDiscoveriesWarning, stacklevel=4)
        if found.timed_out:
            message = f"max_time={self.max_time} ended the search; this is the best equation so far."
            warnings.warn(message, TimeLimitWarning, stacklevel=4)
        if has_terms and len(found.outliers):
            warnings.warn(outlier_note(found.outliers), OutlierWarning, stacklevel=4)
        if has_terms and loss == "squares" and found.equation.held_out.value < 0:
            message = "On held-out rows the equation predicts worse than their mean does."
            warnings.warn(message, DegenerateFitWarning, stacklevel=4)

    @property
    def _found(self) -> tuple[Discovery, ...]:
        try:
            return self.discoveries_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _text(self, expression: Sum, digits: int | Sequence[int] = LEAST_DIGITS) -> str:
        return to_text(expression, self.columns_.names, digits)

    def _digits(self, found: Discovery, index: int) -> tuple[int, ...]:
        """The digits that a member of the front needs to agree with `predict`."""
        if index == found.chosen:
            return found.digits
        least, greatest = np.nan_to_num(self.columns_.ranges).T
        probes = np.random.default_rng(0).uniform(least, greatest, (PROBE_ROWS, len(least)))
        return needed_digits(found.front[index].expression, probes)

    @property
    def features_(self) -> list[Sum]:
        """The distinct terms without their coefficients, the largest effect first."""
        return list(
            dict.fromkeys(bare(term) for one in self._found for term in varying(one.equation.expression))
        )

    @property
    def n_features_out_(self) -> int:
        """The number of terms."""
        return len(self.features_)

    def formulas(self) -> list[str]:
        """The terms as text, without their coefficients."""
        return [self._text(feature) for feature in self.features_]

    feature_formulas_ = property(formulas)

    def latex_formulas(self) -> list[str]:
        """The terms as LaTeX, without their coefficients."""
        return [to_latex(feature, self.columns_.names, LEAST_DIGITS) for feature in self.features_]

    def to_sympy(self) -> list[sympy.Expr]:
        """The terms as sympy expressions, without their coefficients."""
        from lawsmith.expression.symbolic import to_sympy

        return [to_sympy(feature, self.columns_.names) for feature in self.features_]

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The names of the columns of `transform`, over `input_features` if the table had no names."""
        features, columns = self.features_, self.columns_
        names = columns.names
        if input_features is not None:
            if len(input_features) != len(columns.sources):
                raise ValueError(
                    f"input_features should have length equal to number of features "
                    f"({len(columns.sources)}), got {len(input_features)}"
                )
            if columns.named and tuple(input_features) != columns.sources:
                raise ValueError("input_features is not equal to feature_names_in_")
            names = [
                input_features[one.source] if one.kind == "number" else one.name for one in columns.columns
            ]
        return np.array([to_text(feature, names, LEAST_DIGITS) for feature in features], dtype=object)

    def _term_values(self, X: Any) -> np.ndarray:
        """What `transform` returns: a column for each of `features_`."""
        features = self.features_
        return values(
            features, self.columns_.encode(X, {j for feature in features for j in feature.columns()})
        )

    @property
    def search_result_(self) -> SearchResult:
        """The feature beam's result, with its `trace`."""
        return self._found[0].search_result

    @property
    def searched_whole_(self) -> bool:
        """Whether no rows were held out, so that each test had to pay for the search instead."""
        return any(one.design.searched_whole for one in self._found)

    @property
    def timed_out_(self) -> bool:
        """Whether `max_time` ended the search."""
        return any(one.timed_out for one in self._found)

    @property
    def fdr_controlled_(self) -> bool | None:
        """Whether there are terms and the guarantee covers them; None without a screen."""
        with_terms = [one for one in self._found if varying(one.equation.expression)]
        if self.selector is None:
            return None
        return (
            self.selection_holdout is not None and bool(with_terms) and all(one.passed for one in with_terms)
        )

    @property
    def fdr_scope_(self) -> str | None:
        """What the guarantee covers: "printed equation", or None."""
        return "printed equation" if self.fdr_controlled_ else None

    @property
    def selection_report_(self) -> list[dict[str, Any]]:
        """Each term that the screen tested on the way to its choice."""
        return [
            {
                "formula": self._text(bare(evidence.term)),
                "p_value": evidence.weakest,
                "q_value": q_value,
                "screened": q_value <= self.target_fdr,
                "kept": kept,
            }
            for one in self._found
            for evidence, q_value, kept in one.verdicts
        ]

    @property
    def input_report_(self) -> list[dict[str, Any]] | None:
        """Each column of each tested term; None without `input_test`."""
        report = [
            {
                "formula": self._text(bare(evidence.term)),
                "column": self.columns_.names[column],
                "p_value": p_value,
                "q_value": (scaled := q_value * p_value / evidence.weakest if p_value else 0.0),
                "null_rejected": scaled <= self.target_fdr,
            }
            for one in self._found
            for evidence, q_value, _ in one.verdicts
            for column, p_value in evidence.columns.items()
        ]
        return report if self.input_test else None


def _check_magnitudes(table: Intake) -> None:
    sizes = np.append(np.abs(table.encoding.ranges).max(axis=1), max(-table.y.min(), table.y.max()))
    for index in np.flatnonzero((sizes > MAX_MAGNITUDE) | ((sizes > 0) & (sizes < 1 / MAX_MAGNITUDE))):
        name = [*table.encoding.names, table.target_name][index]
        raise ValueError(
            f"Column {name!r} reaches {sizes[index]:.3g} in size, and the limits are {1 / MAX_MAGNITUDE:g} "
            f"and {MAX_MAGNITUDE:g}. Express it in other units."
        )


def outlier_note(rows: np.ndarray) -> str:
    """A sentence that names the gross errors."""
    listed = ", ".join(map(str, rows[:10])) + (f" and {len(rows) - 10} more" if len(rows) > 10 else "")
    subject = (
        f"Row {listed} (counting from 0) lies" if len(rows) == 1 else f"Rows {listed} (counting from 0) lie"
    )
    return f"{subject} too far from the equation to be noise, and had no part in the fit."
