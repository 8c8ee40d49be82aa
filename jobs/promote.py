"""spark-submit jobs/promote.py, with the flags of `sortyard promote`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("promote"))
