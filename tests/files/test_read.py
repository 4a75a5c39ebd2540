import csv
import io
from datetime import time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lawsmith.files.read import read_file

CLEAN = "site,p,t\nNorth,101.325,-3.5\nSouth,1250.5,\nNorth,0.5,20\n"
EXPECTED = {"site": ["North", "South", "North"], "p": [101.325, 1250.5, 0.5], "t": [-3.5, np.nan, 20.0]}
ROWS = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read(text, labels=(), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_file(path, **options).values(labels=labels)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CLEAN.replace("1250.5", '"1,250.5"'),
        CLEAN.replace("1250.5", "1\N{NO-BREAK SPACE}250.5").replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(",\n", ",NA\n").replace(",", "   "),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "Pump test, rig 4\n\n" + CLEAN,
        "Pump test,,\nOperator,Ada,\n,,\n" + CLEAN + "\nSource: the lab,,\n",
        "# rig 4, day 2, dry\n" + CLEAN,
        CLEAN.replace("South", "site,p,t\nSouth"),
        ",site,p,t\n0,North,101.325,-3.5\n1,South,1250.5,\n2,North,0.5,20\n",
        CLEAN.replace("-3.5", "-3.5 °C").replace(",20", ",20 °C"),
        *(
            CLEAN.replace(",\n", f",{gap}\n")
            for gap in ("NA", "n/a", "NaN", "-", "?", "null", "#DIV/0!", ".")
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    np.testing.assert_equal(read(text).to_dict("list"), EXPECTED)


@pytest.mark.parametrize("footnote", ["", "Source: the lab,,\n"])
def test_a_last_row_with_only_a_known_label_is_data(read, footnote):
    frame = read(CLEAN + "South,,\n" + footnote)
    assert frame.site.tolist() == ["North", "South", "North", "South"]
    assert frame.iloc[-1, 1:].isna().all()


@pytest.mark.parametrize("units", [",kPa,K", "-,[kPa],(K)"])
def test_a_row_of_units_joins_the_header(read, units):
    frame = read(f"site,p,t\n{units}\n{ROWS}")
    assert list(frame) == ["site", "p [kPa]", "t [K]"]
    assert len(frame) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("1,2\n3,4\n", "Add a header"),
        ("a,a\n1,2\n", "2 columns are called 'a'"),
        (CLEAN.replace("1250.5", "12o0.5"), "column 'p' holds numbers, but row 3 has '12o0.5'"),
        (CLEAN.replace("101.325", "oops"), "row 2 has 'oops'"),
        (CLEAN.replace("0.5,20", "<0.5,20"), "row 4 has '<0.5'"),
        ("m,y\n5 g,1\n6 kg,2\n", "row 2 has '5 g'"),
        (CLEAN + "South,3,5,20\n", "row 5 has '20' in a column without a name"),
        (CLEAN + 'South,"3,5\n', "never closed"),
        (CLEAN + "Total,1352.3,16.5\n", "row 5 is labelled 'Total'"),
        (CLEAN + "north,1,2\n", "both 'North' and, in row 5, 'north'"),
        ("a;b\n1,234;2\n5,678;3\n", "could be 1234 or 1.234"),
        ("a;b\n1.234;2\n5.678;3\n", "--decimal"),
        ("day,y\n01/02/2024,1\n03/04/2024,2\n", "its day or its month first"),
        ("t °C,y\n1,2\n".encode("cp1252"), "--encoding cp1252"),
        (CLEAN.encode("utf-16"), "not utf-8 text"),
    ],
)
def test_an_unclear_file_gets_a_message_that_names_the_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_other_columns_or_an_option_settle_the_decimal_mark(read):
    assert read("a;b\n1.234;2,5\n5.678;3\n")["a"].tolist() == [1234, 5678]
    assert read("a;b\n1,234;2\n5,678;3\n", decimal=",")["a"].tolist() == [1.234, 5.678]
    assert read("a,b\n1.234,2\n5.678,3\n")["a"].tolist() == [1.234, 5.678]


def test_labels_are_not_mistaken_for_gaps_or_numbers(read):
    frame = read("ion,sign,dose,lot,y\nNa,+,None,007,1\nK,-,Low,010,2\n", labels=["lot"])
    assert frame.iloc[0].tolist() == ["Na", "+", "None", "007", 1]
    assert frame["sign"].tolist() == ["+", "-"]


@pytest.mark.parametrize("day", ["2024-01-31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024"])
def test_dates(read, day):
    assert read(f"day,y\n{day},1\n")["day"].tolist() == [pd.Timestamp("2024-01-31")]


def test_an_accent_is_the_same_however_it_is_composed(read):
    frame = read("cafe\u0301,y\nZo\xeb,1\nZoe\u0308,2\n")
    assert frame["caf\xe9"].tolist() == ["Zo\xeb"] * 2


def test_booleans_are_booleans_as_in_parquet(read):
    np.testing.assert_equal(read("dry,y\nTRUE,1\nfalse,2\n,3\n")["dry"].tolist(), [True, False, np.nan])


def test_numbers_as_names_of_columns(read):
    assert list(read("850,852,fat\n1.5,2.5,3\n2.5,3.5,4\n")) == ["850", "852", "fat"]


def test_every_float_is_read_exactly_and_rows_keep_their_numbers(read):
    values = np.random.default_rng(0).lognormal(0, 30, (600, 2))
    frame = read("Title\n\na,b\n" + "".join(f"{a},{b}\n" for a, b in values))
    np.testing.assert_array_equal(frame, values)
    assert frame.index[0] == 4


def test_workbooks_and_parquet(tmp_path):
    frame, book = pd.DataFrame(EXPECTED), tmp_path / "table.xlsx"
    frame.to_parquet(tmp_path / "table.parquet")
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"Notes": ["none"]}).to_excel(writer, sheet_name="About", index=False)
        frame.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name in ("table.parquet", "table.xlsx"):
        np.testing.assert_equal(read_file(tmp_path / name).values().to_dict("list"), EXPECTED)
    with pd.ExcelWriter(book, mode="a") as writer:
        frame[:2].to_excel(writer, sheet_name="More", index=False)
    with pytest.raises(ValueError, match="--sheet: 'Data', 'More'"):
        read_file(book)
    assert len(read_file(book, sheet="More").values()) == 2


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_file_that_is_not_what_its_suffix_says(tmp_path, suffix):
    path = (tmp_path / "table").with_suffix(suffix)
    path.write_text(CLEAN)
    with pytest.raises(ValueError, match="Cannot read"):
        read_file(path)


def test_real_tables_read_as_pandas_reads_them(shared):
    for path in [*shared.glob("experiments/*.csv"), shared / "tables/penguins.csv"]:
        expected = pd.read_csv(path)
        found = read_file(path).values().reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_column_type=False)


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("tags", ["a;b", "a|b|c|d", "a, b", "a\tb", "a;22;b", "a;b,c|d"])
@pytest.mark.parametrize("title", ["", "Pump test\n"])
def test_text_may_hold_any_delimiter(read, quoting, delimiter, tags, title):
    text = io.StringIO()
    rows = [("x", "tags", "y"), *((x, tags, 3 * x) for x in range(20))]
    csv.writer(text, quoting=quoting, delimiter=delimiter).writerows(rows)
    assert read(title + text.getvalue()).iloc[2].to_dict() == {"x": 2, "tags": tags, "y": 6}


@pytest.mark.parametrize("top", ["x;y", "x, mean;y, mean", "Pump, rig, dry\nAda, Bo, Cy\n\nx;y"])
def test_decimal_commas_are_no_delimiters(read, top):
    assert read(f"{top}\n" + "1,5;2,5\n" * 20).iloc[0].tolist() == [1.5, 2.5]


def test_evidence_for_both_decimal_marks_is_not_weighed(read, tmp_path):
    with pytest.raises(ValueError, match=r"could be 3\.345 or 3345"):
        read('x,note\n3.345,"1,5"\n')
    (path := tmp_path / "tabs.tsv").write_text("x\tnote\n3.345\t1,5\n")
    assert read_file(path).values()["x"].tolist() == [3345]
    with pytest.raises(ValueError, match=r"could be 3\.345 or 3345"):
        read_file(path).values(["x"])


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_stored_number_has_no_decimal_mark(tmp_path, decimal):
    rows = [("x", "note", "mixed"), (3.345, "1,5", 1.125), (1.001, "2,5", "2,25"), (None, "0,5", 1e-20)]
    frame = read_file(workbook(tmp_path / "t.xlsx", rows), decimal=decimal).values()
    expected = {"x": [3.345, 1.001, np.nan], "note": [1.5, 2.5, 0.5], "mixed": [1.125, 2.25, 1e-20]}
    np.testing.assert_equal(frame.to_dict("list"), expected)


def test_durations(read, tmp_path):
    cells = [time(1, 30), timedelta(hours=25, seconds=1.5), None, timedelta(minutes=-1)]
    book = read_file(workbook(tmp_path / "t.xlsx", [("wait", "y"), *((cell, 1) for cell in cells)]))
    for frame in (book.values(), read("wait;y\n1:30:00;1\n25:00:01,5;1\n;1\n-0:01:00;1\n")):
        np.testing.assert_equal(frame["wait"].dt.total_seconds().tolist(), [5400, 90001.5, np.nan, -60])
    with pytest.raises(ValueError, match="'1:30' in column 'wait', row 4, is not a duration"):
        read("wait,y\n1:30:00,1\n2:30:00,1\n1:30,1\n")
