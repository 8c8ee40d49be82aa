"""spark-submit jobs/train.py, with the flags of `sortyard train`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("train"))
