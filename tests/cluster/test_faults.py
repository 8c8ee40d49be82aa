"""A lost worker, two writers, a full disk and a stopped tracking server lose nothing and double nothing."""

import os
import signal
import subprocess

import pytest

from cluster.office import ALONE, Office
from cluster.services import PASSWORD, TRACKING
from cluster.story import MONTH, rows_of
from sortyard.cli.main import main
from sortyard.coding.made_up import catalogue
from sortyard.runtime import locks
from sortyard.runtime.transaction import Transaction

TABLES = ("prices", "ledger")


@pytest.fixture(scope="module")
def months(new_office):
    """An office with people's decisions, and what its readers see before and after the second month."""
    (start := new_office()).run("import")
    (after := new_office(start)).run("next month")
    return start, start.seen(*TABLES), after.seen(*TABLES)


@pytest.fixture
def in_store(store, services, spark, data, new_office, request):
    """Move an office's tables to the store."""

    def move(office):
        prefix = f"faults/{abs(hash(request.node.name))}"
        return Office(spark, data, new_office(office).home, services.upload(office.out, prefix))

    return move


def test_a_worker_dies_while_the_output_is_written(new_story, data):
    (data / "shops").mkdir()
    month = catalogue(6000).drop(columns="code")
    for shop in range(30):
        month[shop::30].to_parquet(data / f"shops/{shop}.parquet")
    story, step = new_story("lost"), f"{MONTH} --input {{data}}/shops"
    services, one_task_a_file = story.services, {"spark.sql.files.openCostInBytes": "128m"}
    driver = story.start(["train", step], conf=one_task_a_file)
    driver.until(lambda: any(key.endswith(".parquet") for key in services.keys("lost/out/prices/")), "a file")
    services.stop("worker2")
    story.finish(["train", step], driver)
    assert "Lost executor" in driver.log.read_text()
    story.check(step)


@pytest.mark.parametrize("place", ["on disk", "in the store"])
def test_two_drivers_write_one_ledger(place, months, new_office, in_store, services, data, tmp_path):
    """On a disk the second waits. In the store they are made to commit at once, and one is refused."""
    start, _, _ = months
    office, meeting = (new_office(start), "start") if place == "on disk" else (in_store(start), "commit")
    before, drivers = rows_of(f"{office.out}/ledger"), []
    for month in (2, 3):
        catalogue(300, month).drop(columns="code").to_csv(data / f"rival-{month}.csv", index=False)
        line = office.line(f"{MONTH} --input {{data}}/rival-{month}.csv --period 2027-0{month}")
        drivers.append(services.drive([line], f"meet-at-{meeting} {tmp_path}", **ALONE))
    printed = [line for driver in drivers for line in driver.result()]
    assert sum("Another run changed" in line for line in printed) == (place == "in the store")
    ledger, prices = rows_of(f"{office.out}/ledger"), rows_of(f"{office.out}/prices")
    assert all(row in ledger for row in before)
    assert sorted(row["product"] for row in ledger if row["cause"] == "new") == [
        f"{n:06d}" for n in range(360)
    ]
    assert len({(row["period"], row["id"]) for row in prices}) == len(prices) == 900
    assert len({row["entry"] for row in ledger}) == len({row["entry"] for row in before}) + 2


def test_a_driver_dies_between_two_commits_in_the_store(months, in_store, services, monkeypatch):
    start, earlier, new = months
    office = in_store(start)
    services.drive([office.line("next month")], "die-between", **ALONE).result(-signal.SIGKILL)
    assert office.seen(*TABLES) == [earlier[0], new[1]]
    assert any(key.endswith(".claim") for key in services.keys("faults/"))
    monkeypatch.setattr(locks, "LEASE_SECONDS", 3)
    assert office.opened(*TABLES) == new
    assert not any(key.endswith((".claim", "plans.json")) for key in services.keys("faults/"))


@pytest.mark.parametrize("full", ["tables", "home"])
def test_the_disk_fills(full, months, tmp_path, capsys):
    """The run is tried with more and more room, so that it stops at one write after another."""
    start, earlier, new = months
    (disk := tmp_path / full).mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "small", disk], check=True)
    office, statuses = start.copy(tmp_path / "home", tmp_path / "tables"), []
    for room in (0, 8, 16, 24, 32, 40, 48, 64, 96, 1024):
        space = os.statvfs(disk)
        (disk / "filler").write_bytes(bytes(max(0, space.f_bavail * space.f_frsize - 1024 * room)))
        statuses.append(main(office.line("next month")))
        (disk / "filler").unlink()
        assert statuses[-1] == 0 or "A disk is full" in capsys.readouterr().err
        assert office.opened(*TABLES) in (earlier, new)
        if statuses[-1] == 0:
            break
    assert (statuses[0], statuses[-1]) == (2, 0)
    assert office.seen(*TABLES) == new


def test_the_tracking_server_stops(services, spark, data, tmp_path, monkeypatch, capsys, discreet):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", TRACKING)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    services.start("store", "mlflow")
    office, prepare = Office(spark, data, tmp_path / "home", tmp_path), Transaction.prepare
    office.run("train")

    def stop_and_prepare(*arguments, **options):
        if "mlflow" in services.running:
            services.stop("mlflow")
        return prepare(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "prepare", stop_and_prepare)
        office.run("month", status=2)
    written = office.seen(*TABLES)
    assert [len(rows) for rows in written] == [300, 300]
    office.run("next month", status=2)
    told = capsys.readouterr().err
    assert told.count("Check its server") == 2
    assert PASSWORD not in told
    services.start("mlflow")
    assert office.run("month")["new"] == 0
    assert office.seen(*TABLES) == written
