import numpy as np
import pytest

from lawsmith.expression.digits import needed_digits
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.expression.text import to_text


def test_four_digits_are_usually_enough():
    X = np.linspace(-3, 3, 50)[:, None]
    assert needed_digits(parse("7.123456*x + 0.3333333", ["x"]).expression, X) == (4, 4)


@pytest.mark.parametrize(
    "law",
    [
        "0.00123456789*t - 2098765.4321",
        "3.14159*sin(0.000727220522*t + 0.4321)",
        "exp((1700000123.4 - t)/4321.98)",
    ],
)
def test_the_printed_equation_agrees_in_unix_time(law):
    X = 1.7e9 + np.linspace(0, 86_400, 300)[:, None]
    expression = parse(law, ["t"]).expression
    printed = parse(to_text(expression, ["t"], needed_digits(expression, X)), ["t"]).expression
    values = evaluate(expression, X)
    assert np.abs(evaluate(printed, X) - values).max() <= 1e-3 * values.std()
