"""spark-submit jobs/ingest.py, with the flags of `sortyard ingest`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("ingest"))
