"""spark-submit jobs/compare.py, with the flags of `sortyard compare`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("compare"))
