"""From a table to one tested equation: split, propose, score, test, fit."""

from __future__ import annotations

from dataclasses import replace

from lawsmith.equation import Equation
from lawsmith.expression.terms import varying
from lawsmith.parameters import Parameters
from lawsmith.pipeline.common_form import common_form
from lawsmith.pipeline.conclusion import conclude
from lawsmith.pipeline.partitioned import over_partitions
from lawsmith.pipeline.proposal import Searched, split_and_propose
from lawsmith.pipeline.target import Target
from lawsmith.search.proposers import Proposers
from lawsmith.selection.candidates import Shortlist
from lawsmith.selection.choice import Choice, choose
from lawsmith.selection.decision import with_options
from lawsmith.selection.diagnosis import leaves_a_pattern
from lawsmith.selection.grown import with_grown, without_gross_errors
from lawsmith.selection.screen import Screen
from lawsmith.split.dependence import only_column


def search_for(parameters: Parameters, target: Target) -> Equation:
    """The search that the parameters set up, on one target."""
    proposers = Proposers.prepare(parameters, target.table, target.likelihood, target.constraints)
    if target.specimens is None:
        return discover(proposers, target)
    return common_form(proposers, target, getattr(parameters, "vary", None))


def discover(proposers: Proposers, target: Target) -> Equation:
    """Find, test and fit an equation for a regression's target, or for one class against the rest."""
    rows = target.rows
    searched = split_and_propose(proposers, target.table, rows)
    shortlist = _score(proposers, searched)
    screen = _screen(proposers, searched, shortlist, named_groups=target.groups is not None)
    screen = replace(screen, exempt=proposers.exempt)
    choice = _test(proposers, searched, shortlist, screen)
    equation = conclude(target, searched, shortlist, screen, choice, proposers.guesses)
    return over_partitions(equation, target.table, rows, screen)


def _score(proposers: Proposers, searched: Searched) -> Shortlist:
    p, (models, *_, least), rows = proposers.parameters, searched.proposals, searched.split.rows
    intercept = p.fit_intercept is not False
    return Shortlist.of(models, rows, proposers.scoring, p.target_fdr, intercept=intercept, least=least)


def _screen(proposers: Proposers, searched: Searched, shortlist: Shortlist, *, named_groups: bool) -> Screen:
    """The tests, on rows that depend on one another as the user says or else as the residuals show."""
    p, scoring, split = proposers.parameters, proposers.scoring, searched.split
    settings = split.averaged().rows
    if named_groups or p.rows != "auto" or not scoring.likelihood.is_regression:
        return Screen.of(p, scoring, split, settings, proposers.seed)
    tested = shortlist.for_tests(split)
    settings = settings if tested.rows.serial else settings._replace(steps=None)
    return Screen.of(p, scoring, tested, settings, proposers.seed)


def _test(proposers: Proposers, searched: Searched, shortlist: Shortlist, screen: Screen) -> Choice:
    """The briefest short equation that passes, or a grown one where no short law fits."""
    p, rows, (_, pieces, _, lawlike, *_) = proposers.parameters, searched.split.rows, searched.proposals
    if p.selector is None:
        choice = Choice(min([shortlist.nothing, *shortlist.candidates], key=lambda one: one.length))
    else:
        choice = choose(shortlist, rows, screen, prunes=proposers.template is None)
    if proposers.template is not None:
        return choice
    short = choice.chosen
    is_law = lawlike and bool(varying(short.proposed)) and not leaves_a_pattern(short.fitted, rows)
    choice = choice._replace(is_law=is_law)
    is_small_curve = (
        screen.split.whole and screen.scoring.likelihood.is_regression and only_column(rows.X) is not None
    )
    if not (is_law or is_small_curve or p.parsimony is None or p.fit_intercept is False):
        clean = without_gross_errors(screen.split.search, short.fitted.expression, screen.scoring.likelihood)
        choice = with_grown(choice, proposers.grow(clean, searched.ranges), rows, screen, lawlike=lawlike)
    return with_options(choice, shortlist, pieces, screen)
