import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import boxplot_stats

import sortyard
from sortyard.cli.main import main
from sortyard.describing import shapes
from sortyard.describing.plan import Plan
from sortyard.runtime.tracking import Store
from sortyard.tabular.inputs import Inputs

MARKUP = "<script>alert(1)</script>"
ODD = "w`e.i\"g'ht ${x} <img src=x onerror=alert(2)>"


def shop(rows=300):
    chance = np.random.default_rng(0)
    kind = chance.choice(3, rows, p=[0.6, 0.3, 0.1])
    words = np.array(["The green tea tea", "rye bread of the day", f"{MARKUP} and soap"])
    price = chance.lognormal(1, 1, rows).round(2)
    return pd.DataFrame(
        {
            "id": [f"A{at}" for at in range(rows)],
            "title": [f"{words[each]} {at}" for at, each in enumerate(kind)],
            "code": np.where(np.arange(rows) < 4, None, np.array(["01.10", "01.2", MARKUP])[kind]),
            "price": np.where(np.arange(rows) % 10 == 0, np.nan, price),
            ODD: (price + chance.normal(0, 3, rows)).round(2),
            "sold": pd.date_range("2026-01-01", periods=rows)[chance.integers(0, 90, rows)].strftime(
                "%d.%m.%Y"
            ),
            "shop": chance.choice(["north", "<b>south"], rows),
            "country": "PL",
        }
    )


@pytest.fixture(scope="module")
def described(new_home):
    home = new_home()
    shop().to_csv(home / "shop.csv", sep=";", decimal=",", index=False)
    recipe = Path(__file__).parents[1] / "conf/describe.yaml"
    return home, sortyard.describe(config=recipe, input=home / "shop.csv", home=home)


def test_the_figures_agree_with_pandas(described):
    table, (home, summary) = shop(), described
    columns = {column["name"]: column for column in summary["columns"]}
    roles = ["left out", "text", "class", "number", "number", "date", "category", "left out"]
    assert [(name, each["role"]) for name, each in columns.items()] == list(zip(table, roles, strict=True))
    assert {name: each["missing"] for name, each in columns.items()} == table.isna().sum().to_dict()
    assert {name: each["distinct"] for name, each in columns.items()} == table.nunique().to_dict()
    figures = [columns["price"][name] for name in ("least", "mean", "median", "greatest", "deviation")]
    assert figures == pytest.approx(table.price.agg(["min", "mean", "median", "max", "std"]).tolist())
    assert columns["title"]["mean_length"] == pytest.approx(table.title.str.len().mean())
    assert columns["sold"]["least"] == f"{pd.to_datetime(table.sold, dayfirst=True).min():%F}"
    assert columns["shop"]["commonest"] == table.shop.value_counts().to_dict()
    assert summary["class_sizes"] == table.code.value_counts().to_dict()
    assert summary["words_by_class"]["01.10"] == dict.fromkeys(["green", "tea"], sum(table.code == "01.10"))
    assert summary["words"]["tea"] == table.title.str.contains("tea").sum()
    strongest = {"columns": ["price", ODD], "r": pytest.approx(table.price.corr(table[ODD]))}
    assert summary["correlations"][0] == strongest
    assert summary["notes"] == ["4 row(s) have no label."]
    assert Store(home).connect().get_run(summary["run_id"]).data.metrics["classes"] == 3


def test_the_report_draws_everything_and_keeps_markup_as_text(described, open_report):
    page = open_report(described[1]["report"])
    assert page.locator("#classes td:first-child").all_text_contents() == ["01.10", "01.2", MARKUP]
    assert page.locator("#numbers figcaption b").all_text_contents() == ["price", ODD, "sold"]
    assert page.locator("#words figure").count() == 4
    assert page.locator("#lengths svg").count() == 1
    assert page.locator("#correlations rect").count() == 9
    before, after = (page.locator(f"#numbers .{name}").first for name in ("before", "after"))
    assert after.bounding_box()["width"] < 0.8 * before.bounding_box()["width"]
    assert page.locator("script, img").count() == 0


@pytest.mark.parametrize("seed", range(5))
def test_boxes_agree_with_matplotlib_and_bins_hold_every_value(seed):
    values = np.random.default_rng(seed).standard_t(2, 200).round(seed % 2) * 10**seed
    shape, (peer,) = shapes.Shape.of("a", values, True), boxplot_stats(values)
    assert shape.before[:5] == pytest.approx([peer[key] for key in ("whislo", "q1", "med", "q3", "whishi")])
    assert shape.before.dots == sorted(set(peer["fliers"]))
    assert shape.counts.sum() == len(values)


def test_a_sample_weighs_copies_and_ignores_partitions(spark, monkeypatch):
    monkeypatch.setattr(shapes, "SAMPLE_ROWS", 400)
    plan, frame = (
        Plan({"n": "number"}, {}, None, Inputs(numbers=["n"])),
        spark.range(5000).selectExpr("int(id % 4 = 0) n"),
    )
    first, second = (shapes.Shapes.of(plan.rows(frame.repartition(n)), plan, [], 0) for n in (1, 3))
    assert first.numbers[0].counts.tolist() == second.numbers[0].counts.tolist()
    assert first.numbers[0].counts.tolist() == pytest.approx([300, 100], abs=30)


def test_a_wide_arff_file_with_a_quantity(home, capsys):
    values = np.random.default_rng(0).normal(size=(40, 120)).round(2)
    head = "".join(f"@attribute n{at} real\n" for at in range(120)) + "@attribute grade {0,1,2}\n@data\n"
    rows = "".join(f"{','.join(map(str, row))},{at % 3}\n" for at, row in enumerate(values))
    (home / "a.arff").write_text(head + rows)
    assert main(f"describe --input {home}/a.arff --label N7 --drop n0 --home {home} --json".split()) == 0
    summary = json.loads(capsys.readouterr().out)
    roles = {column["name"]: column["role"] for column in summary["columns"]}
    assert (len(roles), roles["n7"], roles["n8"], roles["grade"]) == (120, "quantity", "number", "category")
    assert summary["next"].endswith("a.arff --label N7 --drop n0")


def test_a_table_with_nothing_to_learn_from(spark, home):
    frame = spark.sql("select 'a' label, array(1) list, null nothing")
    summary = sortyard.describe(input=frame, label="label", home=home)
    assert [column["missing"] for column in summary["columns"]] == [0, 0, 1]
    assert summary["class_sizes"] == {"a": 1}
