import pytest

from lawsmith.expression.parse import parse
from lawsmith.expression.text import to_text

NAMES = ["x", "y", "n", "lambda", "E", "NT-proBNP", "flow rate (L/s)", "temp_%", "[site=North]", "a`b"]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("1*x**1*y**-1", "x/y"),
        ("x*y^-1*n^-2", "x/(y*n^2)"),
        ("x^-1", "1/x"),
        ("2*pi*x^(1/2)*y^(-1/2)", "2*pi*sqrt(x/y)"),
        ("(1/4)*pi^-1*x*y^-2", "x/(4*pi*y^2)"),
        ("exp(-x^2/2)/sqrt(2*pi)", "exp(-x^2/2)/sqrt(2*pi)"),
        ("exp(-y)*x^(1/2)/sin(n)/y", "sqrt(x)*exp(-y)/(y*sin(n))"),
        ("sqrt(2)*sqrt(x)", "sqrt(2*x)"),
        ("x*(-y^2/n^2 + 1)^(-1/2)", "x/sqrt(1 - y^2/n^2)"),
        ("x^(3/2)*y^(4/5)", "x^(3/2)*y^0.8"),
        ("3 + ((x)) - (y)", "x - y + 3"),
        ("-x - 2", "-x - 2"),
        ("-(x + y)", "-(x + y)"),
        ("(x + y)/(x*y + 1)", "(x + y)/(1 + x*y)"),
        ("exp(n*log(x))", "x^n"),
        ("exp(-2*n*log(x/y))", "(x/y)^(-2*n)"),
        ("(x^n)^2", "(x^n)^2"),
        ("(x^2)^0.3", "(x^2)^0.3"),
        ("0.00000012*x + 5000000.0", "1.2e-7*x + 5e6"),
        ("x - 27315/100", "x - 273.15"),
        ("lambda*E/NT-proBNP", "lambda*E/`NT-proBNP`"),
        ("flow rate (L/s)^2 - temp_%", "`flow rate (L/s)`^2 - `temp_%`"),
        ("2*[site=North]*`a``b`", "2*[site=North]*`a``b`"),
    ],
)
def test_prints_as_a_textbook_would(written, printed):
    assert to_text(parse(written, NAMES).expression, NAMES) == printed


def test_digits_round_fitted_constants_only():
    expression = parse("1.23456*x^0.87654/y^(1/3) + 1.00001*n + 1700000123.5", NAMES).expression
    assert to_text(expression, NAMES, 3) == "1.23*x^0.877/y^(1/3) + n + 1.7e9"
    assert to_text(expression, NAMES, [2, 1, 6, 10]) == "1.2*x^0.9/y^(1/3) + 1.00001*n + 1700000124"


def test_a_column_called_pi_is_not_the_number():
    assert to_text(parse("π*pi", ["pi"]).expression, ["pi"]) == "π*pi"
