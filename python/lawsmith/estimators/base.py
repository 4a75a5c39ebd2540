"""What the estimators share: the fit, the terms of the result, and the account of their tests."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from lawsmith._runtime import seed_from
from lawsmith.equation import Equation
from lawsmith.exceptions import (
    DegenerateFitWarning,
    NoDiscoveriesError,
    NoDiscoveriesWarning,
    OutlierWarning,
    TimeLimitWarning,
)
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.latex import to_latex
from lawsmith.expression.terms import bare, values, varying
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import Likelihood
from lawsmith.output.fitted import Fitted
from lawsmith.output.mixin import Saveable
from lawsmith.output.sentences import cautions, outlier_note
from lawsmith.parameters import Parameters
from lawsmith.pipeline.discovery import search_for
from lawsmith.pipeline.target import Target
from lawsmith.search.result import SearchResult
from lawsmith.table.groups import group_labels
from lawsmith.table.intake import Intake, take_in
from lawsmith.table.partitions import is_partitioned, partition

if TYPE_CHECKING:
    import sympy

# Squares of the data and of their errors must fit in a float.
MAX_MAGNITUDE = 1e100


class BeamFeatBase(Saveable, Fitted, Parameters, BaseEstimator):
    """A subclass's `fit` calls `_take_in` and then `_discover`, which sets `results_`.

    To add a parameter, declare it in a subclass decorated as `Parameters` is.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _take_in(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        *,
        classify: bool = False,
        aside: Mapping[str, Any] | None = None,
    ) -> tuple[Intake, np.ndarray | None]:
        """Check the parameters, and return the table and each of its rows' group."""
        self._check_parameters()
        whole = None
        if is_partitioned(X):
            whole, sample = partition(X, y, sample_weight, groups, seed_from(self.random_state))
            X, y, sample_weight, groups = sample
        table = replace(take_in(X, y, sample_weight, classify=classify, aside=aside), partitions=whole)
        _check_magnitudes(table)
        return table, None if groups is None else group_labels(groups, table, len(y))

    def _discover(
        self,
        table: Intake,
        targets: Sequence[tuple[str, np.ndarray]],
        groups: np.ndarray | None,
        likelihood: Likelihood,
    ) -> None:
        """Find and accept an equation for each labelled target."""
        found = [search_for(self, Target(table, label, y, likelihood, groups)) for label, y in targets]
        self._accept(found, table.target_name, varies=table.y.min() < table.y.max())

    def _accept(self, found: Sequence[Equation], target_name: str | None, *, varies: bool) -> None:
        """Store the results, and warn of what is amiss."""
        nothing = varies and not any(varying(one.expression) for one in found)
        if nothing:
            message = " ".join([
                f"No term passed at target_fdr={self.target_fdr}, so the model is a constant.",
                *cautions(found[0])[:1],
                "The target may not depend on these columns; more rows or a higher effort may also help.",
            ])  # fmt: skip
            if self.on_no_discoveries == "raise":
                raise NoDiscoveriesError(message)

        self._store(found, target_name)
        if nothing:
            warnings.warn(message, NoDiscoveriesWarning, stacklevel=4)
        for one in found:
            self._warn_of(one)
            if self.verbose > 1:
                print(one.search_result.summary())
            if self.verbose:
                print(to_text(one.expression, self.columns_.names, one.digits_of(one.chosen)))

    def _warn_of(self, found: Equation) -> None:
        has_terms = bool(varying(found.expression))
        if has_terms and not found.passed and self.selector is not None:
            least = (
                "only what was given"
                if found.testing.exempt or found.testing.failure
                else "the best untested equation"
            )
            message = f"No term passed, so the model is {least}."
            warnings.warn(message, NoDiscoveriesWarning, stacklevel=4)
        if found.timed_out:
            message = f"max_time={self.max_time} ended the search; this is the best equation so far."
            warnings.warn(message, TimeLimitWarning, stacklevel=4)
        if has_terms and len(found.outliers):
            warnings.warn(outlier_note(found.outliers), OutlierWarning, stacklevel=4)
        # Under proportional noise, the few largest rows decide a squared error.
        if has_terms and found.fitted.held_out.value < 0 and not found.fitted.spread.proportional:
            message = "On held-out rows the equation predicts worse than their mean does."
            warnings.warn(message, DegenerateFitWarning, stacklevel=4)

    def _text(self, feature: Sum) -> str:
        return to_text(feature, self.columns_.names, LEAST_DIGITS)

    @property
    def features_(self) -> list[Sum]:
        """The distinct terms without their coefficients, the largest effect first."""
        return list(dict.fromkeys(bare(term) for one in self._equations for term in varying(one.expression)))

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
    def feature_importances_(self) -> np.ndarray:
        """For each of the table's columns, its share of how far the equations vary; zero if none reads it.

        A column is moved through its training range while the others hold values drawn from theirs.
        """
        effects = np.sum([one.effects() for one in self._equations], axis=0)
        return effects / (np.sum(effects) or 1.0)

    @property
    def search_result_(self) -> SearchResult:
        """The feature beam's result, with its `trace`."""
        return self._equations[0].search_result

    @property
    def searched_whole_(self) -> bool:
        """Whether no rows were held out, so that each test was corrected for the search instead."""
        return any(one.design.searched_whole for one in self._equations)

    @property
    def timed_out_(self) -> bool:
        """Whether `max_time` ended the search."""
        return any(one.timed_out for one in self._equations)

    @property
    def fdr_controlled_(self) -> bool | None:
        """Whether there are terms and the guarantee covers them; None without a screen."""
        with_terms = [one for one in self._equations if varying(one.expression)]
        testing = self._equations[0].testing
        if testing.route == "untested":
            return None
        return testing.holdout_requested and bool(with_terms) and all(one.passed for one in with_terms)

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
                "screened": q_value <= one.testing.level,
                "kept": kept,
            }
            for one in self._equations
            for evidence, q_value, kept in one.testing.verdicts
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
                "null_rejected": scaled <= one.testing.level,
            }
            for one in self._equations
            for evidence, q_value, _ in one.testing.verdicts
            for column, p_value in evidence.columns.items()
        ]
        return report if self._equations[0].testing.columns_tested else None


def _check_magnitudes(table: Intake) -> None:
    sizes = np.append(np.abs(table.encoding.ranges).max(axis=1), max(-table.y.min(), table.y.max()))
    for index in np.flatnonzero((sizes > MAX_MAGNITUDE) | ((sizes > 0) & (sizes < 1 / MAX_MAGNITUDE))):
        name = [*table.encoding.names, table.target_name][index]
        raise ValueError(
            f"Column {name!r} reaches {sizes[index]:.3g} in size, and the limits are {1 / MAX_MAGNITUDE:g} "
            f"and {MAX_MAGNITUDE:g}. Express it in other units."
        )
