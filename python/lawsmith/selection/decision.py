"""The options that follow the choice: every feature that passes, a last test, and a fallback."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from lawsmith.expression.layout import round_to
from lawsmith.expression.model import Model
from lawsmith.expression.terms import bare, constant, intercept, values, varying
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.fit.constants import fit
from lawsmith.selection.candidates import Shortlist, assess
from lawsmith.selection.choice import Choice
from lawsmith.selection.screen import Screen, Screened
from lawsmith.split.correlation import TINY

# A feature that others reproduce to within this share of itself would only unsettle their coefficients.
DEPENDENT = 1e-3


def with_options(choice: Choice, shortlist: Shortlist, pieces: list[Sum], screen: Screen) -> Choice:
    """The choice under `parsimony`, `parsimony_holdout` and `on_no_discoveries`."""
    p, split, best = screen.parameters, screen.split, shortlist.by_length()[:1]
    if p.parsimony is None and (
        line := _linear_model([*(bare(t) for one in best for t in varying(one.proposed)), *pieces], screen)
    ):
        whole = Sum((*line, *(constant(0.0).terms if intercept(shortlist.nothing.proposed) else ())))
        marginal = replace(screen, tests=screen.tests._replace(conditional=False))
        screened = Screened(whole, ()) if p.selector is None else marginal.once(whole, split.selection)
        choice = _refitted(Choice(shortlist.nothing), screened, shortlist, screen)
    if p.parsimony_holdout is not None and choice.verdicts and varying(choice.chosen.proposed):
        if split.retest is None:
            warnings.warn(
                "There are too few selection rows to set some aside for parsimony_holdout.", stacklevel=6
            )
        else:
            choice = _refitted(choice, screen.once(choice.chosen.proposed, split.retest), shortlist, screen)
    if p.on_no_discoveries == "fallback" and not varying(choice.chosen.proposed) and best:
        return Choice(best[0])
    return choice


def _refitted(choice: Choice, screened: Screened, shortlist: Shortlist, screen: Screen) -> Choice:
    if screened.expression == choice.chosen.proposed:
        return choice._replace(verdicts=screened.verdicts)
    if not varying(screened.expression):
        return Choice(shortlist.nothing, screened.verdicts)
    expression = fit(screened.expression, screen.split.search, screen.scoring.likelihood).expression
    model = Model(expression, choice.chosen.model.parameters)
    return Choice(assess([model], screen.split.rows, screen.scoring)[0], screened.verdicts)


def _linear_model(features: list[Sum], screen: Screen) -> list[Term]:
    """A term for each feature that the earlier ones do not reproduce, with its slope when it stands alone."""
    features = [
        one.map(constant=lambda old: Constant(round_to(old.value, 4) if old.free else old.value))
        for one in features
    ]
    defined = np.isfinite(values(features, screen.split.rows.X)).all(axis=0)
    features = [one for one, usable in zip(features, defined, strict=True) if usable]
    if not features:
        return []
    matrix = values(features, screen.split.search.X)
    matrix -= matrix.mean(axis=0)
    lengths = np.linalg.norm(matrix, axis=0) + TINY
    slopes = (screen.split.search.y @ matrix) / lengths**2
    novelty = np.abs(np.diag(qr(matrix / lengths, mode="r")[0]))
    return [
        _scaled(feature, slope)
        for feature, slope, novel in zip(features, slopes.tolist(), novelty[: len(matrix) // 2], strict=False)
        if novel > DEPENDENT
    ]


def _scaled(feature: Sum, slope: float) -> Term:
    if len(feature.terms) == 1:
        only = feature.terms[0]
        return Term(Constant(slope * only.coefficient.value, True), only.factors)
    return Term(Constant(slope, True), (Factor(Call("group", feature)),))
