"""spark-submit jobs/review_import.py, with the flags of `sortyard review import`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("review import"))
