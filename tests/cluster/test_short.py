"""The short form, which `make test` runs: a few commands in one application."""

from cluster.services import ROOT
from cluster.story import STEPS, job_of


def test_every_job_has_a_step_in_the_story():
    assert {job_of(step) for step in STEPS} == {script.stem for script in (ROOT / "jobs").glob("*.py")}


def test_the_cluster_gives_the_local_result_and_refuses_the_drivers_folder(new_story, discreet, tmp_path):
    story, steps = new_story("short"), ["train", "month", "embed"]
    astray = f"ingest --input {{data}}/coded.csv --output {tmp_path}/coded"
    driver = story.start([*steps, astray])
    refusal = story.finish(steps, driver, status=2)
    for step in steps:
        story.check(step)
    assert "which the workers do not see" in refusal
    assert story.services.keys("short/staging/") == story.services.keys("short/staging/vectors/")
