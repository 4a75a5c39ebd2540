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
from sklearn.base import is_classifier

from lawsmith._core import __version__
from lawsmith.estimators import summary as account
from lawsmith.expression.mathml import mathml_name, to_mathml
from lawsmith.output import axes, plots
from lawsmith.output.fitted import Shown, columns_read, front_cells, shown_equations

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Four rows of panels are as many as anyone scrolls through.
MAX_EFFECTS = 12
LONG_CELL = 32
_LANGUAGES = {"python": "Python", "c": "C", "excel": "Excel", "latex": "LaTeX"}


def page(model: Any, X: Any, y: Any, summary: Any = None, cells: Mapping[str, str] | None = None) -> str:
    """`summary` stands in for the model's own, and `cells` is as in `export`."""
    title = escape(f"An equation for {model.target_name_}")
    body = "\n".join(_sections(model, X, y, summary or model.summary(), cells))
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


def _sections(model: Any, X: Any, y: Any, summary: Any, cells: Mapping[str, str] | None) -> Iterator[str]:
    shown, read = shown_equations(model), columns_read(model)
    for equation in shown:
        yield _typeset(equation, model.columns_.names)
    yield from _account(summary)
    if not read:
        return
    yield "<h2>How well it fits</h2>"
    if is_classifier(model):
        yield _picture("Calibration", 1, lambda panels: model.plot_fit(X, y, panels[0]))
    else:
        yield _picture(
            "Observed against predicted values, and residuals",
            2,
            lambda panels: (model.plot_fit(X, y, panels[0]), model.plot_residuals(X, y, panels[1])),
        )
    yield "<h2>What each column does</h2>"
    yield _note(
        f"One column varies while the others stay at typical values. The band is the {plots.LEVEL:.0%} "
        "interval that follows from the constants' errors. Where columns move together in the table, "
        "the ends of a curve stand for rows that were never measured."
        + " Each point keeps its own residual." * (not is_classifier(model))
        + f" These are the first {MAX_EFFECTS} of {len(read)} columns." * (len(read) > MAX_EFFECTS)
    )
    read = read[:MAX_EFFECTS]
    yield _picture(
        "The effect of each column", len(read), lambda panels: model.plot_effects(X, y, read, panels)
    )
    yield "<h2>Simpler and longer equations</h2>"
    yield _note("The best equation of each size. The guarantee covers only the one that is marked.")
    yield _picture("Error against size", 1, lambda panels: model.plot_front(panels[0]))
    if len(shown) == 1:
        yield _table(*front_cells(model, gain=1))
    yield "<h2>Use it</h2>"
    for language, name in _LANGUAGES.items():
        code = escape(model.export(language, cells))
        yield f"<details><summary>{name}</summary><pre>{code}</pre></details>"


def _account(summary: Any) -> Iterator[str]:
    for sentence in (summary.error, summary.noise, summary.guarantee, *summary.notes):
        yield f"<p>{escape(sentence)}</p>"
    if summary.rivals:
        yield f"<pre>{escape(account.rivals_note(summary.rivals))}</pre>"
    yield _table(*account.constant_cells(summary.constants, summary.level))
    yield _table(*account.term_cells(summary.terms))


def _typeset(equation: Shown, names: Sequence[str]) -> str:
    """MathML does not break lines, so each term of a long sum is a formula of its own."""
    parts = to_mathml(equation.expression, names, equation.digits)
    parts[0] = f'{mathml_name(equation.label)}<mo form="infix">=</mo>{parts[0]}'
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
