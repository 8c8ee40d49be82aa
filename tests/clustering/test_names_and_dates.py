import pytest

from sortyard.clustering.timeline import counts_by_period
from sortyard.errors import InputError
from sortyard.settings.cluster import ClusterSettings
from sortyard.workflows.succession import Succession
from sortyard.workflows.topic_names import read_names


def settings_with(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    given = {"input": "in", "output": "out", "text": "text", "id": "id", "model": "m", "home": tmp_path}
    return ClusterSettings.gather(given | {"names": tmp_path / name})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.yaml", "1: no\n2:\n03: 01.10"),
        ("names.json", '{"1": "no", "3": "01.10"}'),
        ("names.csv", "Cluster,size,name\n1,9,no\n2,8,\n3,7,01.10\n"),
    ],
)
def test_names_are_read_as_written(spark, tmp_path, name, content):
    assert read_names(settings_with(tmp_path, name, content)) == {"1": "no", "3": "01.10"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("rice: 1", "gives 'rice' the name"), ("1: a\n01: b", "two names"), ("9: a", "1 to 3")],
)
def test_faulty_names_are_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        Succession.of(settings_with(tmp_path, "names.yaml", content)).names([1, 2, 3])


@pytest.mark.parametrize(
    ("dates", "counts"),
    [
        (
            ["31 Jan 2017", "2017-03-01", "02/03/2017", "soon", None],
            {"2017-01": 1, "2017-02": 0, "2017-03": 2},
        ),
        (["03/18/2025", "03/04/2025", "2025-03-02"], {"2025-03": 3}),
        (["4 Juli 2017", "17 Agustus 2017", "31 Ogos 2017"], {"2017-07": 1, "2017-08": 2}),
        (["2019", "2020.0", "2020"], {"2019": 1, "2020": 2}),
        (["1817-05-01", *["2017-05-01"] * 999], {"2017-05": 1000}),
        (["soon"], {}),
    ],
)
def test_dates_are_counted_by_period(spark, dates, counts):
    table = counts_by_period(spark.createDataFrame([(date, 7) for date in dates], "date string, cluster int"))
    assert {str(period): row[7] for period, row in table.iterrows()} == counts
