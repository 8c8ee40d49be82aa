"""spark-submit jobs/evaluate.py, with the flags of `sortyard evaluate`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("evaluate"))
