"""Give every core some of the texts, since encoding them costs far more than moving them."""

from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.runtime.stages import Stage

_ROW = "_sortyard_row"


class Spread(Stage, Transformer):
    """Cut a table that has fewer partitions than there are cores into even runs of rows, in order."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        cores = dataset.sparkSession.sparkContext.defaultParallelism
        if dataset.rdd.getNumPartitions() >= cores:
            return dataset
        numbered = dataset.withColumn(_ROW, F.monotonically_increasing_id())
        return numbered.repartitionByRange(cores, _ROW).sortWithinPartitions(_ROW).drop(_ROW)
