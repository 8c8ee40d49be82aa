"""spark-submit jobs/codes.py, with the flags of `sortyard codes`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("codes"))
