"""A table that was read, written again with further columns."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lawsmith.files.cells import shows_decimal_comma
from lawsmith.files.grid import TEXT
from lawsmith.files.read import PARQUET, TableFile
from lawsmith.files.workbook import WORKBOOKS

# What a spreadsheet would run. A signed number, or a sign alone, is harmless.
_FORMULA = r"\s*[=+@-]"
_HARMLESS = r"[-+][0-9.,' ]*(?:[eE][-+]?[0-9]+)?%?"


def with_columns(file: TableFile, columns: Mapping[str, np.ndarray], suffix: str | None) -> bytes:
    """Parquet, or text with the delimiter and the decimal mark of the original."""
    suffix = (suffix or "").lower()
    if suffix in WORKBOOKS:
        raise ValueError(f"Cannot write {suffix} files. Use .csv, which spreadsheets open, .tsv or .parquet.")
    table = file.values() if suffix in PARQUET else file.cells.copy()
    for name, values in columns.items():
        while name in table:
            name += " (new)"
        table[name] = values
    if suffix in PARQUET:
        return table.to_parquet(index=False)
    delimiter, decimal = file.dialect
    commas = delimiter is not None and shows_decimal_comma(file.cells)
    table = pd.DataFrame(
        {name: c if pd.api.types.is_numeric_dtype(c) else _inert(c) for name, c in table.items()}
    )
    delimiter = {".tsv": "\t", ".csv": ";" if delimiter == ";" else ","}.get(suffix, delimiter or ",")
    return table.to_csv(
        sep="," if delimiter == " " else delimiter,
        decimal=decimal or ("," if commas else "."),
        header=_inert(pd.Series(table.columns)).tolist(),
        index=False,
        lineterminator="\n",
    ).encode()


def _as_text(cell: object) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def _inert(cells: pd.Series) -> pd.Series:
    """Text that a spreadsheet shows as text: an apostrophe goes before what it would take for a formula."""
    if cells.dtype == object:
        cells = cells.map(_as_text, na_action="ignore")
    text = cells.astype(TEXT)
    if not text.str.contains(f"^{_FORMULA}|\r").any():
        return text
    text = text.fillna("").str.replace("\r\n?", "\n", regex=True)
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS), "'" + text)
