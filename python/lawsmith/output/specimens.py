"""The constants of each specimen: as tables, and as one expression for export."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lawsmith.equation import Equation
from lawsmith.expression.numeric import jacobian
from lawsmith.expression.terms import alone, constants_as_columns, free_names
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.fit.specimens import Specimens
from lawsmith.output.constants import read_derived
from lawsmith.table.columns import Column
from lawsmith.table.encoding import Encoding

# Exported code names every specimen, and a spreadsheet's formula ends at 8,192 characters.
MOST_EXPORTED = 100


def _specimens(equation: Equation) -> Specimens:
    if equation.fitted.specimens is None:
        raise AttributeError("The model has no specimens. Name their column with by= before fitting.")
    return equation.fitted.specimens


def specimen_table(equation: Equation, derived: Mapping[str, str] | None = None) -> pd.DataFrame:
    """The constants, then the `derived` quantities that vary, then the standard errors of all that vary."""
    specimens, model = _specimens(equation), equation.fitted.model
    places = {name: place for place, name in enumerate(free_names(model))}
    names = [name for name in model.parameters if name in places]
    columns = {name: specimens.values[:, places[name]] for name in names}
    variances = {
        name: specimens.covariances[:, j, j] for name in names if specimens.varies[j := places[name]]
    }
    for name, formula in (derived or {}).items():
        quantity = read_derived(equation, formula)
        if any(specimens.varies[j] for j in quantity.columns()):
            # Each column gets a parameter of zero added, whose slope is the column's.
            moved = {
                j: Call("group", Sum((*alone(j).terms, Term(Constant(0.0, True, j)))))
                for j in quantity.columns()
            }
            quantity = quantity.map(column=moved.__getitem__)
            read = [one.parameter or 0 for _, one in quantity.parameters()]
            columns[name], slopes = jacobian(quantity, specimens.values)
            variances[name] = np.einsum(
                "si,sij,sj->s", slopes, specimens.covariances[:, read][:, :, read], slopes
            )
    columns |= {f"{name} std. error": np.sqrt(np.maximum(one, 0.0)) for name, one in variances.items()}
    return pd.DataFrame(columns, pd.Index(specimens.labels, name=specimens.column))


def vary_table(equation: Equation) -> pd.DataFrame:
    specimens, model = _specimens(equation), equation.fitted.model
    columns = {"varies": specimens.varies, "p_value": specimens.p_values}
    table = pd.DataFrame(columns, pd.Index(free_names(model), name="constant"))
    return table.loc[[name for name in model.parameters if name in table.index]]


def with_indicators(equations: Sequence[Equation]) -> tuple[list[Sum], Encoding]:
    """Each equation with a constant that varies as its typical value plus a term for each specimen."""
    encoding, every = equations[0].columns, [one.fitted.specimens for one in equations]
    if every[0] is None:
        return [one.expression for one in equations], encoding
    name, labels = (
        every[0].column,
        tuple(dict.fromkeys(label for one in every if one for label in one.labels)),
    )
    if len(labels) > MOST_EXPORTED:
        raise ValueError(
            f"Code for {len(labels):,} specimens is too long. Export one with by=, or use specimens_."
        )
    source, width = encoding.sources.index(name), len(encoding.columns)
    marks = {label: width + place for place, label in enumerate(labels)}
    indicators = tuple(Column(f"[{name}={label}]", source, "indicator", label) for label in labels)
    levels = tuple(labels if j == source else own for j, own in enumerate(encoding.levels))

    def expanded(equation: Equation) -> Sum:
        specimens, expression = _specimens(equation), equation.expression
        indices = [equation.fitted.model.parameters.index(one) for one in free_names(equation.fitted.model)]
        sums = {}
        for place, (index, typical) in enumerate(zip(indices, expression.free_constants(), strict=True)):
            gaps = zip(specimens.labels, (specimens.values[:, place] - typical).tolist(), strict=True)
            terms = (Term(Constant(gap, True), (Factor(marks[label]),)) for label, gap in gaps if gap)
            sums[width + index] = Call("group", Sum((Term(Constant(typical, True)), *terms)))
        return constants_as_columns(expression, width).map(column=lambda j: sums.get(j, j))

    return list(map(expanded, equations)), replace(
        encoding, columns=encoding.columns + indicators, levels=levels
    )
