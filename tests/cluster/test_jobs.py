"""Every script in jobs/ under its own spark-submit, in the story's order."""

from itertools import groupby

import pytest

from cluster.services import ROOT
from cluster.story import STEPS, job_of


@pytest.fixture(scope="module")
def story(new_story):
    return new_story("jobs")


def applications():
    """A job's first step has an application of its own. Later uses that follow each other share one."""
    firsts = {job_of(step): step for step in reversed(STEPS)}.values()
    return [list(steps) for _, steps in groupby(STEPS, lambda step: step in firsts and step)]


@pytest.mark.parametrize("steps", applications(), ids=", ".join)
def test_the_cluster_gives_the_local_result(story, steps, discreet):
    job = job_of(steps[0])
    script, flags = ROOT / f"jobs/{job}.py", story.there.line(steps[0])[len(job.split("_")) :]
    story.finish(steps, story.start(steps) if steps[1:] else story.services.submit(script, *flags))
    for step in steps:
        story.check(step)


def test_the_models_are_in_the_store_and_nothing_is_left_in_staging(story):
    assert any(key.endswith("arrays.safetensors") for key in story.services.keys("mlflow/"))
    assert [key for key in story.services.keys("jobs/staging/") if "/vectors/" not in key] == []


def test_a_worker_has_neither_the_checkout_nor_the_drivers_files(story, data):
    script = story.services.folder / "look.py"
    script.write_text(
        "import os, sys, importlib.util, pyspark\n"
        "look = lambda _: [*map(os.path.exists, paths), bool(importlib.util.find_spec('sortyard'))]\n"
        "paths = sys.argv[1:]\n"
        "print(*{str(seen) for seen in pyspark.SparkContext().range(8, numSlices=8).map(look).collect()})\n"
    )
    looked = story.services.submit(script, story.services.shared, ROOT, data, script)
    assert looked.result() == ["[True, False, False, False, False]"]
