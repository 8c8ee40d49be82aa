"""One contract for every method, on Spark."""

import numpy as np
import pandas as pd
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as F
from sklearn.metrics import adjusted_rand_score

from blobs import blobs
from sortyard.clustering.estimators import Agglomerative, KMeans
from sortyard.clustering.geometry import centres_of
from sortyard.clustering.methods import METHODS
from sortyard.clustering.passes import refine
from sortyard.clustering.sample import KEY, Sample
from sortyard.errors import InputError

POINTS, TRUTH = blobs(range(4), each=50), np.repeat(range(4), 50)


def table(spark, vectors):
    return spark.createDataFrame(list(enumerate(vectors)), "id int, features array<float>")


def predictions(model, frame):
    return [row.prediction for row in sorted(model.transform(frame).select("id", "prediction").collect())]


@pytest.fixture(scope="module")
def vectors(spark):
    frame = table(spark, [*POINTS.tolist(), None]).coalesce(1).cache()
    yield frame
    frame.unpersist()


@pytest.mark.parametrize("name", METHODS)
def test_a_saved_model_places_old_and_new_vectors(spark, vectors, name, tmp_path):
    Pipeline(stages=[METHODS[name](k=4)]).fit(vectors).save(str(tmp_path / "model"))
    model = PipelineModel.load(str(tmp_path / "model"))
    unseen = blobs(range(4), each=50, seed=1)
    placed = predictions(model, table(spark, [*POINTS.tolist(), *unseen.tolist(), None]))
    # MLlib halves every cluster of a level, so a first split of one subject from three is never made good.
    assert adjusted_rand_score(placed[:-1], [*TRUTH, *TRUTH]) >= (0.6 if name == "mllib-bisecting" else 1)
    assert placed[-1] is None or name.startswith("mllib")
    assert predictions(model, vectors.limit(0)) == []


@pytest.mark.parametrize(("size", "copies"), [(30, 2), (30, 3), (150, 2), (250, 2), (250, 3)])
def test_the_sample_does_not_depend_on_partitions_or_repeats(vectors, size, copies):
    keyed = vectors.withColumn(KEY, F.xxhash64("features"))
    repeated = keyed.withColumn("copy", F.explode(F.lit(list(reversed(range(copies))))))
    repeated = repeated.withColumn("id", F.expr("id + 1000 * copy")).drop("copy").repartition(3)
    one, many = (Sample.draw(frame, "features", size=size) for frame in (keyed, repeated))
    assert (len(one), one.whole) == (len(many), many.whole) == (min(size, 200), size > 200)
    pd.testing.assert_frame_equal(one.rows, many.rows, check_like=True)
    assert np.array_equal(one.points, many.points)


def test_passes_give_the_means_of_all_rows(vectors):
    centres, sizes = refine(vectors.select("features").dropna().repartition(3), POINTS[::50])
    np.testing.assert_allclose(centres, centres_of(POINTS, TRUTH), atol=1e-6)
    assert sizes.tolist() == [50] * 4


def test_agglomerative_runs_over_fine_centres_on_a_large_table(vectors):
    model = Agglomerative(k=4, exact=100, fine=25).fit(vectors)
    assert len(model.arrays["centres"]) <= 25
    assert adjusted_rand_score(model.place(POINTS), TRUTH) == 1


def test_mllib_vectors_are_read_too(vectors):
    frame = vectors.dropna().withColumn("features", array_to_vector("features"))
    assert adjusted_rand_score(predictions(KMeans(k=4).fit(frame), frame), TRUTH) == 1


def test_k_above_the_distinct_vectors_is_refused(spark):
    with pytest.raises(InputError, match="k is 3, but the number of distinct texts is 2"):
        KMeans(k=3).fit(table(spark, [[1.0, 0.0], [0.0, 1.0]] * 5))
