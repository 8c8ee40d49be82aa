import os
import shutil

import pytest

import sortyard

# Test tables are tiny, so Java's optimising compiler would cost more than it saves.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    session = sortyard.session(tmp_path_factory.mktemp("spark"))
    session.conf.set("spark.sql.shuffle.partitions", "1")
    return session


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from sortyard.runtime.tracking import Store

    folder = tmp_path_factory.mktemp("store")
    Store(folder).connect()
    return folder / "mlflow.db"


@pytest.fixture(scope="session")
def new_home(spark, empty_store, tmp_path_factory):
    """Make home folders whose MLflow tables exist already, since creating them takes seconds."""

    def make():
        folder = tmp_path_factory.mktemp("home")
        shutil.copy(empty_store, folder)
        return folder

    return make


@pytest.fixture
def home(new_home):
    return new_home()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser):
    """Open a report in Chromium; the test fails if it raises an error, runs a script or asks for a file."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def visit(path):
        page.goto(f"file://{path}")
        return page

    yield visit
    page.close()
    assert faults == []
