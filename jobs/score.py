"""spark-submit jobs/score.py, with the flags of `sortyard score`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("score"))
