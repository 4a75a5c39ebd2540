"""One self-contained HTML page about a fitted model. It holds no script and loads nothing."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawsmith._core import __version__
from lawsmith.equation import Equation
from lawsmith.expression.mathml import mathml_name, to_mathml
from lawsmith.output import axes, plots
from lawsmith.output import summary as account
from lawsmith.output.curve import curve_column
from lawsmith.output.fitted import columns_read, front_cells
from lawsmith.output.mixin import Output
from lawsmith.output.specimens import MOST_EXPORTED
from lawsmith.table.frames import Frame

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Four rows of panels are as many as anyone scrolls through.
MAX_EFFECTS = 12
LONG_CELL = 32
_LANGUAGES = {"python": "Python", "c": "C", "excel": "Excel", "latex": "LaTeX"}


def page(
    model: Output,
    X: Any,
    y: Any,
    summary: account.Account | account.Summaries,
    cells: Mapping[str, str] | None = None,
) -> str:
    """`cells` is as in `export`."""
    title = escape(f"An equation for {model.target_name_}")
    if isinstance(summary, account.Summaries):
        targets = Frame(y)
        parts = [
            (f"<h1>{escape(name)}</h1>", *_sections(model.for_target(name), X, targets.column(j), own, cells))  # type: ignore[attr-defined]
            for j, (name, own) in enumerate(summary.items())
        ]
        body = "\n".join(line for part in parts for line in part)
    else:
        body = "\n".join(_sections(model, X, y, summary, cells))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{Path(__file__).with_suffix(".css").read_text("utf-8")}</style>
</head>
<body>
<main>
<h1>{title}</h1>
{body}
<p class="quiet">Written by lawsmith {__version__}.</p>
</main>
</body>
</html>
"""


def _sections(
    model: Output, X: Any, y: Any, summary: account.Account, cells: Mapping[str, str] | None
) -> Iterator[str]:
    shown, read = model._equations, columns_read(model)
    is_classifier, is_curve = not shown[0].likelihood.is_regression, curve_column(model) is not None
    yield from (f"<p><strong>{escape(sentence)}</strong></p>" for sentence in summary.cautions)
    yield from map(_typeset, shown)
    if summary.family:
        yield f"<p>{escape(account.family_note(summary.family))}</p>"
    if is_curve:
        yield _picture("The measurements and the curve", 1, lambda panels: model.plot_curve(X, y, panels[0]))
    yield from _account(summary)
    if not read:
        return
    yield "<h2>How well it fits</h2>"
    if is_classifier:
        yield _picture("Calibration", 1, lambda panels: model.plot_fit(X, y, panels[0]))
    else:
        yield _picture(
            "Observed against predicted values, and residuals",
            2,
            lambda panels: (model.plot_fit(X, y, panels[0]), model.plot_residuals(X, y, panels[1])),
        )
    if not is_curve:
        yield from _effects(model, X, y, read)
    specimens = shown[0].fitted.specimens
    if specimens is None and shown[0].testing.route != "given":
        yield "<h2>Simpler and longer equations</h2>"
        yield _note("The best equation of each size. The guarantee covers only the one that is marked.")
        yield _picture("Error against size", 1, lambda panels: model.plot_front(panels[0]))
        if len(shown) == 1:
            yield _table(*front_cells(shown[0], gain=1))
    if specimens is not None and len(specimens.labels) > MOST_EXPORTED:
        return
    yield "<h2>Use it</h2>"
    for language, name in _LANGUAGES.items():
        code = escape(model.export(language, cells))
        yield f"<details><summary>{name}</summary><pre>{code}</pre></details>"


def _effects(model: Output, X: Any, y: Any, read: list[str]) -> Iterator[str]:
    yield "<h2>What each column does</h2>"
    yield _note(
        f"One column varies while the others stay at typical values. The band is the {plots.LEVEL:.0%} "
        "interval that follows from the constants' errors. Where columns move together in the table, "
        "the ends of a curve stand for rows that were never measured."
        + " Each point keeps its own residual." * model._equations[0].likelihood.is_regression
        + f" These are the first {MAX_EFFECTS} of {len(read)} columns." * (len(read) > MAX_EFFECTS)
    )
    read = read[:MAX_EFFECTS]
    yield _picture(
        "The effect of each column", len(read), lambda panels: model.plot_effects(X, y, read, panels)
    )


def _account(summary: account.Account) -> Iterator[str]:
    for sentence in (summary.error, summary.noise, summary.guarantee, *summary.notes):
        yield f"<p>{escape(sentence)}</p>"
    if summary.rivals:
        yield f"<pre>{escape(account.rivals_note(summary.rivals, summary.rival_notes))}</pre>"
    yield from (_table(*cells) for cells in summary.tables())


def _typeset(equation: Equation) -> str:
    """MathML does not break lines, so each term of a long sum is a formula of its own."""
    parts = to_mathml(equation.expression, equation.columns.names, equation.digits_of(equation.in_use))
    label, per = mathml_name(equation.label), equation.likelihood.per
    label = f"<mfrac>{label}{mathml_name(per)}</mfrac>" if per else label
    parts[0] = f'{label}<mo form="infix">=</mo>{parts[0]}'
    return f'<div class="equation">{"".join(f"<math>{part}</math>" for part in parts)}</div>'


def _note(text: str) -> str:
    return f'<p class="quiet">{escape(text)}</p>'


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(_cell(tag, cell) for cell in cells)}</tr>"

    lines = "\n".join([line("th", header), *(line("td", row) for row in rows)])
    return f'<div class="table"><table>{lines}</table></div>' if rows else ""


def _cell(tag: str, text: str) -> str:
    """Numbers stay on one line, and formulas may break anywhere."""
    return f"<{tag}{' class=long' * (len(text) > LONG_CELL)}>{escape(text)}</{tag}>"


def _picture(description: str, count: int, draw: Callable[[list[Axes]], object]) -> str:
    figure, image = Figure(), io.BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lawsmith"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # the browser draws the text, with its own fonts
        draw(axes.panels(figure, count))
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{encoded}">'
