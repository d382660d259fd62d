import csv
import io

import numpy as np
import pytest

from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.tables import read_table

NAN = np.nan


def read(text, **options):
    return read_table(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


@pytest.mark.parametrize(
    "text",
    [
        "id,value\na,1.5\nb,-2\nc,1234.5\n",
        "id\tvalue\r\na\t1,5\r\nb\t-2\r\nc\t1234,5",
        "id|value\ra|1.5\rb|\N{MINUS SIGN}2\rc|1.2345E+3\r",
        "\ufeffvalue;id\n1,5;a\n-2;b\n1.234,5;c\n;\n;\n",
        "id,value\na,1.5\nb,-2\nc,1234.5\n".encode("utf-16"),
        "µm,value\nä,1.5\nb,-2\nc,1234.5\n".encode("cp1252"),
        'id, value\n"a, b", 1.5\n\n"c\nd", -2\n e, "1,234.5"\n',
        'id,value\na,"1,5"\nb,-2\nc,"1\N{NO-BREAK SPACE}234,5"\n',
        "id,value\r\r\na,1.5\r\r\nb,-2\r\r\nc,1234.5\r\r\n",
        "Grain sizes, run 7\n\nid;value\na;1,5\nb;-2\nc;1234,5\n",
        "Grain sizes, run 7\nid,value\na,1.5\nb,-2\nc,1234.5\n",
        "Run 7;;\nid;value;\na;1,5;\nb;-2;\nc;1234,5;\n",
        "Operator:,Kim\nRun:,7\n\nid,value\na,1.5\nb,-2\nc,1234.5\n",
        "Operator,Kim\nkV,15\nWD,10\n\nid,x,value\na,0,1.5\nb,0,-2\nc,0,1234.5\n",
        "sep=;\nid;value\na;1,5\nb;-2\nc;1234,5\n",
        "Place,\nx,value\n0,1.5\n1,-2\n2,1234.5\n",
        "id,value\n,µm\na,1.5\nb,-2\nc,1234.5\nTotal,1234\nExported on Monday\n",
        " ,Label,value\n1,,1.5\n2,,-2\n3,,1234.5\n4,Mean,411\n5,SD,712\n6,Min,-2\n7,Max,1234.5\n",
        "id,value\nKim,1.5\nLi,-2\nMax,1234.5\n",
        "id,2020,value\na,7,1.5\nb,8,-2\nc,9,1234.5\n",
        "  id   value\n   a     1.5\n   b      -2\n   c  1234.5\n",
        "# run 7\n# t value\n0 1.5\n1 -2\n2 1234.5\n",
        "value\n1,5\n-2\n1234,5\n",
        "Grain sizes\nvalue\n1.5\n-2\n1 234.5\n",
        "Run 7\nvalue\n[nm]\n1.5\n-2\n1'234.5\n",
        "1,5\n-2\n1234,5\n",
        "1.5\n-2\n1234.5\n",
        "1.5 -2 1234.5",
        "1.5, -2, 1234.5\n",
        "1.5,-2,1234.5\n",
        "1,5;-2;1234,5\n",
        "[1.5, -2,\n 1234.5]\n",
        "Run 7\ndate,value\n1 Jan 2024,1.5\n2 Jan 2024,-2\n3 Jan 2024,1234.5\n",
    ],
)
def test_every_form_gives_the_same_numbers(text):
    assert read(text).values("value").tolist() == [1.5, -2, 1234.5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,value\na,\nb,NA\nc,n/a\nd,NaN\ne\nf,1\n", [NAN] * 5 + [1]),
        ("id,value\na,-\nb,1\nc,2\n", [NAN, 1, 2]),
        ('value\n1\n""\n\n2\n', [1, NAN, 2]),
        ("value\nNA\n1\n2\n", [NAN, 1, 2]),
        ("value\n5%\n12.5 %\n", [5, 12.5]),
        ("id,value\na,1.250\nb,987\n", [1.25, 987]),
        ("id\tvalue\na\t1.250\nb\t987.000\n", [1.25, 987]),
        ("id;value\na;1,250\nb;2,500\n", [1.25, 2.5]),
        ("x;value\n0,5;1.250\n1,5;987\n", [1250, 987]),
        ('x,value\n0.5,"1,250"\n1.5,987\n', [1250, 987]),
        ("x,value\n1,5\n2,250\n", [5, 250]),
        ("100,200,300\n", [100, 200, 300]),
    ],
)
def test_cells(text, expected):
    np.testing.assert_equal(read(text).values("value"), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,value\na,1\n\nb,oops\nc,3\nd,4\n", "line 4: 'oops' in column 'value'"),
        ("id,value\na,oops\nb,1\nc,3\n", "line 2: 'oops'"),
        ("x,value\n1,2\n2,oops\n3,4\n4,5\n", "line 3: 'oops'"),
        ("value\noops\n1\n2\n", "line 2: 'oops'.*--header-line 2"),
        ("1\n2\noops\n3\n4\n", "line 3: 'oops'"),
        ("1\noops\n3\n4\n", "line 2: 'oops'"),
        ("run,value\nkV,15\n\nid,size\na,1\nb,2\n", "line 4: .*--header-line 4"),
        ("value\n1\n2\n1_000\n", "line 4: '1_000'"),
        ("id;value\na;1,5\nb;2.5\n", "line 3: '2.5'.*decimal mark"),
        ("id;value\na;1.250\nb;987\n", "line 2: '1.250' could be 1.25 or 1250.*--decimal"),
        ('id,value\na,"1,250"\nb,987\n', "could be 1250 or 1.25"),
        ("1,5\n2,5\n", "one number or two cells.*--separator"),
        ("id,value\na,1,5\nb,2,5\n", "line 2 has 3 cells"),
        ("id value\na 1\nb\nc 3\n", "line 3 has 1 cells"),
        ('id,value\na,1\nb,2\n"c,3\nd,4\n', "line 4: .*quotation"),
        ("land,2020,2021\na,1,2\nb,3,5\n", "header or a row of data"),
        ("country,2019,2021,2022\na,1,2,3\nb,3,5,8\n", "line 1 could be the header"),
        ("Births, all\n\ncountry,2022,2019,2020,2021\na,1,2,3,4\nb,3,5,8,9\n", "line 3 could be"),
        ("country;2019\na;1,5\nb;3\n", "could be the header"),
        (",400.5,410,450\na,7,2,3\nb,3,9,8\n", "could be the header"),
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.3,0.1\n", "could be the header"),
        ("x,value\nleft,size\n0,1.5\n1,-2\n", "--header-line 2"),
        ("id\tvalue\na\t950\nb\t980\nc\t1.010\nd\t5.000\n", "line 4: '1.010' could be"),
        ("value\n950\n 1.010 \n", "'1.010' could be 1.01 or 1010"),
        ("id;value\na;1.250\nb;2.500\n", "could be 1.25 or 1250"),
        ("value\n1\n\uff11\uff0e\uff15\n-2\n", "line 3: .* is not a number"),
        ('"x"\t"value"\n"a"\t0\t1.5\n"b"\t1\t-2\n', "line 2 has 3 cells.*each column a heading"),
        ("1.5 -2\n1234.5\n", "line 1 has 2 cells"),
        ("1 2 3\n4 5 6\n", "--header-line 0"),
        ("a,5,2,3\nb,1,5,6\n", "--header-line 0"),
        ("2019;2\n2020;5\n", "--header-line 0"),
        ("", "no numbers"),
        ("id,value\n", "no numbers"),
        (b"PK\3\4\x14\0...", "Save a sheet as CSV"),
        (b"\xff\xfe1\x00\n", "--encoding"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text).values("value")


@pytest.mark.parametrize("text", ["1.5 0.2 3\n4 5 6\n", "a,5.5,2,3\nb,1,5,6\n", "1;2,5\n2;5\n"])
def test_a_first_row_of_measurements_is_data(text):
    table = read(text)
    assert (len(table), table.layout.header) == (2, range(0))


def test_too_many_lines_are_refused():
    with pytest.raises(InputError, match="20,000,000 lines"):
        read(b"1\n" * 20_000_001)


def test_options_settle_what_is_ambiguous():
    assert read("1,5\n2,5\n", separator=",", header_line=0).values("2").tolist() == [5, 5]
    assert read("a;v\nb;1.250\nc;9\n", decimal=",").values("v").tolist() == [1250, 9]
    assert read("a,2020,2021\nb,1,2\n", header_line=1).values("2021").tolist() == [2]
    assert read("Results\nv\n1\n2\n", wanted=["V"]).names == ["v"]
    assert read("Größe\n1\n2\n".encode("cp1252"), encoding="cp1252").names == ["Größe"]
    values = read("v\n1\n-999\nn.d.\n2\n", missing=["-999", "n.d."]).values("v")
    np.testing.assert_equal(values, [1, NAN, NAN, 2])


def test_columns_are_found_by_name_case_or_number():
    table = read("id,Area,x,x,\n001,1,2,3,4\n002,1,2,3,4\n")
    assert table.number_columns == ["Area", "x (3)", "x (4)", "5"]
    assert [table.find(name) for name in ("area", "2", "id")] == ["Area", "Area", "id"]
    with pytest.raises(UsageError, match="no column 'size'"):
        table.find("size")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_written_rows_are_as_typed(encoding):
    header, rows = "id; value\r\n", ['001;"1,50"\r\n', '"Mü\r\nller";\r\n', "003; 9,0"]
    table = read("".join(["Title\r\n\r\n", header, *rows]).encode(encoding))
    assert list(table.lines) == [4, 5, 7]
    assert table.with_rows(np.array([1, 1, 0])) == (header + rows[0] + rows[1]).encode(encoding)


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_reads_back(seed):
    random = np.random.default_rng(seed)
    values = random.normal(0, 10.0 ** random.integers(-6, 9), (random.choice([2, 30, 5000]), 2))
    values[1:][random.random(values[1:].shape) < 0.1] = NAN
    mark, separator = random.choice([".", ","]), str(random.choice(list(",;\t|")))
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator)
    writer.writerow(["a", "note", "b"])
    for row in values.tolist():
        a, b = (repr(value).replace(".", mark).replace("nan", "") for value in row)
        writer.writerow([a, "x" + "".join(random.choice(list('ab ,;"\n'), 4)), b])
    table = read(stream.getvalue())
    np.testing.assert_equal([table.values("a"), table.values("b")], values.T)
