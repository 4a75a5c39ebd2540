"""Screen an equation that came from elsewhere, on rows that its author never used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lawsmith._checks import check_between, check_option
from lawsmith._runtime import RandomState, seed_from
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.parse import parse
from lawsmith.expression.terms import constant, values, varying
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import ONE, Call, Constant, Factor, Sum, Term
from lawsmith.selection.correction import adjust
from lawsmith.selection.evidence import Evidence, TermTests
from lawsmith.split.dependence import with_dependence
from lawsmith.split.rows import Rows
from lawsmith.table.gaps import complete_rows
from lawsmith.table.groups import group_labels
from lawsmith.table.intake import take_in

# A longer table is tested on a sample this long, on which a ten-thousandth of the variance shows.
MAX_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class EquationScreen:
    """The verdict on each term. The tuples of integers are positions in `terms`."""

    terms: tuple[str, ...]
    #: Of each term given the others, or alone if `certify_test` was "marginal". NaN if it is untestable.
    p_values: np.ndarray
    #: The least `q` at which each term and its columns would pass.
    q_values: np.ndarray
    #: Terms that are associated with the target on their own, which a needless one can be too.
    marginal: tuple[int, ...]
    kept: tuple[int, ...]
    #: Terms that are `marginal` but not `kept`.
    removed: tuple[int, ...]
    #: Terms that are constant, or undefined on some row.
    untestable: tuple[int, ...]
    #: A term's position and the name of a column in it, for each input test.
    input_pairs: tuple[tuple[int, str], ...]
    input_p_values: np.ndarray
    input_rejected: np.ndarray
    q: float
    correction: str
    input_test: bool
    n_rows: int

    @property
    def kept_terms(self) -> tuple[str, ...]:
        return tuple(self.terms[index] for index in self.kept)

    def summary(self) -> str:
        """A line for each term, with the columns that it does not need."""
        lines = [f"{len(self.kept)} of {len(self.terms)} terms pass on {self.n_rows:,} rows at q={self.q}"]
        pairs = list(zip(self.input_pairs, self.input_rejected, strict=True))
        for index, term in enumerate(self.terms):
            verdict = "kept" if index in self.kept else "untestable" if index in self.untestable else "failed"
            idle = ", ".join(name for (owner, name), needed in pairs if owner == index and not needed)
            note = f"  (no evidence for {idle})" if idle else ""
            lines.append(f"  {verdict:10}  q = {self.q_values[index]:<8.2g}  {term}{note}")
        return "\n".join(lines)


def screen_equation(
    equation: Any,
    X: Any,
    y: Any,
    *,
    q: float = 0.1,
    correction: str = "by",
    input_test: bool = True,
    certify_test: str = "conditional",
    feature_names: Sequence[str] | None = None,
    groups: Any = None,
    random_state: RandomState = 0,
) -> EquationScreen:
    """Test the terms of a string or a sympy expression, or each item of a list as one term.

    Constants inside the terms are taken as written. The tests are the estimators' own, but two-sided.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(1, 5, (200, 3))
    >>> screen_equation("x0*x1 + 0.1*x0*x2", X, X[:, 0] * X[:, 1] + rng.normal(size=200)).kept_terms
    ('x0*x1',)
    """
    check_between("q", q, 1)
    check_option("certify_test", certify_test, ("conditional", "marginal"))
    table = take_in(X if feature_names is None else pd.DataFrame(np.asarray(X), columns=feature_names), y)
    names = table.encoding.names
    terms = _terms(equation, names)
    rows = Rows(table.X, table.y, None, None if groups is None else group_labels(groups, table, len(y)))
    rows = rows.take(complete_rows(table, Sum(tuple(terms)).columns()))
    if len(rows.y) < 3:
        raise ValueError(f"{len(rows.y)} rows have the columns that the equation reads; a test needs more.")
    if len(rows.y) > MAX_ROWS:
        rng = np.random.default_rng(seed_from(random_state))
        rows = rows.take(np.sort(rng.choice(len(rows.y), MAX_ROWS, replace=False)))
    count = len(rows.y)
    rows = with_dependence(rows._replace(X=np.nan_to_num(rows.X) if table.gappy else rows.X), merge_above=0)

    matrix = values([Sum((term,)) for term in terms], rows.X)
    testable = np.flatnonzero(matrix.min(axis=0) < matrix.max(axis=0)).tolist()
    tested = [terms[index] for index in testable]
    evidence = _two_sided(
        TermTests(conditional=certify_test == "conditional", input_test=input_test), tested, rows
    )
    alone = _two_sided(TermTests(conditional=False, input_test=False), tested, rows)
    p_values, q_values, q_alone = np.full((3, len(terms)), np.nan)
    p_values[testable] = [one.p_value for one in evidence]
    q_values[testable] = adjust([one.weakest for one in evidence], correction)
    q_alone[testable] = adjust([one.p_value for one in alone], correction)
    kept, marginal = (tuple(np.flatnonzero(each <= q).tolist()) for each in (q_values, q_alone))
    pairs = {
        (i, names[j]): p for i, one in zip(testable, evidence, strict=True) for j, p in one.columns.items()
    }
    input_p_values = np.array(list(pairs.values()))
    return EquationScreen(
        tuple(to_text(_opened(term), names, LEAST_DIGITS) for term in terms),
        p_values,
        q_values,
        marginal,
        kept,
        tuple(index for index in marginal if index not in kept),
        tuple(index for index in range(len(terms)) if index not in testable),
        tuple(pairs),
        input_p_values,
        (adjust(input_p_values, correction) <= q) | np.isin([index for index, _ in pairs], kept),
        q,
        correction,
        input_test,
        count,
    )


def _terms(equation: Any, names: Sequence[str]) -> list[Term]:
    if isinstance(equation, list | tuple):
        items = [parse(item, names, constants=False).expression for item in equation]
        terms = [
            one.terms[0] if len(one.terms) == 1 else Term(ONE, (Factor(Call("group", one)),)) for one in items
        ]
    else:
        terms = varying(parse(equation, names, constants=False).expression)
    if not terms:
        raise ValueError(f"The equation {equation!r} has no term that reads a column.")
    return terms


def _opened(term: Term) -> Sum:
    """A list's item without the brackets that made it one term."""
    match term:
        case Term(coefficient, (Factor(Call("group", inner), exponent),)) if coefficient == exponent == ONE:
            return inner
    return Sum((term,))


def _two_sided(tests: TermTests, terms: list[Term], rows: Rows) -> list[Evidence]:
    if not terms:
        return []
    negated = [term._replace(coefficient=Constant(-term.coefficient.value)) for term in terms]
    rising, falling = (tests.of_terms(Sum((*side, *constant(0.0).terms)), rows) for side in (terms, negated))
    return [
        Evidence(
            one.term,
            min(1.0, 2 * min(one.p_value, other.p_value)),
            {column: min(1.0, 2 * min(p, other.columns[column])) for column, p in one.columns.items()},
        )
        for one, other in zip(rising, falling, strict=True)
    ]
