"""Fitted equations as code that needs no lawsmith: Python, C, and a spreadsheet formula."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date
from typing import NamedTuple

from lawsmith.expression.symbolic import to_sympy
from lawsmith.expression.tree import Sum
from lawsmith.output.printers import CPrinter, ExcelPrinter, PythonPrinter
from lawsmith.table.columns import Column, level_number
from lawsmith.table.encoding import Encoding

# What the generated code itself uses, and the macros that math.h and common compilers define.
_TAKEN = {
    *CPrinter.reserved_words,
    *keyword.kwlist,
    *("numpy", "math", "predict", "out", "float", "str", "abs", "strcmp", "pow", "sqrt", "fabs", "bool"),
    *("true", "false", "erf", "fmin", "fmax"),
    *("exp", "log", "sin", "cos", "tanh", "cosh", "sinh", "asin", "acos", "atan"),
    *("NAN", "INFINITY", "NULL", "HUGE_VAL", "linux", "unix", "asm", "typeof", "char", "inline"),
    *(
        "math_errhandling",
        "MAXFLOAT",
        "HUGE",
        "DOMAIN",
        "SING",
        "OVERFLOW",
        "UNDERFLOW",
        "TLOSS",
        "PLOSS",
        "i386",
    ),
}
# Excel's calendar begins in 1900, and gives that year a 29 February.
_FIRST_EXCEL_DAY = date(1900, 3, 1)


class _Program(NamedTuple):
    """What every language needs to know: the equations, and a safe identifier for each input."""

    equations: Mapping[str, Sum]
    encoding: Encoding
    #: The encoded columns that are read, by index.
    columns: dict[int, Column]
    #: An identifier for each of the user's columns that is read, by position.
    inputs: dict[int, str]
    #: An identifier for each encoded column; a number shares its input's.
    symbols: list[str]

    def printed(self, printer: PythonPrinter | CPrinter | ExcelPrinter) -> list[str]:
        return [printer.doprint(to_sympy(equation, self.symbols)) for equation in self.equations.values()]

    def indicators(self) -> list[tuple[str, str, str]]:
        """The identifier of each indicator, that of its input, and its level."""
        return [
            (self.symbols[index], self.inputs[column.source], str(column.reference))
            for index, column in self.columns.items()
            if column.kind == "indicator"
        ]

    def is_text(self, source: int) -> bool:
        return bool(self.encoding.levels[source])

    def comments(self, marker: str, describe: Callable[[str], str]) -> list[str]:
        lines = [f"Returns {', '.join(ascii(describe(label)) for label in self.equations)}."]
        meanings = {column.source: column.name for column in self.columns.values()}
        for source, identifier in self.inputs.items():
            meaning = self.encoding.sources[source] if self.is_text(source) else describe(meanings[source])
            if meaning != identifier:
                lines.append(f"{identifier} is {meaning!a}.")
        return [f"{marker} {line}" for line in lines]


def to_python(equations: Mapping[str, Sum], encoding: Encoding, describe: Callable[[str], str] = str) -> str:
    """A function of the columns that are read. `describe` says more about a name, such as its unit."""
    program = _program(equations, encoding)
    body = program.comments("#", describe)
    for source, name in program.inputs.items():
        body.append(f"{name} = numpy.asarray({name}).astype({'str' if program.is_text(source) else 'float'})")
    for symbol, name, level in program.indicators():
        spellings = [level, f"{level}.0"] if re.fullmatch("-?[0-9]+", level) else [level]
        body.append(f"{symbol} = numpy.isin(numpy.char.strip({name}), {spellings!a}).astype(float)")
    body.append(f"return {', '.join(program.printed(PythonPrinter()))}")
    head = (
        "import math\n\n" * ("math.erf" in body[-1])
        + f"import numpy\n\n\ndef predict({', '.join(program.inputs.values())}):\n"
    )
    return head + "".join(f"    {line}\n" for line in body)


def to_c(equations: Mapping[str, Sum], encoding: Encoding, describe: Callable[[str], str] = str) -> str:
    """As `to_python`, for one row. Several equations fill an array."""
    program = _program(equations, encoding)
    arguments = [("const char *" if program.is_text(s) else "double ") + n for s, n in program.inputs.items()]
    body = [
        f"const double {symbol} = strcmp({name}, {_c_string(level)}) == 0;"
        for symbol, name, level in program.indicators()
    ]
    includes = ["#include <math.h>", *["#include <string.h>"] * bool(body)]
    results = program.printed(CPrinter())
    if len(results) == 1:
        head = f"double predict({', '.join(arguments) or 'void'})"
        body.append(f"return {results[0]};")
    else:
        head = f"void predict({', '.join([*arguments, f'double out[{len(results)}]'])})"
        body += [f"out[{i}] = {result};" for i, result in enumerate(results)]
    return "\n".join(
        [*includes, "", *program.comments("//", describe), head, "{", *(f"    {b}" for b in body), "}", ""]
    )


def to_excel(equations: Mapping[str, Sum], encoding: Encoding, cells: Mapping[str, str] | None = None) -> str:
    """One formula a line. `cells` says where each column is; by default, in row 2 from column A on."""
    program = _program(equations, encoding)
    for index, column in program.columns.items():
        source = encoding.sources[column.source]
        if cells is not None and source not in cells:
            raise ValueError(f"cells must say where the column {source!r} is, as in {{{source!r}: 'B2'}}.")
        program.symbols[index] = _excel_value(column, cells[source] if cells else cell_name(column.source, 2))
    return "\n".join(f"={formula}" for formula in program.printed(ExcelPrinter()))


def cell_name(position: int, row: int) -> str:
    """A2 for position 0 in row 2, and AA2 for position 26."""
    before, letter = divmod(position, 26)
    return (cell_name(before - 1, 0)[:-1] if before else "") + f"{chr(ord('A') + letter)}{row}"


def _excel_value(column: Column, cell: str) -> str:
    if column.kind == "date":
        return _excel_days(cell, date.fromisoformat(str(column.reference)))
    if column.kind == "duration":
        return f"({cell}*86400)"
    return f"IF({_excel_holds(cell, str(column.reference))}, 1, 0)" if column.kind == "indicator" else cell


def _excel_days(cell: str, origin: date) -> str:
    if origin >= _FIRST_EXCEL_DAY:
        return f"({cell} - DATE({origin.year}, {origin.month}, {origin.day}))"
    # Excel keeps earlier dates as text. The calendar repeats every 400 years, so both are moved on by 2,000.
    stored = f"DATE(YEAR({cell}) + 2000, MONTH({cell}), DAY({cell})) + MOD({cell}, 1)"
    written = f"DATE(LEFT({cell}, 4) + 2000, MID({cell}, 6, 2), MID({cell}, 9, 2))"
    written += f" + IF(LEN({cell}) > 10, TIMEVALUE(MID({cell}, 12, 8)), 0)"
    start = f"DATE({origin.year + 2000}, {origin.month}, {origin.day})"
    return f"(IF(ISNUMBER({cell}), {stored}, {written}) - {start})"


def _excel_holds(cell: str, level: str) -> str:
    """Whether a cell holds a level, be it still as text or as the value that a spreadsheet makes of that."""
    if level in ("True", "False"):
        return f'OR({cell}={level.upper()}, UPPER(TRIM({cell}))="{level.upper()}")'
    text = '"' + level.replace('"', '""').replace("\n", '"&CHAR(10)&"') + '"'
    same = f"EXACT(TRIM({cell}), TRIM({text}))"
    if " " in level:  # TRIM also shortens the runs of spaces inside
        same = f"AND({same}, ISNUMBER(FIND({text}, {cell})))"
    if (number := level_number(level)) is not None:
        return f"OR({cell}={number:.15g}, {same})"
    if re.search("[0-9]", level) and not level.isalnum():  # perhaps a date, a time or a sum of money
        return f"OR(IFERROR({cell}=VALUE({text}), FALSE), {same})"
    return same


def _program(equations: Mapping[str, Sum], encoding: Encoding) -> _Program:
    used = sorted({index for equation in equations.values() for index in equation.columns()})
    columns = {index: encoding.columns[index] for index in used}
    taken = set(_TAKEN)
    sources = dict.fromkeys(column.source for column in columns.values())
    inputs = {source: _identifier(encoding.sources[source], taken) for source in sources}
    symbols = encoding.names
    for index, column in columns.items():
        is_indicator = column.kind == "indicator"
        symbols[index] = _identifier(column.name, taken) if is_indicator else inputs[column.source]
    return _Program(equations, encoding, columns, inputs, symbols)


def _identifier(name: str, taken: set[str]) -> str:
    """A name that both Python and C accept, and that nothing else has."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    identifier = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_")
    if not identifier[:1].isalpha():
        identifier = f"x{identifier}"
    if re.match("(M|FP|MATH|HUGE)_", identifier):
        identifier = identifier.lower()
    while identifier in taken:
        identifier += "_"
    taken.add(identifier)
    return identifier


def _c_string(text: str) -> str:
    plain = re.compile(rb"[\w .,:;+=-]")
    return '"' + "".join(chr(b) if plain.match(bytes([b])) else f"\\{b:03o}" for b in text.encode()) + '"'
