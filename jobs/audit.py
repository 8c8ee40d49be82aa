"""spark-submit jobs/audit.py, with the flags of `sortyard audit`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("audit"))
