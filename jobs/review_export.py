"""spark-submit jobs/review_export.py, with the flags of `sortyard review export`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("review export"))
