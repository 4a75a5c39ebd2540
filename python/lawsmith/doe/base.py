"""What every regressor for designed experiments shares: coding, prediction and reporting."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from lawsmith.doe import effects as candidate_effects
from lawsmith.doe.effects import find_effects, model_matrix
from lawsmith.doe.factors import Factor, encode
from lawsmith.doe.fit import Fit
from lawsmith.doe.fitting import Fitter
from lawsmith.doe.formula import Terms, coded_terms, formula_text, natural_terms
from lawsmith.doe.inference import infer_factors, infer_groups
from lawsmith.doe.model import Polynomial, polynomial, rsm_terms
from lawsmith.doe.rotation import spanned_columns
from lawsmith.doe.runs import (
    as_frame,
    check_cells,
    groups_of,
    observed_runs,
    range_notes,
    require_columns,
)
from lawsmith.doe.summary import Summary, coefficient_table, effect_table, variance_notes
from lawsmith.output.mixin import Saveable
from lawsmith.table.frames import Frame
from lawsmith.table.partitions import gathered

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Entries of the model matrix built at a time in prediction, so that memory does not grow with the rows.
BLOCK = 1 << 19


class RegressionMixin(Saveable, RegressorMixin, BaseEstimator):
    """The base of a regressor that gives one model. Subclasses write `_fit`.

    Parameters
    ----------
    factors
        A `Factor` for each column that the model reads. By default they are inferred from the table.
    Y2X
        A function from the coded design to the model matrix, such as `model2Y2X` gives. An intercept is
        appended if it has none. Each regressor has its own default.
    random_effects
        The names of columns that label whole plots or blocks. If neither these nor `factors` are given,
        they are the columns with such a heading as "block" or "whole plot".

    Attributes
    ----------
    terms_, coef_, scale_, vcomp_, fit_
        Set by `_fit`, for the standardized response: the chosen columns of the model matrix, their
        coefficients, the residual variance, each random effect's variance, and optionally the result of
        `fit_fn_`.
    fit_fn_
        `fit_fn_(X, y, terms)` fits those columns, by REML if there are random effects.
    y_mean_, y_std_
        The response is standardized with these.
    effects_
        The names of the candidate effects and of their columns.
    aliases_
        Each effect left out that the design cannot tell from some that are in, with their names.
    """

    terms_: np.ndarray
    coef_: np.ndarray
    scale_: float
    vcomp_: np.ndarray
    fit_: Any
    _factors: list[Factor]
    _re: list[str]
    _Y2X: candidate_effects.Y2X | None

    def __init__(
        self,
        factors: Sequence[Factor] = (),
        Y2X: candidate_effects.Y2X | None = None,
        random_effects: Sequence[str] = (),
    ) -> None:
        self.factors = factors
        self.Y2X = Y2X
        self.random_effects = random_effects

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to the runs that have a response."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        X, y = gathered(X, y)[:2]
        given = Frame(X)
        table = as_frame(given, self._declared_columns())
        frame, response = observed_runs(table, y)
        self.notes_ = []
        if missing := len(table) - len(frame):
            self.notes_.append(f"Left out {missing} of {len(table)} runs, where the response is missing.")
        self._columns = table.columns.tolist()
        if given.labels is not None:
            self.feature_names_in_ = np.array(self._columns, dtype=object)
        self.n_features_in_, self.n_runs_, self.response_name_ = table.shape[1], len(frame), response.name
        self._regr_params(frame, response)
        self._compute_derived()
        self._validate_X(frame := self._settings(frame))

        require_columns(frame, self._re)
        self.Zs_ = groups_of(frame, self._re)
        Y = encode(self._factors, frame)
        self.notes_ += range_notes(self._factors, Y)
        if self._Y2X is None:
            self._Y2X = polynomial(rsm_terms(self._default_orders(Y)), self._factors)
        self.effects_ = find_effects(self._Y2X, self._factors, Y)
        check_cells(len(self.effects_.labels), self.Zs_)
        matrix = self._model_matrix(Y)
        self.n_encoded_features_ = matrix.shape[1]
        self.fit_fn_ = Fitter(self.Zs_, self.effects_.intercept)
        self._fit_and_check(matrix, self._standardize(response.to_numpy()))
        self.aliases_ = self._find_aliases(matrix)
        return self

    def _regr_params(self, X: pd.DataFrame, y: pd.Series) -> None:
        """Hook: set `_factors`, `_re` and `_Y2X`, the working copies of the parameters."""
        self._re = self._declared_groups()
        self._Y2X = self.Y2X
        self._factors = self._declared_factors()
        if self.Y2X is not None and not callable(self.Y2X):
            raise TypeError("Y2X must be a function of the coded design. For a table, use model2Y2X.")
        if not self._factors:
            require_columns(X, self._re)
            if not self._re:
                self._re, notes = infer_groups(X)
                self.notes_ += notes
            self._factors, notes = infer_factors(X, y, skip=self._re)
            self.notes_ += notes

    def _compute_derived(self) -> None:
        """Hook: set whatever follows from the working parameters."""
        names = [factor.name for factor in self._factors] + self._re
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]!r} is named twice among the factors and random effects.")
        self.factors_ = tuple(self._factors)

    def _validate_X(self, X: pd.DataFrame) -> None:
        """Hook: refuse a table that cannot be used, in `fit` and in `predict`."""
        require_columns(X, [factor.name for factor in self._factors])

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Hook: choose and fit a model, given the model matrix and the standardized response."""
        raise NotImplementedError(f"{type(self).__name__} must define _fit(self, X, y).")

    def _predict(self, X: np.ndarray) -> np.ndarray:
        """Hook: the response in its own units, for some rows of the model matrix."""
        return (X[:, self.terms_] * self.coef_).sum(axis=1) * self.y_std_ + self.y_mean_

    def _settings(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table that has a column for each factor."""
        return X

    def _default_orders(self, Y: np.ndarray) -> list[str]:
        """Each factor's order in the candidate model, when there is no `Y2X`."""
        return ["lin"] * len(self._factors)

    def _declared_factors(self) -> list[Factor]:
        factors = [] if self.factors is None else list(self.factors)
        if strays := [factor for factor in factors if not isinstance(factor, Factor)]:
            raise TypeError(f"factors must hold Factor objects, such as Factor({str(strays[0])!r}).")
        return factors

    def _declared_groups(self) -> list[str]:
        names = () if self.random_effects is None else self.random_effects
        return [names] if isinstance(names, str) else [str(name) for name in names]

    def _declared_columns(self) -> list[str]:
        """The names for a table that has none."""
        names = [factor.name for factor in self._declared_factors()]
        return names + self._declared_groups() if names else []

    def _standardize(self, y: np.ndarray) -> np.ndarray:
        # Dividing by the range first keeps the squares of very large or small responses finite.
        span = float(y.max() - y.min())
        self.y_mean_ = float(y.sum() / len(y) if span else y[0])
        shares = (y - self.y_mean_) / (span or 1)
        self.y_std_ = span * math.sqrt(shares @ shares / len(y)) or 1.0
        return (y - self.y_mean_) / self.y_std_

    def _model_matrix(self, Y: np.ndarray) -> np.ndarray:
        assert self._Y2X is not None
        return model_matrix(self._Y2X, Y, self.effects_.appended)

    def _adopt(self, terms: np.ndarray, fit: Fit) -> None:
        """Set every fitted attribute from the fit of `terms`."""
        self.terms_, self.fit_ = terms, fit
        self.coef_, self.scale_, self.vcomp_ = self.fit_.params, self.fit_.scale, self.fit_.vcomp

    def _fit_and_check(self, X: np.ndarray, y: np.ndarray) -> None:
        self._fit(X, y)
        self._require("terms_", "coef_")
        self.terms_, self.coef_ = np.asarray(self.terms_, dtype=np.int64), np.asarray(self.coef_, dtype=float)

    def _require(self, *names: str) -> None:
        if unset := [name for name in names if not hasattr(self, name)]:
            raise AttributeError(f"{type(self).__name__}._fit must set {' and '.join(unset)}.")

    def _find_aliases(self, X: np.ndarray) -> dict[str, tuple[str, ...]]:
        effects, spanned = self.effects_, spanned_columns(X, self.terms_)
        parts: dict[str, list[int]] = {}
        for column, sources in spanned.items():
            owner = effects.owners[column]
            whole = all(sibling in spanned for sibling in effects.columns[owner])
            parts.setdefault(effects.names[owner] if whole else effects.labels[column], []).extend(sources)
        return {name: tuple(effects.names[e] for e in effects.effects_of(own)) for name, own in parts.items()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "aliases_")

    def _layouts(self) -> tuple[list[str], list[str]]:
        """What the columns of new runs may be if they have no labels: as in `fit`, or the factors alone."""
        return self._columns, [factor.name for factor in self._factors if factor.name in self._columns]

    def _blocks(self, X: Any) -> list[np.ndarray]:
        """The coded design of new runs, in blocks of rows."""
        check_is_fitted(self)
        frame = self._settings(as_frame(Frame(X), *self._layouts()))
        self._validate_X(frame)
        Y = encode(self._factors, frame)
        return np.array_split(Y, min(len(Y), 1 + len(Y) * self.n_encoded_features_ // BLOCK) or 1)

    def predict(self, X: Any) -> np.ndarray:
        """The expected response, for a new whole plot or block if there are random effects."""
        blocks = self._blocks(X)
        if isinstance(self._Y2X, Polynomial) and type(self)._predict is RegressionMixin._predict:
            chosen = Polynomial(tuple(self.effects_.monomials[term] or () for term in self.terms_))
            return np.concatenate(
                [chosen.weighted(Y, self.coef_) * self.y_std_ + self.y_mean_ for Y in blocks]
            )
        return np.concatenate([self._predict(self._model_matrix(Y)) for Y in blocks])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² over the runs that have a response."""
        check_is_fitted(self)
        X, y, sample_weight, _ = gathered(X, y, sample_weight)
        frame, response = observed_runs(
            as_frame(Frame(X), *self._layouts()).reset_index(drop=True), y, fewest=1
        )
        weights = None if sample_weight is None else np.asarray(sample_weight)[frame.index]
        return super().score(frame, response, weights)

    def pred_var(self, X: Any) -> np.ndarray:
        """The variance of a new response about `predict`: the coefficients', the groups' and the noise."""
        blocks, fit = self._blocks(X), self._own_fit("pred_var")
        errors = np.concatenate([fit.standard_errors(self._model_matrix(Y)[:, self.terms_]) for Y in blocks])
        return (errors**2 + fit.scale + fit.vcomp.sum()) * self.y_std_**2

    def _own_fit(self, method: str) -> Fit:
        if not isinstance(fit := getattr(self, "fit_", None), Fit):
            raise AttributeError(f"{method}() needs _fit to set fit_ to the result of fit_fn_(X, y, terms_).")
        return fit

    @property
    def active_effects_(self) -> tuple[str, ...]:
        """The names of the effects in the model, without the intercept."""
        return self.effects_.names_of(self.terms_)

    def _terms(self, units: str, labels: Sequence[str] | None = None) -> tuple[Terms, np.ndarray]:
        """The terms to show, and their coefficients in the response's units."""
        check_is_fitted(self)
        effects = self.effects_
        if units not in ("coded", "natural"):
            raise ValueError(f"units must be 'coded' or 'natural', not {units!r}.")
        if labels is not None and len(labels) != (width := len(effects.labels) - effects.appended):
            raise ValueError(f"There are {len(labels)} labels, but Y2X gives {width} columns.")
        if units == "natural" and labels is None:
            terms = natural_terms(effects, self._factors, self.terms_)
        else:
            terms = coded_terms(
                effects.labels if labels is None else list(labels), effects.intercept, self.terms_
            )
        values = terms.contrasts @ self.coef_ * self.y_std_
        values[0] += self.y_mean_
        return terms, values

    def formula(self, labels: Sequence[str] | None = None, *, units: str = "natural", digits: int = 4) -> str:
        """The model in the response's own units, with the factors in "natural" or "coded" units.

        `labels` name the columns of `Y2X`, which are in coded units.
        """
        return formula_text(self.response_name_, *self._terms(units, labels), digits)

    def summary(self, units: str = "coded") -> Any:
        """The coefficients with their tests, the variances and the aliases: print it, or read its tables."""
        terms, values = self._terms(units)
        if hasattr(getattr(self, "fit_", None), "summary"):
            return self.fit_.summary()
        fit = self._own_fit("summary")
        variances = dict(
            zip([*self._re, "Residual"], np.append(fit.vcomp, fit.scale) * self.y_std_**2, strict=True)
        )
        return Summary(
            formula=self.formula(units=units),
            method=fit.method,
            runs=self.n_runs_,
            units=units,
            coefficients=coefficient_table(fit, terms, values, self.y_std_),
            effects=effect_table(fit, self.effects_, self.terms_),
            variances={name: float(variance) for name, variance in variances.items()},
            aliases=self.aliases_,
            notes=(*self.notes_, *variance_notes(variances)),
        )


class MultiRegressionMixin(RegressionMixin):
    """The base of a regressor that ranks several models, and predicts with the first.

    Attributes
    ----------
    models_, selection_metrics_, metric_name_
        Set by `_fit`: the columns of each model, the best first; their metrics, where higher is better;
        and the metric's name. The attributes of `RegressionMixin` then follow from the first model.
    """

    models_: list[np.ndarray]
    selection_metrics_: np.ndarray
    metric_name_: str

    def _fit_and_check(self, X: np.ndarray, y: np.ndarray) -> None:
        self._fit(X, y)
        self._require("models_", "selection_metrics_", "metric_name_")
        terms = np.asarray(self.models_[0], dtype=np.int64)
        self._adopt(terms, self.fit_fn_(X, y, terms))

    def ranked_models(self) -> pd.DataFrame:
        """A row for each model, by rank: the names of its effects, and its metric."""
        check_is_fitted(self)
        names = [self.effects_.names_of(model) for model in self.models_]
        ranks = pd.RangeIndex(1, len(names) + 1, name="rank")
        return pd.DataFrame({"effects": names, self.metric_name_: np.asarray(self.selection_metrics_)}, ranks)

    def summary(self, units: str = "coded") -> Any:
        """The summary of the first model, and the ranking."""
        summary = super().summary(units)
        caution = "The p-values do not allow for the choice of this model among the others."
        return replace(summary, models=self.ranked_models(), notes=(*summary.notes, caution))

    def plot_selection(self, ntop: int = 5, *, ax: Axes | None = None) -> Axes:
        """The metric of each of the `ntop` best models."""
        from lawsmith.doe import plots

        best = self.ranked_models().head(ntop)
        names = [" + ".join(effects) or "(none)" for effects in best["effects"]]
        return plots.bars(names, best[self.metric_name_].to_numpy(), best.index == 1, self.metric_name_, ax)
