import ctypes
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lawsmith.expression.latex import for_any_engine
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.output.export import cell_name, to_c, to_excel, to_python
from lawsmith.table.intake import take_in

LEVEL = 'a"b\\ */ é??/'
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "lambda": rng.uniform(1, 2, 12),
        "exp": rng.uniform(-1, 1, 12),
        'rate """ (L/s)\n*/': rng.uniform(1.7e9, 1.8e9, 12),
        "double": ["plain", LEVEL, "third"] * 4,
    }
)
ENCODING = take_in(TABLE, np.arange(12.0), None).encoding
ALIASES = ["a", "b", "t", "level", "plain", "third"]
EQUATIONS = [
    parse(text, ALIASES).expression
    for text in (
        "-b^2/(4*pi*a) + 1.2345678901234567e-9*t*level - 1/3",
        "(a - b)^(1/3)/sqrt(2*pi*a) + a^b*sign(b)/sign(t - 1750000000)/2 + plain/(1 + t)^2",
        "sin(0.000123456789012345*t)*exp(-abs(b))/(a*log(a + 2.5)) - (a + b + third)^-0.7",
        "asin(b)*acos(b)*atan(t) + tanh(a)*cosh(b)/sinh(a) - 2*(cos(a) - level)",
        "min(a, 1.5)*max(b, 0.1) + 2*[b > 0.2] + erf(b/a) + hinge(1.4e9 - t)*level",
    )
]


def expected(equation):
    return evaluate(equation, ENCODING.encode(TABLE))


def run_python(source, *columns):
    scope = {}
    exec(source, scope)
    return scope["predict"](*columns)


def compile_c(source, folder):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    flags = ["-std=c99", "-Wall", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run(
        ["cc", *flags, "-xc", "-", "-o", folder / "model.so", "-lm"], input=source.encode(), check=True
    )
    return ctypes.CDLL(folder / "model.so").predict


def c_arguments(row):
    return [value.encode() if isinstance(value, str) else ctypes.c_double(value) for value in row]


@pytest.mark.parametrize("equation", EQUATIONS)
def test_python_agrees_with_the_core(equation):
    values = run_python(to_python({"y": equation}, ENCODING), *(TABLE[name] for name in TABLE))
    np.testing.assert_allclose(values, expected(equation), rtol=1e-9)


def test_c_agrees_with_the_core(tmp_path):
    predict = compile_c(to_c(dict(zip("pqrst", EQUATIONS, strict=True)), ENCODING), tmp_path)
    rows = [(ctypes.c_double * len(EQUATIONS))() for _ in TABLE.index]
    for row, out in zip(TABLE.to_numpy(), rows, strict=True):
        predict(*c_arguments(row), out)
    np.testing.assert_allclose(np.transpose(rows), list(map(expected, EQUATIONS)), rtol=1e-9)


def test_a_fitted_model_exports_its_predictions(awkward, tmp_path):
    model, X, _ = awkward
    read = X.drop(columns="idle")
    predict = compile_c(model.export("c"), tmp_path)
    predict.restype = ctypes.c_double
    for values in (
        run_python(model.export("python"), *(read[name] for name in read)),
        [predict(*c_arguments(row)) for row in read.to_numpy()],
    ):
        np.testing.assert_allclose(values, model.predict(X), rtol=1e-13)
    assert model.export("latex") == f"\\[{for_any_engine(model.latex())}\\]\n"


def calculated(spreadsheet, path, table, equations, encoding):
    """What LibreOffice makes of each equation's formula on each row of a table."""
    formulas = [
        to_excel(dict(enumerate(equations)), encoding, {n: cell_name(j, row) for j, n in enumerate(table)})
        for row in range(2, len(table) + 2)
    ]
    sheet = table.join(pd.DataFrame([lines.splitlines() for lines in formulas]))
    (sheet.to_csv if path.suffix == ".csv" else sheet.to_excel)(path, index=False)
    return (
        pd.read_excel(spreadsheet(path, "xlsx"), engine="openpyxl")
        .iloc[:, table.shape[1] :]
        .to_numpy(float)
        .T
    )


def test_excel_formulas_agree_with_the_core(spreadsheet, tmp_path):
    values = calculated(spreadsheet, tmp_path / "t.xlsx", TABLE, EQUATIONS, ENCODING)
    np.testing.assert_allclose(values, list(map(expected, EQUATIONS)), rtol=1e-9)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_excel_formulas_read_levels_and_dates_as_text_or_as_values(spreadsheet, tmp_path, suffix):
    levels = ["1.0", "007", "2.50", "5%", "a b", "a  b", " A b ", "2024-01-31", "1:30:00", "a*", "1st", "-1"]
    days = ["1850-03-01", "1899-12-31 06:00:00", "1900-02-15", "1900-03-01", "1969-07-20", "2024-02-29"]
    table = pd.DataFrame(
        {
            "level": pd.Categorical(levels * 2),
            "dry": pd.Categorical(["True", "False"] * 12),
            "early": days * 4,
            "late": pd.to_datetime(days[3:] * 8),
        }
    )
    encoding = take_in(table, np.arange(24.0)).encoding
    names = [f"x{j}" for j in range(len(encoding.columns))]
    values = calculated(
        spreadsheet, tmp_path / f"t{suffix}", table, [parse(n, names).expression for n in names], encoding
    )
    np.testing.assert_allclose(values.T, encoding.encode(table))


def test_no_name_of_a_column_hides_what_the_code_calls(tmp_path):
    equations = dict(zip("pqrst", EQUATIONS, strict=True))
    words = set(re.findall(r"[A-Za-z]\w*", to_python(equations, ENCODING) + to_c(equations, ENCODING)))
    for name in sorted(words - set(TABLE)):
        encoding = replace(ENCODING, sources=(name, *ENCODING.sources[1:]))
        values = run_python(to_python(equations, encoding), *(TABLE[name] for name in TABLE))
        np.testing.assert_allclose(values, list(map(expected, EQUATIONS)), rtol=1e-9, err_msg=name)
    table = pd.DataFrame(rng.random((5, len(words) + 1)), columns=[*sorted(words), "math_errhandling"])
    names = [f"x{j}" for j in range(table.shape[1])]
    total = parse(" + ".join(names) + " + abs(x0)^0.7*sqrt(x1)", names).expression
    compile_c(to_c({"y": total}, take_in(table, np.arange(5.0)).encoding), tmp_path)


def test_excel_cells():
    assert [cell_name(position, 2) for position in (0, 25, 26, 701, 702)] == [
        "A2",
        "Z2",
        "AA2",
        "ZZ2",
        "AAA2",
    ]
    assert to_excel({"y": parse("-a^2", ALIASES).expression}, ENCODING, {"lambda": "F7"}) == "=-POWER(F7, 2)"
    with pytest.raises(ValueError, match="where the column 'lambda' is"):
        to_excel({"y": parse("a", ALIASES).expression}, ENCODING, {})
