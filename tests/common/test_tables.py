from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from qwarden.common.tables import column_key, parse_dates, parse_numbers, read_table
from qwarden.errors import InputError


def has_name(row):
    return "name" in map(column_key, row)


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return read_table(path, is_header=has_name)


def test_column_key_folds_case_accents_and_punctuation():
    assert column_key(" Next_État (s) ") == "nextetats"


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_finds_the_header_under_a_title_and_keeps_row_numbers(tmp_path, separator, newline, encoding):
    text = "Breaks of 2020\n\nNAME,size\n Zoë ,1\n,\n\nNA,\n".replace(",", separator).replace("\n", newline)
    table = read(tmp_path, text, encoding)
    assert table.to_dict("index") == {4: {"NAME": "Zoë", "size": "1"}, 7: {"NAME": "NA", "size": ""}}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Rivière-des-Prairies", "cp1252"),
        ("Peñalolén", "cp1252"),
        ("Weißensee", "cp1252"),
        ("Zoë", "cp1252"),
        ("Центральный район", "cp1251"),
        ("中央区のみなと", "cp932"),
    ],
)
def test_names_survive_a_windows_code_page(tmp_path, name, encoding):
    assert read(tmp_path, "name,size\n" + f"{name},1\nOak Hill,2\n" * 20, encoding)["name"][2] == name


def test_reads_a_workbook_with_a_title_and_a_spare_sheet(tmp_path):
    pytest.importorskip("python_calamine")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="about")
        rows = pd.DataFrame({"name": [7, 8], "when": datetime(2020, 2, 1), "size": [1.234, None]})
        rows.to_excel(book, sheet_name="data", startrow=2, index=False)
    table = read_table(tmp_path / "book.xlsx", is_header=has_name)
    assert table["name"].to_dict() == {4: "7", 5: "8"}
    assert parse_numbers(table["size"])[4] == 1.234
    assert parse_dates(table["when"])[5] == datetime(2020, 2, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("a;b\n1;2\n", "a, b"), ("name,size\nx,1,5\n", "Row 2"), ('name,size\n"x,1\n', "broken row")],
)
def test_a_bad_table_names_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0,333", "1"], [0.333, 1]),
        (["0.333", "1.234", "1e-3"], [0.333, 1.234, 0.001]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["$1,234.50", "1,234", "(2.00)"], [1234.5, 1234, -2]),
        (["1 234,5", "−2", "50%"], [1234.5, -2, 0.5]),
        (["", "n/a", "inf", "1,2,3"], [np.nan] * 4),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(parse_numbers(pd.Series(cells)), numbers)


def test_an_open_number_follows_its_file_or_is_refused(tmp_path):
    assert parse_numbers(read(tmp_path, "name;cost\n0,5;1.234\n")["cost"]).item() == 1234
    with pytest.raises(InputError, match=r"row 2.*could be 1\.234 or 1234"):
        parse_numbers(read(tmp_path, "name;cost\nx;1,234\n")["cost"])


@pytest.mark.parametrize(
    "cell",
    [
        "2011-12-16 15:30", "2011/12/16 15:30:00+00", "2011-12-16T15:30:00.000Z", "12/16/2011 3:30:00 PM",
        "16.12.11 15:30", "16-Dec-11 15:30", "Friday, December 16, 2011 3:30 pm", "1324049400000", "1324049400",
        "40893.6458333", "20111216153000", "16 déc. 2011 15:30", "16. Dezember 2011 15:30",
        "2011-12-16T15:30:00-05:00",
    ],
)  # fmt: skip
def test_date_spellings(cell):
    assert parse_dates(pd.Series([cell])).item() == datetime(2011, 12, 16, 15, 30)


def test_part_of_a_date_is_no_date():
    assert parse_dates(pd.Series(["", "14.0", "2011", "March 2011", "31/02/2011", "soon", "12:30"])).isna().all()


def test_day_and_month_are_never_guessed():
    assert parse_dates(pd.Series(["01/02/2024", "13/02/2024"]))[0] == datetime(2024, 2, 1)
    assert parse_dates(pd.Series(["01/02/2024"]), day_first=False)[0] == datetime(2024, 1, 2)
    for cells in (["01/02/2024"], ["13/02/2024", "02/13/2024"]):
        with pytest.raises(InputError, match="`day_first=True`"):
            parse_dates(pd.Series(cells))
