"""spark-submit jobs/embed.py, with the flags of `sortyard embed`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("embed"))
