"""The commands and their options. Nothing heavy is imported, so that help and usage errors come at once."""

from __future__ import annotations

import argparse
import codecs
from enum import IntEnum
from pathlib import Path
from typing import Any, NoReturn

from lawsmith._core import __version__

EXPORTS = {".py": "python", ".c": "c", ".tex": "latex", ".txt": "excel"}

_OVERVIEW = """\
examples:
  lawsmith demo
  lawsmith fit runs.csv --target period --report period.html --save period.json
  lawsmith fit assay.csv --target rate --formula "Vmax*conc/(Km + conc)" --by enzyme
  lawsmith predict period.json new.csv --interval 0.95
  lawsmith experiment design.xlsx --target strength --group batch

exit codes:
  0 done, 1 a file or value could not be used, 2 wrong usage, 3 nothing was found, 130 interrupted
"""


class Exit(IntEnum):
    OK = 0
    BAD_INPUT = 1
    USAGE = 2
    NOTHING_FOUND = 3
    INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(Exit.USAGE, f"lawsmith: error: {message}. See '{self.prog} --help'.\n")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="lawsmith",
        description="Turn a table of measurements into a short equation that a scientist can trust.",
        epilog=_OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"lawsmith {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, usage, purpose, fill in (
        ("fit", "TABLE --target COLUMN", "find an equation for a column of a table, or fit your own", _fit),
        ("predict", "MODEL TABLE", "apply a saved model to the rows of a table", _predict),
        (
            "compare",
            "TABLE MODEL MODEL...",
            "compare saved models on the table they were fitted to",
            _compare,
        ),
        (
            "experiment",
            "TABLE --target COLUMN",
            "find the active effects in a designed experiment",
            _experiment,
        ),
        ("demo", "", "discover Kepler's third law from a built-in table of the planets", _results),
    ):
        usage = " ".join(f"%(prog)s {usage} [options]".split())
        description = f"{purpose[0].upper()}{purpose[1:]}."
        fill(
            commands.add_parser(
                name, prog=f"lawsmith {name}", usage=usage, help=purpose, description=description
            )
        )
    return top


def _fit(command: argparse.ArgumentParser) -> None:
    columns = _columns(command, "the column to explain (repeatable)")
    columns("--weight", metavar="COLUMN", help="each row's precision, such as 1/variance")
    columns(
        "--unit",
        action="append",
        default=[],
        type=_unit,
        metavar="COLUMN=UNIT",
        help="a column's unit, as in speed=m/s; a header such as 'speed [m/s]' needs none (repeatable)",
    )
    columns("--task", choices=("regression", "classification"), help="default: classify text and 0/1 targets")
    _formula(command.add_argument_group("your own formula").add_argument)
    _model(command)
    search = command.add_argument_group("search").add_argument
    search("--template", metavar="FORM", help="a form with holes to fill, such as 'a*exp(-E/T)*f(p, c)'")
    search("--require", action="append", metavar="COLUMN", help="a column that must be used (repeatable)")
    search(
        "--guess",
        action="append",
        metavar="EQUATION",
        help="a form to start from, such as 'a*x/(b + x)'; unknown names are fitted (repeatable)",
    )
    search("--effort", type=float, default=1.0, metavar="N", help="search N times as long (default: 1)")
    search("--max-time", type=float, metavar="SECONDS", help="stop searching then, and take the best so far")
    search("--max-inputs", type=int, metavar="N", help="allow at most N columns in a term")
    search("--functions", nargs="*", metavar="NAME", help="the only functions to use, such as log exp sqrt")
    search("--operators", nargs="*", metavar="NAME", help="the only operators to use, of mul div add sub")
    search(
        "--intercept", choices=("auto", "yes", "no"), default="auto", help="default: if the data ask for one"
    )
    search(
        "--rows",
        choices=("auto", "independent", "series"),
        default="auto",
        help="whether neighbouring rows share their errors; default: as the residuals show",
    )
    search("--fdr", type=_share, default=0.1, metavar="RATE", help="false-discovery rate (default: 0.1)")
    _repeatability(search)
    _results(command)
    _reading(command)


def _formula(add: Any) -> None:
    add("--formula", metavar="FORMULA", help="such as 'Vmax*conc/(Km + conc)', or a name such as Hill")
    for option, read, example, purpose in (
        ("--start", _value, "NAME=VALUE", "where a constant starts; none is needed"),
        ("--bounds", _range, "NAME=LOW:HIGH", "what a constant keeps to; an end may be left out"),
        ("--fix", _value, "NAME=VALUE", "a constant that is not fitted"),
    ):
        add(option, action="append", default=[], type=read, metavar=example, help=f"{purpose} (repeatable)")
    add("--errors", choices=("robust", "classical"), help="the kind of standard errors (default: robust)")
    add("--no-search", action="store_true", help="do not look for a better equation beside the formula")
    for option, example, purpose in (
        ("--derive", "[NAME=]FORMULA", "a quantity to report with its interval, such as 'log(2)/k'"),
        ("--define", "DEFINITION", "a function of your own, such as 'sat(u, K) = u/(K + u)'"),
    ):
        add(option, action="append", default=[], metavar=example, help=f"{purpose} (repeatable)")


def _model(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("specimens and constraints").add_argument
    add("--by", metavar="COLUMN", help="labels of specimens that share a form, with constants of their own")
    add("--vary", action="append", metavar="NAME", help="a constant that differs, or all; default: test each")
    add(
        "--constraint",
        action="append",
        metavar="TEXT",
        help="such as positive, 'between 0 and 1', 'increasing in dose' or 'through x=0, y=0' (repeatable)",
    )
    add(
        "--range", action="append", default=[], type=_range, metavar="COLUMN=LOW:HIGH", help="where they hold"
    )
    add = command.add_argument_group("likelihood").add_argument
    add(
        "--noise",
        choices=("auto", "normal", "additive", "proportional", "counts", "shares", "heavy"),
        default="auto",
        help="default: normal, unless the target is plainly a count or a share",
    )
    add("--sigma", metavar="COLUMN", help="each row's known standard deviation")
    add("--exposure", metavar="COLUMN", help="the time, area or population in which each count was made")
    add("--trials", metavar="COLUMN", help="the trials of which the target counts the successes")
    add("--quantile", type=_share, metavar="LEVEL", help="describe this quantile of the target")
    add("--loss", metavar="FORMULA", help="what to minimise, such as 'abs(observed - predicted)'")


def _compare(command: argparse.ArgumentParser) -> None:
    _table(command)
    command.add_argument("models", type=Path, nargs="+", metavar="MODEL", help="files written by --save")
    command.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    _reading(command)


def _experiment(command: argparse.ArgumentParser) -> None:
    _columns(command, "the response")
    search = command.add_argument_group("search").add_argument
    search("--heredity", choices=("none", "weak", "strong"), default="weak", help="default: weak")
    _repeatability(search)
    results = command.add_argument_group("results").add_argument
    results("--json", action="store_true", help="print one JSON object instead of text")
    results("--save", type=Path, metavar="MODEL.json", help="save the model for 'lawsmith predict'")
    _reading(command)


def _predict(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", type=Path, metavar="MODEL", help="a file written by --save")
    _table(command)
    results = command.add_argument_group("results").add_argument
    results("-o", "--output", type=Path, metavar="FILE", help="a CSV, TSV or Parquet file; default: print")
    results("--interval", type=_share, metavar="LEVEL", help="add the bounds of a prediction interval")
    results("--json", action="store_true", help="print the predictions as one JSON object")
    solving = command.add_argument_group("calibration").add_argument
    solving("--solve", metavar="COLUMN", help="find this column from the table's readings of the target")
    solving(
        "--replicates", type=int, default=1, metavar="N", help="each reading is the mean of N (default: 1)"
    )
    solving("--within", type=_ends, metavar="LOW:HIGH", help="the only values that may be solutions")
    _reading(command)


def _table(command: argparse.ArgumentParser) -> None:
    command.add_argument("table", type=Path, metavar="TABLE", help="a CSV, TSV, Excel or Parquet file")


def _columns(command: argparse.ArgumentParser, target: str) -> Any:
    _table(command)
    add = command.add_argument_group("columns").add_argument
    add("-t", "--target", required=True, action="append", metavar="COLUMN", help=target)
    for option, purpose in (
        ("--use", "the only columns to explain it with; default: all the others"),
        ("--ignore", "columns to leave out"),
        ("--categorical", "columns whose numbers are labels"),
    ):
        add(option, action="extend", nargs="+", default=[], metavar="COLUMN", help=purpose)
    add(
        "--group",
        action="append",
        default=[],
        metavar="COLUMN",
        help="labels for rows that share their errors, such as a batch or a whole plot",
    )
    return add


def _repeatability(add: Any) -> None:
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same result (default: 0)")
    add("--jobs", type=int, default=-1, metavar="N", help="threads; default: every core")


def _results(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print one JSON object instead of text")
    add("--save", type=Path, metavar="MODEL.json", help="save the model for 'lawsmith predict'")
    add("--report", type=Path, metavar="PAGE.html", help="write a page with plots, which needs no network")
    add(
        "--export",
        action="append",
        default=[],
        type=_export,
        metavar="FILE",
        help="write Python (.py), C (.c), LaTeX (.tex) or an Excel formula (.txt) (repeatable)",
    )


def _reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the table").add_argument
    add("--sheet", metavar="NAME", help="the sheet, if a workbook has several tables")
    add("--delimiter", type=_delimiter, metavar="MARK", help="between cells, or 'tab'; default: detect it")
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', if the table leaves it open")
    add("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="of a text file (default: utf-8)")


def _unit(text: str) -> tuple[str, str]:
    column, _, unit = text.rpartition("=")
    if not column:
        raise argparse.ArgumentTypeError(f"write COLUMN=UNIT, as in speed=m/s, not {text!r}")
    return column.strip(), unit.strip()


def _value(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        if name.strip():
            return name.strip(), float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write NAME=VALUE, as in k=0.5, not {text!r}")


def _ends(text: str) -> tuple[float, float]:
    try:
        low, high = text.split(":")
        return float(low.strip() or "-inf"), float(high.strip() or "inf")
    except ValueError:
        raise argparse.ArgumentTypeError(f"write the ends as LOW:HIGH, as in 0:10, not {text!r}") from None


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, ends = text.rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(f"write NAME=LOW:HIGH, as in k=0:10, not {text!r}")
    return name.strip(), _ends(ends)


def _share(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write a number between 0 and 1, not {text!r}")


def _export(text: str) -> Path:
    if Path(text).suffix not in EXPORTS:
        raise argparse.ArgumentTypeError(f"{text!r} must end in one of {', '.join(EXPORTS)}")
    return Path(text)


def _delimiter(text: str) -> str:
    mark = {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise argparse.ArgumentTypeError(
            f"write one character such as ';', or 'tab' or 'space', not {text!r}"
        )
    return mark


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is not an encoding; try cp1252 or utf-16") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
