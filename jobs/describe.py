"""spark-submit jobs/describe.py, with the flags of `sortyard describe`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("describe"))
