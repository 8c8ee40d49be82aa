"""spark-submit jobs/demo.py, with the flags of `sortyard demo`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("demo"))
