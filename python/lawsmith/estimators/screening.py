"""Set up the screen from the user's parameters, and let it decide among the proposals."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import qr

from lawsmith.estimators.searches import Proposals, Searches
from lawsmith.expression.layout import round_to
from lawsmith.expression.numeric import fit
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.selection.challenge import challenge
from lawsmith.selection.choice import Choice, assess, choose
from lawsmith.selection.evidence import Trial
from lawsmith.selection.rows import Loss
from lawsmith.selection.screen import Screen, Screened
from lawsmith.selection.selectors import PermutationSelector, make_selector
from lawsmith.selection.split import Split
from lawsmith.selection.terms import bare, constant, intercept, values, varying

# A feature that others reproduce to within this share of itself would only unsettle their coefficients.
DEPENDENT = 1e-3


def decide(
    searches: Searches, proposals: Proposals, empty: Sum, parts: Split, loss: Loss, ranges: np.ndarray
) -> Choice:
    """The equation to print: `empty` if nothing passes, unless the user asked for a fallback.

    A grown equation must be defined over the columns' `ranges`.
    """
    p = searches.parameters
    screen = Screen(
        Trial(loss, parts.whole, p.certify_test == "conditional", p.input_test),
        p.target_fdr,
        p.selection_correction,
        p.fit_intercept is not False,
        searches.allows,
        p.parsimony_alpha,
        p.parsimony_tol,
        _selector(searches, loss),
    )
    choice = choose(proposals.equations, empty, parts, screen, test=p.selector is not None)
    if p.parsimony is not None and p.fit_intercept is not False:
        grow = partial(searches.grow, loss=loss, ranges=ranges)
        choice = challenge(
            choice, grow, parts, screen, lawlike=proposals.lawlike, test=p.selector is not None
        )
    if p.parsimony is None:
        choice = _every_feature(choice, proposals.pieces, empty, parts, screen, test=p.selector is not None)
    if p.parsimony_holdout is not None and choice.screened is not None and varying(choice.chosen.proposed):
        if parts.retest is None:
            warnings.warn(
                "There are too few selection rows to set some aside for parsimony_holdout.", stacklevel=5
            )
        else:
            choice = _with(choice, screen.once(choice.chosen.proposed, parts.retest), empty, parts, screen)
    if p.on_no_discoveries == "fallback" and not varying(choice.chosen.proposed) and choice.candidates:
        return choice._replace(chosen=choice.candidates[0], screened=None)
    return choice


def _selector(searches: Searches, loss: Loss) -> Callable[[np.ndarray, np.ndarray], np.ndarray] | None:
    """The user's further test of the terms, if there is one."""
    p = searches.parameters
    if p.selector is None or p.selector == "auto":
        return None
    kind = "regression" if loss == "squares" else "classification"
    selector = make_selector(
        p.selector, target_fdr=p.target_fdr, problem_type=kind, random_state=searches.seed
    )
    if selector is not p.selector and isinstance(selector, PermutationSelector):
        selector.correction, selector.n_jobs = p.selection_correction, searches.threads
    return lambda terms, y: selector.select(terms, y).selected


def _with(choice: Choice, screened: Screened, empty: Sum, parts: Split, screen: Screen) -> Choice:
    expression = screened.expression if varying(screened.expression) else empty
    expression = fit(
        expression, parts.search.X, parts.search.y, parts.search.weights, screen.trial.loss
    ).expression
    return choice._replace(chosen=assess(expression, parts, screen), screened=screened)


def _every_feature(
    choice: Choice, pieces: list[Sum], empty: Sum, parts: Split, screen: Screen, *, test: bool
) -> Choice:
    """A linear model of the favourite's terms and all the features that pass on their own."""
    best = varying(choice.candidates[0].proposed) if choice.candidates else []
    features = [*map(bare, best), *pieces]
    features = [
        one.map(constant=lambda old: Constant(round_to(old.value, 4)) if old.free else old)
        for one in features
    ]
    defined = np.isfinite(values(features, parts.rows.X)).all(axis=0)
    features = [one for one, usable in zip(features, defined, strict=True) if usable]
    if not features:
        return choice
    matrix = values(features, parts.search.X)
    matrix -= matrix.mean(axis=0)
    lengths = np.linalg.norm(matrix, axis=0) + np.finfo(float).tiny
    slopes = (parts.search.y @ matrix) / lengths**2
    novelty = np.abs(np.diag(qr(matrix / lengths, mode="r")[0]))
    terms = [
        _scaled(feature, slope)
        for feature, slope, novel in zip(features, slopes.tolist(), novelty[: len(matrix) // 2], strict=False)
        if novel > DEPENDENT
    ]
    whole = Sum((*terms, *(constant(0.0).terms if intercept(empty) else ())))
    if not test:
        return _with(choice, Screened(whole, ()), empty, parts, screen)
    marginal = screen._replace(trial=screen.trial._replace(conditional=False))
    return _with(choice, marginal.once(whole, parts.selection), empty, parts, screen)


def _scaled(feature: Sum, slope: float) -> Term:
    if len(feature.terms) == 1:
        only = feature.terms[0]
        return Term(Constant(slope * only.coefficient.value, True), only.factors)
    return Term(Constant(slope, True), (Factor(Call("group", feature)),))
