"""spark-submit jobs/explain.py, with the flags of `sortyard explain`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("explain"))
