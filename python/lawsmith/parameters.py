"""The parameters that every estimator takes, and their checks."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lawsmith._checks import check_between, check_option
from lawsmith._runtime import RandomState

# A thousand times the default search takes minutes; more is a slip of the finger.
MAX_EFFORT = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class FeatureSettings:
    """The limits and the feature beam, which `BeamSearch` shares with the estimators."""

    #: Limits on each term. None leaves a limit open.
    unary_ops: Sequence[str] | None = None
    binary_ops: Sequence[str] | None = None
    fitted_ops: Sequence[str] | None = None
    max_depth: int | None = None
    max_inputs: int | None = None

    #: The feature beam, which supplies the pieces of equations; see `docs/feature-search.md`.
    scorer: Any = "correlation"
    beam_width: int = 50
    max_features: int | None = None
    redundancy_threshold: float = 0.95
    include_originals: bool = True
    magnitude_slots: int | str = "auto"
    residual_slots: int | str = "auto"
    max_candidates_per_depth: int | None = None
    max_search_rows: int | None = None
    chunk_size: int | None = None

    random_state: RandomState = 0
    #: The number of threads; -1 is every core. It never changes the result.
    n_jobs: int | None = -1
    #: 1 prints the result of the search, and 2 the feature beam's trace as well.
    verbose: int = 0


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(FeatureSettings):
    """What can be set. `docs/search-options.md` and `docs/guarantee.md` say more about each."""

    #: The unit of each column, as strings or pint objects, by name or in order.
    units: Any = None
    target_unit: Any = None
    #: True, False, or "auto" to keep an intercept only when the data ask for one.
    fit_intercept: bool | str = "auto"
    #: Starting equations, such as "a*x/(b + x)". A name that is not a column is a fitted constant.
    guesses: Sequence[Any] | str | None = None
    #: A multiple of the default amount of search. It counts work, so results repeat.
    effort: float = 1.0
    #: Seconds after which the search returns the best equation so far.
    max_time: float | None = None

    #: "independent" or "series" says how the rows depend on one another, which "auto" reads from the data.
    rows: str = "auto"
    #: "auto" is the screen alone. A selector or its name is a further test, and None turns testing off.
    selector: Any = "auto"
    target_fdr: float = 0.1
    selection_correction: str = "bh"
    #: The share of rows that is kept from the search. None searches all rows and forfeits the guarantee.
    selection_holdout: float | None = 1 / 3
    #: "conditional" tests each term given the others, and "marginal" on its own.
    certify_test: str = "conditional"
    #: Whether each column inside a term is tested too.
    input_test: bool = True
    #: "forward" returns the shortest description; None returns every feature that passes on its own.
    parsimony: str | None = "forward"
    #: The least gain in R² for which a term is kept.
    parsimony_tol: float = 0.0
    #: A ceiling on each term's own p-value.
    parsimony_alpha: float | None = None
    #: The share of the selection rows that is set aside to test the final equation once more.
    parsimony_holdout: float | None = None
    #: "empty" returns a constant, "fallback" the best untested equation, and "raise" an error.
    on_no_discoveries: str = "empty"

    def _check_parameters(self) -> None:
        """Refuse unusable values. The searches and the units check their own."""
        for name, options in (
            ("fit_intercept", ("auto", True, False)),
            ("rows", ("auto", "independent", "series")),
            ("selection_correction", ("bh", "by")),
            ("certify_test", ("conditional", "marginal")),
            ("input_test", (True, False)),
            ("parsimony", ("forward", None)),
            ("on_no_discoveries", ("empty", "fallback", "raise")),
            ("verbose", (0, 1, 2)),
        ):
            check_option(name, getattr(self, name), options)
        check_between("target_fdr", self.target_fdr, 1)
        if self.effort != MAX_EFFORT:
            check_between("effort", self.effort, MAX_EFFORT)
        if self.parsimony_tol != 0:
            check_between("parsimony_tol", self.parsimony_tol, 1)
        if self.max_time is not None:
            check_between("max_time", self.max_time, math.inf)
        for name in ("selection_holdout", "parsimony_alpha", "parsimony_holdout"):
            if getattr(self, name) is not None:
                check_between(name, getattr(self, name), 1)


NOISES = ("auto", "normal", "additive", "proportional", "counts", "shares", "heavy")


@dataclass(kw_only=True, eq=False, repr=False)
class FitOptions:
    """What a search and a given formula both take. `docs/likelihoods.md` and its neighbours say more."""

    #: "normal" noise may grow with the value and have gross errors; "auto" also recognises "counts" and
    #: "shares". "additive" is plain least squares, "proportional" relative, and "heavy" is Student's t.
    noise: str = "auto"
    #: A formula in `observed` and `predicted` to minimise, such as "abs(observed - predicted)".
    loss: str | None = None
    #: The quantile of the target to describe, in place of its mean.
    quantile: float | None = None
    #: The column of X with each row's known standard deviation, the exposure of its count, or its trials.
    sigma: str | int | None = None
    exposure: str | int | None = None
    trials: str | int | None = None

    #: The column of X that labels the specimens, which share a form and may differ in its constants.
    by: str | int | None = None
    #: The constants that differ between specimens, or "all". None has a test decide for each.
    vary: Sequence[str] | str | None = None

    #: Such as "positive", "between 0 and 1", "increasing in dose", "convex in T" or "through dose=0, y=0".
    constraints: Sequence[str] | str | None = None
    #: By column, the (low, high) over which they hold; by default the table's range.
    constraint_range: Mapping[str, Sequence[float]] | None = None
    #: Functions of your own, such as "sat(u, K) = u/(K + u)", for formulas, guesses, templates and the
    #: search.
    functions: Sequence[str] | str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class RegressionParameters(FitOptions, Parameters):
    #: A form with holes for the search to fill, such as "a*exp(-E/T)*f(p, c)".
    template: Any = None
    #: Columns that the equation must read.
    require: Sequence[str] | str | None = None
