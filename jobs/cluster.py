"""spark-submit jobs/cluster.py, with the flags of `sortyard cluster`."""

from sortyard.cli.main import job

if __name__ == "__main__":
    raise SystemExit(job("cluster"))
