"""Start the training processes through `TorchDistributor`, and bring them their rows."""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import dataset
from pyspark.ml.torch.distributor import SPARK_PARTITION_ARROW_DATA_FILE, TorchDistributor
from pyspark.sql import DataFrame, SparkSession

from sortyard.errors import SetupError
from sortyard.learners.networks.job import Job, Outcome
from sortyard.runtime.session import is_local

FEWEST_ROWS, SMALLEST_BATCH = 2000, 16  # of one process
ROWS_READ_AT_ONCE = 10_000


def launch(job: Job, frame: DataFrame) -> Outcome:
    """`frame` has `INPUT`, `WATCHED`, `label`, `share` and `draw`."""
    spark = frame.sparkSession
    if is_local(spark):
        return on_this_machine(job, frame)
    _check_cluster(spark)
    context = spark.sparkContext._jsc.sc()
    slots = context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile())
    return on_workers(job, frame, max(1, min(slots, job.batch // SMALLEST_BATCH, job.rows // FEWEST_ROWS)))


def on_this_machine(job: Job, frame: DataFrame) -> Outcome:
    """One process, which reads the rows from temporary files and takes a GPU if it finds one."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        rows = Path(folder, "rows")
        frame.write.parquet(f"file:{rows}")
        return _distributor(1, local=True, gpu=False)._run(_train_on_files, _run_directly, job, rows)


def on_workers(job: Job, frame: DataFrame, processes: int) -> Outcome:
    """Each process is a task of one barrier stage, and gets the rows that their draws send to it."""
    gpu = float(frame.sparkSession.conf.get("spark.task.resource.gpu.amount", None) or 0) >= 1
    parts = frame.repartition(processes, "draw")
    return _distributor(processes, local=False, gpu=gpu)._run_distributed_training(
        TorchDistributor._run_training_on_pytorch_function,
        _train_on_partition,
        _run_directly,
        parts,
        job,
        processes,
    )


def _distributor(processes: int, local: bool, gpu: bool) -> Any:
    distributor = TorchDistributor(processes, local_mode=local, use_gpu=gpu)
    distributor.logger.setLevel(logging.WARNING)
    return distributor


def _run_directly(options: dict[str, Any], script: str) -> None:
    """Start a process with this one's import path, which on a worker holds the Sortyard that the driver sent.

    A task already has its rank and the first task's address, so `torchrun` would add only a second
    import of PyTorch and, on one machine, a port open to the network.
    """
    command = ["env", f"PYTHONPATH={os.pathsep.join(sys.path)}", sys.executable, script]
    TorchDistributor._execute_command(command, log_streaming_client=options.get("log_streaming_client"))


def _check_cluster(spark: SparkSession) -> None:
    def is_on(key: str) -> bool:
        return str(spark.conf.get(key, "false")).lower() == "true"

    if is_on("spark.dynamicAllocation.enabled"):
        raise SetupError(
            "A network trains in a barrier stage, which Spark refuses under dynamic allocation.",
            "Submit with --conf spark.dynamicAllocation.enabled=false.",
        )
    if is_on("spark.ssl.enabled") and not is_on(TorchDistributor._TORCH_SSL_CONF):
        raise SetupError(
            "This cluster encrypts its traffic, but PyTorch's processes exchange gradients in the clear.",
            f"Train on one machine, or accept that with --conf {TorchDistributor._TORCH_SSL_CONF}=true.",
        )


def _train_on_files(job: Job, folder: Path) -> Outcome:
    files = dataset.dataset(folder).to_batches(batch_size=ROWS_READ_AT_ONCE, fragment_readahead=1)
    return _train(job, files, 1)


def _train_on_partition(job: Job, processes: int) -> Outcome:
    return _train(job, pa.ipc.open_stream(os.environ[SPARK_PARTITION_ARROW_DATA_FILE]), processes)


def _train(job: Job, batches: Iterable[pa.RecordBatch], processes: int) -> Outcome:
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    from sortyard.learners.networks.training import train

    return train(job, batches, processes)


def _end_with(parent: int) -> None:
    """A killed driver or task must not leave its process training."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
