"""spark-submit jobs/recode.py, with the flags of `sortyard recode`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("recode"))
