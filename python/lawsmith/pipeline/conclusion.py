"""The last stage: fit the chosen model on all rows, and gather the `Equation`."""

from __future__ import annotations

import numpy as np

from lawsmith.equation import Design, Equation, Testing
from lawsmith.expression.digits import needed_digits
from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import intercept, varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.final import FinalFit
from lawsmith.fit.recognition import recognised
from lawsmith.fit.simplification import Revisions
from lawsmith.pipeline.proposal import Searched, sampled
from lawsmith.pipeline.target import Target
from lawsmith.selection.candidates import Shortlist
from lawsmith.selection.choice import Choice
from lawsmith.selection.diagnosis import is_incomplete
from lawsmith.selection.front import Comparison
from lawsmith.selection.grown import with_priors
from lawsmith.selection.screen import Screen, Verdict
from lawsmith.split.dependence import with_dependence
from lawsmith.split.rows import Rows
from lawsmith.table.gaps import complete_rows


def conclude(
    target: Target,
    searched: Searched,
    shortlist: Shortlist,
    screen: Screen,
    choice: Choice,
    guesses: list[Model],
) -> Equation:
    """The final fit takes every row that has the columns which the chosen model reads."""
    table, rows, chosen, likelihood = target.table, target.rows, choice.chosen, target.likelihood
    complete = complete_rows(table, chosen.proposed.columns())
    final = _final_fit(rows.take(complete), searched, screen, choice)
    expression = chosen.fitted.expression
    if choice.grown is not None and searched.usable.rows is not None:
        expression = with_priors(choice.grown, final.sample, likelihood, expression).expression
    expression, verdicts = _by_effect(expression, choice.verdicts, searched.split.rows)
    if target.recognises:
        final = final._replace(likelihood=recognised(evaluate(expression, final.sample.X), final.sample))
    others = Comparison(
        chosen, shortlist.by_length(), screen.split, final.sample, likelihood, final.constraints
    )
    fitted, outliers, ignored = final.run(chosen.model.with_expression(expression), others.held_out(chosen))
    front, design = others.front(fitted, ignored), _design(final, screen, choice, rows.clusters is not None)
    if final.likelihood is not likelihood:
        front = tuple(one if one is fitted else final.recast(one) for one in front)
    outliers = outliers if complete is None else np.flatnonzero(complete)[outliers]
    has_pattern = likelihood.is_regression and bool(varying(expression)) and design.dependence != "groups"
    return Equation(
        label=target.label,
        columns=table.encoding,
        units=screen.scoring.coordinates.units,
        likelihood=final.likelihood,
        front=front,
        chosen=front.index(fitted),
        in_use=front.index(fitted),
        digits=final.constraints.digits(fitted.expression, needed_digits(fitted.expression, final.sample.X)),
        shrunken=final.revisions is None,
        leaves_a_pattern=has_pattern and is_incomplete(choice, searched.split.rows),
        testing=_testing(screen, design, renamed(verdicts, fitted.expression))._replace(
            failure=choice.failure
        ),
        design=design,
        rivals=others.rivals(fitted, ignored),
        outliers=outliers if table.rows is None else table.rows[outliers],
        search_result=searched.proposals.features,
        timed_out=searched.proposals.timed_out,
        notes=(
            *table.notes,
            *searched.usable.notes,
            *others.guess_notes(guesses, table.encoding.names, ignored),
            *filter(None, [final.constraints.account]),
        ),
    )


def renamed(verdicts: tuple[Verdict, ...], final: Sum) -> tuple[Verdict, ...]:
    """The verdicts, with the terms that were kept as they finally read."""
    kept = zip(verdicts, varying(final), strict=False)
    named = [one._replace(evidence=one.evidence._replace(term=term)) for one, term in kept]
    return (*named, *verdicts[len(named) :])


def _final_fit(rows: Rows, searched: Searched, screen: Screen, choice: Choice) -> FinalFit:
    p, scoring, tested = screen.parameters, screen.scoring, screen.split.rows
    picked = sampled(len(rows.y), rows.X.shape[1], screen.seed)
    sample = rows.take(picked)
    if tested.serial or tested.clusters is not None or tested.within:
        sample = with_dependence(sample, p.rows)
    revisions = None
    if choice.grown is None and scoring.likelihood.is_regression:
        revisions = Revisions(
            p.fit_intercept == "auto", lambda freed: searched.proposals.lawlike and scoring.allows(freed)
        )
    return FinalFit(rows, sample, picked, scoring.likelihood, revisions, scoring.threads, scoring.constraints)


def _by_effect(expression: Sum, verdicts: tuple[Verdict, ...], rows: Rows) -> tuple[Sum, tuple[Verdict, ...]]:
    """The equation and its verdicts, with the term that varies most first and the intercept last."""
    kept, failed = [one for one in verdicts if one.kept], [one for one in verdicts if not one.kept]
    terms = varying(expression)
    order = list(range(len(terms)))
    if len(terms) > 1 and not expression.has_names():
        order.sort(key=lambda i: -evaluate(Sum((terms[i],)), rows.X).std())
    kept = [kept[i] for i in order] if kept else []
    return Sum((*(terms[i] for i in order), *intercept(expression))), (*kept, *failed)


def _design(final: FinalFit, screen: Screen, choice: Choice, has_groups: bool) -> Design:
    split = screen.split
    dependence = "independent" if final.sample.clusters is None else "groups" if has_groups else "replicates"
    searched = len(split.search.y)
    held_out = searched if split.whole else len(split.rows.y) - searched
    dependence = "serial" if split.rows.serial else dependence
    return Design(len(final.rows.y), searched, held_out, split.whole, dependence, choice.grown is not None)


def _testing(screen: Screen, design: Design, verdicts: tuple[Verdict, ...]) -> Testing:
    p = screen.parameters
    route = "corrected for the search" if design.searched_whole else "grown" if design.grown else "held-out"
    return Testing(
        level=p.target_fdr,
        route="untested" if p.selector is None else route,
        conditional=p.certify_test == "conditional" and p.parsimony is not None,
        columns_tested=p.input_test,
        holdout_requested=p.selection_holdout is not None,
        verdicts=verdicts,
        exempt=bool(screen.exempt),
    )
