"""Fuzz the equation parser: `pip install atheris`, then run this file with `-max_total_time=180`.

Any text is either refused with a ValueError, or gives an expression that the core evaluates and that prints
as text which reads back.
"""

import sys

import atheris
import numpy as np

with atheris.instrument_imports(include=["lawsmith.expression"]):
    from lawsmith.expression.algebra import FUNCTIONS
    from lawsmith.expression.latex import to_latex
    from lawsmith.expression.mathml import to_mathml
    from lawsmith.expression.numeric import evaluate, tidy
    from lawsmith.expression.parse import parse
    from lawsmith.expression.symbolic import to_sympy
    from lawsmith.expression.text import to_text

NAMES = ["x", "y", "x-y", "NT-proBNP", "[a=b]", "2"]
X = np.random.default_rng(0).uniform(-1, 2, (4, len(NAMES)))
# Bytes above ASCII stand for whole words, which mutation would take long to spell.
WORDS = [
    *NAMES,
    *(f"{name}(" for name in sorted(FUNCTIONS)),
    "pi",
    "**",
    "1e308",
    "1e-320",
    "0.5",
    "`2`",
    "²",
    "π",
]


def check(data):
    text = "".join(chr(byte) if byte < 128 else WORDS[byte % len(WORDS)] for byte in data)
    try:
        expression = parse(text, NAMES).expression
    except ValueError:
        return
    evaluate(tidy(expression), X)
    for printer in (to_latex, to_mathml, to_sympy):
        printer(expression, NAMES)
    try:
        parse(to_text(expression, NAMES), NAMES, constants=False)
    except ValueError as error:
        if "more than" not in str(error):  # a printed form may be a little deeper than the written one
            raise


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
