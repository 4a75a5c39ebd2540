"""Search for one form that describes several specimens, each with constants of its own."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from lawsmith._runtime import quietly
from lawsmith.equation import Design, Equation, Testing
from lawsmith.expression.model import Family, Model
from lawsmith.expression.terms import constant, constants_as_columns, shape, varying, with_intercept
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Call, Constant, Sum, Term
from lawsmith.fit.constants import accuracy
from lawsmith.pipeline.specimens import Cohort, Solved
from lawsmith.pipeline.target import Target
from lawsmith.score.dependence import drift_saving
from lawsmith.score.specimens import aligned, specimen_score
from lawsmith.search.curves import MANY_CURVES
from lawsmith.search.given import named
from lawsmith.search.proposers import Proposers
from lawsmith.selection.choice import Failure
from lawsmith.selection.evidence import ALL_PARTS, INNER_CONSTANT, Evidence
from lawsmith.selection.front import MOST_RIVALS, RIVAL_NATS, Rival
from lawsmith.selection.screen import Verdict
from lawsmith.split.dependence import in_order_of_contents, only_column
from lawsmith.split.rows import sample
from lawsmith.table.gaps import searchable

# The form is chosen on this many specimens and this many of their rows.
SPECIMENS = 48
ROWS = 4000
# So many proposals of each round are fitted to the specimens, and so many of the best get a choice of
# shared constants.
PROPOSALS = 40
FINALISTS = 16


class _Entry(NamedTuple):
    solved: Solved
    length: float


@quietly
def common_form(proposers: Proposers, target: Target, vary: Any) -> Equation:
    """Propose forms for the pooled rows, and again for rows that the best of those has aligned."""
    p, table, scoring = proposers.parameters, target.table, proposers.scoring
    usable = searchable(table)
    target = target if usable.rows is None else target.take(usable.rows)
    search = _Search(
        proposers._replace(curves=MANY_CURVES),
        _few(target, proposers.seed),
        sorted({*usable.idle, *usable.fill}),
        vary,
    )
    flat = search.cohort.solved(search.nothing(), "all")
    entries, timed_out = search.entries(flat)
    drift = search.drift_length(flat)

    def evidence_for(entry: _Entry) -> Evidence:
        """Mere drift makes a form so probable no more often than the ratio of the two probabilities."""
        found = search.evidence(entry.solved)
        return found._replace(
            p_value=max(found.p_value, math.exp(min(entry.length - drift + math.log(2), 0.0)))
        )

    tested = ((one, evidence_for(one)) for one in entries)
    passing = next((pair for pair in tested if p.selector is None or pair[1].weakest <= p.target_fdr), None)
    if passing:
        (chosen, evidence), failure = passing, None
        model = chosen.solved.typical
        verdicts = tuple(
            Verdict(evidence._replace(term=term), evidence.weakest, True)
            for term in varying(model.expression)
        )
    else:
        failures = (Failure(one.solved.typical.expression, evidence_for(one).weakest) for one in entries)
        failure = next(failures, None)
        model, verdicts, vary = search.nothing(), (), None
    if model.family is None and verdicts:
        spelled = constants_as_columns(model.expression, len(proposers.names))
        model = model._replace(
            family=Family("form", to_text(spelled, [*proposers.names, *model.parameters], 4))
        )
    cohort = Cohort.of(_bounded(target, model), scoring.threads)
    fitted, outliers, target = cohort.concluded(model, vary, target)
    route = "untested" if p.selector is None else "corrected for the search"
    count = len(target.y)
    return Equation.of_one(
        target.label,
        table.encoding,
        scoring.coordinates.units,
        target.likelihood,
        fitted,
        Testing(p.target_fdr, route, False, True, True, verdicts * (p.selector is not None), failure),
        Design(count, count, count, True, "specimens"),
        outliers if target.table.rows is None else target.table.rows[outliers],
        (
            *table.notes,
            *usable.notes[: usable.rows is not None],
            *cohort.sparse_notes(fitted),
            *filter(None, [target.constraints.account]),
        ),
        target.constraints.digits(fitted.expression, ()),
        rivals=search.rivals(passing[0], entries) if passing else (),
        timed_out=timed_out,
    )


def _bounded(target: Target, model: Model) -> Target:
    return target._replace(constraints=target.constraints._replace(bounds=model.bounds))


def _few(target: Target, seed: int) -> Cohort:
    assert target.specimens is not None
    chosen = sample(len(target.specimens.names), SPECIMENS, seed)
    target = (
        target if chosen is None else target.take(np.flatnonzero(np.isin(target.specimens.codes, chosen)))
    )
    rows = sample(len(target.y), ROWS, seed)
    return Cohort.of(target if rows is None else target.take(rows), 1)


class _Search(NamedTuple):
    proposers: Proposers
    cohort: Cohort
    #: The columns that no form may read.
    idle: list[int]
    vary: Any

    def nothing(self) -> Model:
        """A constant for each specimen."""
        return named(Model(constant(float(self.cohort.rows.y.mean()))), self.proposers.names)

    def entries(self, flat: Solved) -> tuple[list[_Entry], bool]:
        """The fitted forms, the shortest description first, and whether time ran out.

        `flat` is the fit of a constant for each specimen.
        """
        rows, found, timed_out = self.cohort.rows, dict[Sum, _Entry](), False
        pooled = [rows, aligned(flat.typical, rows, flat.problem.values(flat.fit))]
        for number in range(3):
            X = np.nan_to_num(pooled[number].X)
            X[:, self.idle] = 0.0
            proposers = self.proposers if number == 0 else self.proposers.for_least_squares()
            proposals = proposers.propose(in_order_of_contents(pooled[number]._replace(X=X)))
            timed_out |= proposals.timed_out
            for model in self._named(proposals.models):
                if (key := shape(model.expression)) not in found and (entry := self._entry(model)):
                    found[key] = entry
            if number == 1:
                best = min(found.values(), key=lambda one: one.length, default=_Entry(flat, 0.0)).solved
                pooled.append(aligned(best.typical, rows, best.problem.values(best.fit)))
        if not found and self.vary not in (None, "all"):
            raise ValueError(f"No form that was found has the constants {self.vary!r}. Give one as a guess.")
        finalists = sorted(found.values(), key=lambda one: one.length)[:FINALISTS]
        if self.vary is None:
            finalists = list(map(self._briefest, finalists))
        return sorted(
            (one for one in finalists if one.length < math.inf), key=lambda one: one.length
        ), timed_out

    def _named(self, models: list[Model]) -> list[Model]:
        """Specimens may differ in an intercept that their average does without."""
        models = [one for one in models if varying(one.expression)][:PROPOSALS]
        if self.proposers.parameters.fit_intercept == "auto":
            plain = [one for one in models if not one.parameters][:2]
            models += [Model(with_intercept(one.expression)) for one in plain]
        models = [named(one, self.proposers.names) for one in models]
        wanted = (
            [] if self.vary in (None, "all") else [self.vary] if isinstance(self.vary, str) else self.vary
        )
        return [
            one for one in models if set(wanted) <= set(one.parameters) and one.expression.free_constants()
        ]

    def _entry(self, model: Model) -> _Entry | None:
        cohort = self.cohort._replace(target=_bounded(self.cohort.target, model))
        entry = self._scored(cohort.solved(model, self.vary))
        return entry if entry.length < math.inf else None

    def _scored(self, solved: Solved) -> _Entry:
        if not math.isfinite(solved.fit.loss):
            return _Entry(solved, math.inf)
        rows, edges = self.cohort.rows, self.cohort.edges
        return _Entry(
            solved, specimen_score(solved.typical, solved.fit, rows, edges, self.proposers.scoring).length
        )

    def _briefest(self, entry: _Entry) -> _Entry:
        """With those constants shared that shorten its description. Tests decide for the chosen form."""
        while True:
            _, problem, fit, noise, _ = solved = entry.solved
            objective = problem.likelihood.objective(problem.rows, noise)
            fits = (
                problem.fit(fit.toggled(index), fit.values, objective) for index in range(len(fit.varies))
            )
            best = min((self._scored(solved._replace(fit=one)) for one in fits), key=lambda one: one.length)
            if not best.length < entry.length - 1e-3:
                return entry
            entry = best

    def evidence(self, solved: Solved) -> Evidence:
        """F tests against a constant for each specimen, and against each column held at its mean.

        Both are corrected for the forms that the search could have tried.
        """
        scoring, model, problem, fit, noise = self.proposers.scoring, solved.typical, *solved[1:4]
        objective = problem.likelihood.tested(problem.rows, noise)
        fit = problem.fit(fit.varies, fit.values, objective)
        inner = max(len(fit.varies) - len(model.expression.terms), 0)
        nats = (scoring.form_cost(model) or 0.0) + ALL_PARTS * (model.prior is None) + INNER_CONSTANT * inner

        def against(expression: Sum, varies: tuple[bool, ...], start: np.ndarray, nats: float) -> float:
            null = problem._replace(
                expression=expression, constraints=problem.constraints._replace(shapes=())
            )
            narrower = null.fit(varies, start, objective)
            # A frozen column leaves every constant in place, and makes those that vary with it idle.
            more = fit.spent - narrower.spent or (len(fit.values) if any(varies) else 1)
            p = problem.p_value(fit, narrower, noise, more)
            return min(p * math.exp(min(nats, 700.0)), 1.0)

        means = np.add.reduceat(problem.rows.y, problem.edges[:-1]) / np.diff(problem.edges)
        flat = Sum((Term(Constant(1.0, True, len(model.parameters))),))
        overall = against(flat, (any(fit.varies),), means[:, None], nats)
        columns = model.expression.columns()
        held = {}
        for place, column in enumerate(columns):
            mean = Call("group", constant(float(problem.rows.X[:, place].mean()), free=False))
            without = problem.expression.map(
                column=[*range(place), mean, *range(place + 1, len(columns))].__getitem__
            )
            choices = math.log(scoring.width) + ALL_PARTS + INNER_CONSTANT
            held[column] = overall if len(columns) == 1 else against(without, fit.varies, fit.values, choices)
        return Evidence(model.expression.terms[0], overall, held)

    def drift_length(self, flat: Solved) -> float:
        """The description length of a constant for each specimen, around which its rows drift.

        It is infinite if they do not, or if the user says that they cannot.
        """
        rows = self.cohort.rows
        residual = (flat.noise.working(rows).y - flat.problem.values(flat.fit)) * np.sqrt(flat.noise.weights)
        if (column := only_column(rows.X)) is not None:
            residual = residual[np.lexsort((rows.X[:, column], self.cohort.labels.codes[self.cohort.order]))]
        saving = drift_saving(residual, self.cohort.edges)
        is_series = saving > 0 and self.proposers.parameters.rows != "independent"
        return self._scored(flat).length - saving if is_series else math.inf

    def rivals(self, chosen: _Entry, entries: list[_Entry]) -> tuple[Rival, ...]:
        def rival(solved: Solved) -> Rival:
            values, family = solved.problem.values(solved.fit), solved.model.family
            error = accuracy(
                values, self.cohort.rows, solved.problem.likelihood, chosen.solved.noise.outliers
            ).error
            return Rival(solved.typical.expression, error, family and family.name)

        near = [
            rival(one.solved)
            for one in entries
            if one is not chosen and abs(one.length - chosen.length) <= RIVAL_NATS
        ]
        own = rival(chosen.solved).error
        return tuple(one for one in near if not math.isclose(one.error, own, rel_tol=1e-4))[:MOST_RIVALS]
