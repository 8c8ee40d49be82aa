import datetime
import gzip

import pytest

from sortyard.errors import InputError
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading

HEAD = """% Made up
@RELATION 'a shop'
@attribute\t'shelf life' NUMERIC % in days
@attribute code {01.10, '0<=X, or so', "it's"}
@attribute `note.s` string
@attribute seen date
@attribute sold date "dd/MM/yyyy 'at' HH:mm"

@data
"""
ROWS = r"""1.5, 01.10, 'a\nb \'c\' 5% \\ {x}', 2027-01-04T09:30:00, '03/04/2027 at 12:00'
% between rows
?,"it's",'?',?,?
{1 '0<=X, or so', 2 żółty}
{}
"""


def read(tmp_path, content, name="a.arff"):
    packed = gzip.compress(content.encode()) if name.endswith(".gz") else content.encode("utf-8-sig")
    (tmp_path / name).write_bytes(packed)
    return read_table(Reading(input=tmp_path / name))


@pytest.mark.parametrize(("name", "line_end"), [("a.ARFF", "\r\n"), ("a.arff.gz", "\n")])
def test_every_kind_of_attribute_and_row(spark, tmp_path, name, line_end):
    table = read(tmp_path, (HEAD + ROWS).replace("\n", line_end), name)
    assert table.typed
    assert table.frame.columns == ["shelf life", "code", "`note.s`", "seen", "sold"]
    times = datetime.datetime(2027, 1, 4, 9, 30), datetime.datetime(2027, 4, 3, 12)
    assert list(map(tuple, table.frame.collect())) == [
        (1.5, "01.10", "a\nb 'c' 5% \\ {x}", *times),
        (None, "it's", "?", None, None),
        (0.0, "0<=X, or so", "żółty", None, None),
        (0.0, "01.10", None, None, None),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEAD + "1,01.10,a,?", "line 10 of a.arff.*4 values where 5"),
        (HEAD + "1,01.1,a,?,?", "'01.1' is no value of 'code'"),
        (HEAD + "one,01.10,a,?,?", "'one' is no value of 'shelf life'"),
        (HEAD + "1,01.10,a,?,2027", "'2027' is no value of 'sold'"),
        (HEAD + "1,01.10,'a,?,?", "quote is not closed"),
        (HEAD + "1,,01.10,a,?,?", "a value is empty"),
        (HEAD + "1,01.10,a,?,?,{2}", "a weight"),
        (HEAD + "{5 1}", "from 0 to 4"),
        (HEAD + "{0 1, 0 2}", "its own place"),
        (HEAD, "no rows"),
        ("", "no @data"),
        ("@attribute bag relational\n", "Line 1 of a.arff"),
        ("@attribute a real\n@attribute A real\n@data\n", "Two attributes"),
    ],
)
def test_a_fault_is_named(spark, tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
