"""A Spark master with two workers, an MLflow server and an S3 store, on the loopback of a sealed network."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import boto3
import botocore.exceptions
import requests

from cluster.processes import BARE_PYTHON, Process, machine
from sortyard.runtime.jars import S3, jar_files

ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent
KEY, SECRET, PASSWORD = "test-key", "s3-secret-7f3a9c", "mlflow-password-52be1d"
STORE, MASTER = "http://127.0.0.1:8333", "spark://127.0.0.1:7077"
TRACKING = f"http://someone:{PASSWORD}@127.0.0.1:5000"
QUICK_JAVA = "-XX:TieredStopAtLevel=1"
JAVA_OPTIONS = f"{QUICK_JAVA} -XX:+UseSerialGC"
HADOOP = {
    "fs.s3a.endpoint": STORE,
    "fs.s3a.endpoint.region": "us-east-1",
    "fs.s3a.path.style.access": "true",
    "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "fs.s3a.access.key": KEY,
    "fs.s3a.secret.key": SECRET,
}
SPARK = {  # small, and patient enough for a busy machine
    "spark.driver.memory": "1g",
    "spark.driver.host": "127.0.0.1",
    "spark.executor.memory": "1g",
    "spark.executor.cores": "1",
    "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    "spark.executorEnv.PYTHONPATH": "/opt/libraries",
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
    "spark.network.timeout": "600s",
    "spark.python.authenticate.socketTimeout": "600s",
    "spark.locality.wait": "0",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.databricks.delta.snapshotPartitions": "1",
    **{f"spark.hadoop.{name}": value for name, value in HADOOP.items()},
}


class Services:
    """Starts each service when it is first needed."""

    def __init__(self, folder):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run these by `make test-cluster`."
        self.folder, self.running = folder, {}
        self.shared = folder / "shared"  # stands for a network mount: the one folder that all machines have
        self.shared.mkdir()
        self.s3 = boto3.client(
            "s3", "us-east-1", endpoint_url=STORE, aws_access_key_id=KEY, aws_secret_access_key=SECRET
        )

    def stop(self, *names):
        for name in names or list(self.running):
            self.running.pop(name).kill()

    def start(self, *names):
        """Start those of `store`, `mlflow`, `master`, `worker1` and `worker2` that do not run."""
        new = [name for name in names if name not in self.running]
        for name in new:
            (own := self.folder / name).mkdir(exist_ok=True)
            command, env = getattr(self, f"_{name.rstrip('12')}")(own)
            self.running[name] = Process(command, own / "log", env)
        for name in new:
            self.running[name].until(lambda name=name: self._is_ready(name), f"{name} was ready")

    def start_all(self):
        self.start("store", "mlflow", "master")
        self.start("worker1", "worker2")

    def _is_ready(self, name):
        try:
            if name == "store":
                if not self.s3.list_buckets()["Buckets"]:
                    self.s3.create_bucket(Bucket="office")
                return self.s3.put_object(Bucket="office", Key="ready", Body=bytes(4096))
            if name == "mlflow":
                return requests.get("http://127.0.0.1:5000/health").ok
            workers = requests.get("http://127.0.0.1:8090/json/").json()["workers"]
        except (OSError, ValueError, botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return False
        alive = [each["host"] for each in workers if each["state"] == "ALIVE"]
        return name in ("master", *alive)

    def _store(self, own):
        flags = "-ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256 -volume.max=32 -s3"
        flags += " -volume.minFreeSpace=0 -s3.port.iceberg=0 -master.electionTimeout=1s"
        mount = ["--ro-bind", shutil.which("weed"), "/opt/weed"]  # its sockets need a /tmp of their own
        walls = machine(own, *mount, AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET)
        return [*walls, "/opt/weed", "server", "-dir=/tmp", *flags.split()], {}

    def _mlflow(self, own):
        flags = "--host 127.0.0.1 --port 5000 --workers 1 --backend-store-uri sqlite:///mlflow.db"
        return [BIN / "mlflow", "server", *flags.split(), "--artifacts-destination", "s3://office/mlflow"], {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
            "MLFLOW_S3_ENDPOINT_URL": STORE,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
        }

    def _master(self, own):
        return self._machine(own, "master.Master", "127.0.0.1", "--port", 7077, "--webui-port", 8090)

    def _worker(self, own):
        return self._machine(own, "worker.Worker", own.name, "-c", 1, "-m", "2g", "-d", "/tmp/work", MASTER)

    def _machine(self, own, daemon, host, *flags):
        """It has Spark and the libraries, but no Sortyard and no file of a driver's."""
        libraries = Path(sysconfig.get_path("purelib"))
        walls = machine(
            own,
            *("--ro-bind", libraries, "/opt/libraries", "--ro-bind", libraries / "pyspark", "/opt/spark"),
            *("--bind", self.shared, self.shared),
            SPARK_HOME="/opt/spark",
            SPARK_LOCAL_IP=host,
            SPARK_SCALA_VERSION="2.12",
            SPARK_DAEMON_MEMORY="256m",
            SPARK_DAEMON_JAVA_OPTS=f"{JAVA_OPTIONS} -Dspark.worker.timeout=600",
        )
        program = ["/opt/spark/bin/spark-class", f"org.apache.spark.deploy.{daemon}", "--host", host]
        return [*walls, *program, *flags], {}

    def submit(self, script, *arguments, master=MASTER, conf=(), env=()):
        """Start a driver in a new folder, so that nothing can last on its disk from one job to the next."""
        own, jars = self.driver_folder(conf), ",".join(map(str, jar_files(S3)))
        options = ["--master", master, "--properties-file", "spark.properties", "--jars", jars]
        variables = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "MLFLOW_TRACKING_URI": TRACKING,
            "PYSPARK_DRIVER_PYTHON": sys.executable,
            "PYSPARK_PYTHON": sys.executable if master.startswith("local") else BARE_PYTHON,
            "SPARK_SUBMIT_OPTS": JAVA_OPTIONS,
        }
        command = [BIN / "spark-submit", *options, script, *arguments]
        return Process(command, own / "log", variables | dict(env), stdout=subprocess.PIPE)

    def driver_folder(self, conf=()):
        own = Path(tempfile.mkdtemp(prefix="driver-", dir=self.folder))
        settings = "".join(f"{name} {value}\n" for name, value in (SPARK | dict(conf)).items())
        (own / "spark.properties").write_text((ROOT / "conf/spark-cluster.properties").read_text() + settings)
        return own

    def drive(self, commands, fault="", **options):
        """Start one application that runs these command lines in turn."""
        return self.submit(Path(__file__).with_name("driver.py"), json.dumps(commands), fault, **options)

    def upload(self, folder, prefix):
        for file in filter(Path.is_file, folder.rglob("*")):
            self.s3.put_object(
                Bucket="office", Key=f"{prefix}/{file.relative_to(folder)}", Body=file.read_bytes()
            )
        return f"s3a://office/{prefix}"

    def keys(self, prefix=""):
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket="office", Prefix=prefix)
        return [each["Key"] for page in pages for each in page.get("Contents", ())]
