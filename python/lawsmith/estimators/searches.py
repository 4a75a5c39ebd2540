"""Run the searches on the search rows, and rank what they propose."""

from __future__ import annotations

from typing import Any, NamedTuple

from lawsmith._runtime import seed_from, thread_count
from lawsmith.estimators.parameters import Parameters
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Sum
from lawsmith.progress import Progress
from lawsmith.search.equations import search_equations
from lawsmith.search.limits import Limits, make_limits
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.terms import with_intercept
from lawsmith.table.intake import Intake
from lawsmith.table.units import Units, read_units


class Proposals(NamedTuple):
    """What the searches found, over the user's own columns."""

    #: The favourite first.
    equations: list[Sum]
    #: The feature beam's survivors.
    pieces: list[Sum]
    features: Any
    #: Whether a short law explains the table, as against a sum of terms that approximates it.
    lawlike: bool
    timed_out: bool


class Searches(NamedTuple):
    """The searches as the user set them up for one table."""

    parameters: Parameters
    names: list[str]
    target_name: str
    units: Units | None
    limits: Limits
    guesses: list[Sum]
    seed: int
    threads: int

    @classmethod
    def prepare(cls, parameters: Parameters, table: Intake) -> Searches:
        """Read the units, the limits and the guesses."""
        p, names = parameters, table.encoding.names
        units = read_units(p.units, p.target_unit, table.encoding.sources, names)
        limits = make_limits(
            unary_ops=p.unary_ops,
            binary_ops=p.binary_ops,
            fitted_ops=p.fitted_ops,
            max_depth=p.max_depth,
            max_inputs=p.max_inputs,
            units=units,
        )
        written = [p.guesses] if isinstance(p.guesses, str) else p.guesses or ()
        guesses = [parse(guess, names) for guess in written]
        seed, threads = seed_from(p.random_state), thread_count(p.n_jobs)
        return cls(p, names, table.target_name, units, limits, guesses, seed, threads)

    def allows(self, equation: Sum) -> bool:
        """Whether an equation over the user's columns keeps to the limits and can be sound in its units."""
        if self.units is None:
            return self.limits.allows(equation)
        equation = self.units.converted(equation)
        return self.limits.allows(equation) and self.limits.unit_breaches(equation) is not None

    def run(self, rows: Rows, loss: Loss) -> Proposals:
        """Search `rows`, which have no gaps."""
        p, units = self.parameters, self.units
        X, y, guesses = rows.X, rows.y, self.guesses
        if units is not None:
            X, y, guesses = units.convert(X), units.convert_target(y), list(map(units.converted, guesses))
        with Progress(self.names, self.target_name) as progress:
            found = search_equations(
                X,
                y,
                rows.weights,
                limits=self.limits,
                guesses=guesses,
                intercept=None if p.fit_intercept == "auto" else bool(p.fit_intercept),
                effort=p.effort,
                max_time=p.max_time,
                seed=self.seed,
                threads=self.threads,
                progress=lambda best: progress(self._restored(best)),
            )
        ranked = sorted([*found.ranked, *found.front], key=lambda one: one.length)
        equations = [self._restored(one.expression) for one in ranked]
        if p.fit_intercept is True:
            equations = list(map(with_intercept, equations))
        return Proposals(equations, [], None, found.lawlike, found.timed_out)

    def _restored(self, equation: Sum) -> Sum:
        return equation if self.units is None else self.units.restore(equation)
