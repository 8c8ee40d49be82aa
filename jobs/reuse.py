"""spark-submit jobs/reuse.py, with the flags of `sortyard reuse`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("reuse"))
