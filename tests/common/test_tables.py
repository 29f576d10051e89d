import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from qwarden.common.tables import column_key, parse_dates, parse_numbers, read_table, read_text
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


NAMES = ["Rivière-des-Prairies", "Peñalolén", "Weißensee", "Zoë", "St John’s", "Île", "€5", "Ñ"]


@pytest.mark.parametrize("name", NAMES)
def test_windows_1252_is_read_and_said(tmp_path, name):
    table = read(tmp_path, f"name,size\n{name},1\n", "cp1252")
    assert table["name"][2] == name
    assert "taken as Windows-1252" in table.attrs["notes"][0]


def test_small_utf8_files_are_never_garbled(tmp_path):
    names = [*NAMES, "Łódź", "Центр", "中央区", "İzmir", "Đà Nẵng", "α→β", "😀", "½", "A\xa0B", "×", "a"]
    rng = np.random.default_rng(0)
    for _ in range(100):
        chosen = rng.choice(names, rng.integers(1, 4)).tolist()
        table = read(tmp_path, "name,size\n" + "".join(f"{name},1\n" for name in chosen))
        assert (table["name"].tolist(), table.attrs["notes"]) == (chosen, ())


@pytest.mark.parametrize(("name", "encoding"), [("Центральный район", "cp1251"), ("中央区のみなと", "cp932")])
def test_other_code_pages_are_named(tmp_path, name, encoding):
    (path := tmp_path / "table.csv").write_bytes(f"name\n{name}\n".encode(encoding))
    assert read_table(path, is_header=has_name, encoding=encoding)["name"][2] == name
    for wrong, cause in [("utf-8", "not in the `encoding` utf-8"), ("klingon", "unknown")]:
        with pytest.raises(InputError, match=cause):
            read_text(path, wrong)


def test_a_zip_holds_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "table.csv.zip", "w") as archive:
        for member in ("data/table.csv", "__MACOSX/data/._table.csv", "README.txt"):
            archive.writestr(member, "name\nZoë\n")
    assert read_table(path, is_header=has_name)["name"][2] == "Zoë"
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", "name\nx\n")
    with pytest.raises(InputError, match=r"data/table\.csv, other\.csv"):
        read_table(path, is_header=has_name)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match="cannot be read as a zip"):
        read_table(path, is_header=has_name)


def test_a_frame_reads_as_its_file_would():
    frame = pd.DataFrame({"name": [" a", None, "c"], "size": [1.0, None, 1.234]}).set_index("name")
    table = read_table(frame, is_header=has_name)
    assert table.to_dict("index") == {2: {"name": "a", "size": "1"}, 4: {"name": "c", "size": "1.234"}}
    with pytest.raises(InputError, match=r"the DataFrame lacks a name\. Its columns are: size"):
        read_table(frame.reset_index(drop=True), is_header=has_name, needs="a name")


@pytest.mark.parametrize("title", ["", "Breaks\n", "Exported,today\n\n"])
def test_a_header_that_opens_with_an_empty_cell_is_the_one_listed(tmp_path, title):
    (path := tmp_path / "table.csv").write_text(f"{title},zone,finish_date\n0,North,2020\n1,South,2021\n")
    with pytest.raises(InputError, match=r"lacks a name like finish_date\. Its columns are: zone, finish_date\."):
        read_table(path, is_header=has_name, needs=lambda headings: f"a name like {headings[-1]}")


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
