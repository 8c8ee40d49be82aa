import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from blobs import CENTRES, around, blobs, sample_of
from sortyard.clustering.choosing import choose_k
from sortyard.clustering.geometry import nearest, unit
from sortyard.clustering.neighbours import largest_in_rows, smooth
from sortyard.clustering.partitions import bisect, kmeans, outline
from sortyard.clustering.ward import cut, ward_tree


@settings(max_examples=50, deadline=None, derandomize=True)
@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(-3, 3)),
    st.integers(1, 12),
)
def test_largest_in_rows_is_a_stable_sort(scores, count):
    count = min(count, scores.shape[1])
    columns, values = largest_in_rows(scores, count)
    assert columns.tolist() == [sorted(range(len(row)), key=lambda n: -row[n])[:count] for row in scores]
    assert values.tolist() == [sorted(row, reverse=True)[:count] for row in scores.tolist()]


def test_nearest_agrees_with_distances_across_blocks():
    points, centres = np.random.default_rng(0).normal(size=(2, 2100, 5))
    assert (nearest(points, centres) == cdist(points, centres).argmin(axis=1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_ward_is_scipys(seed):
    points = np.random.default_rng(seed).normal(size=(80, 4))
    tree, reference = ward_tree(points), linkage(points, "ward")
    np.testing.assert_allclose(tree, reference)
    for k in (1, 2, 7, 80):
        assert adjusted_rand_score(cut(tree, k), fcluster(reference, k, "maxclust")) == 1


def test_a_weight_in_ward_stands_for_repeated_points():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(30, 3)), random.integers(1, 6, 30)
    reference = linkage(np.repeat(points, weights, axis=0), "ward")
    np.testing.assert_allclose(ward_tree(points, weights)[:, 2], reference[-29:, 2])


def test_ward_ends_when_all_distances_tie():
    assert len(set(cut(ward_tree(np.eye(20)), 4))) == 4
    assert len(ward_tree(np.ones((20, 2)))) == 19


def test_bisecting_stops_at_clusters_that_cannot_be_split():
    points = np.repeat(np.eye(3, dtype=np.float32) * 0.1, 7, axis=0)
    labels = bisect(points, np.zeros(21, int), k=10, seed=0)
    assert adjusted_rand_score(labels, np.repeat(range(3), 7)) == 1


def test_the_outline_of_wide_points_keeps_their_clusters():
    random, truth = np.random.default_rng(0), np.arange(600) % 6
    points = (0.6 * random.normal(size=(6, 300))[truth] + random.normal(size=(600, 300))).astype(np.float32)
    assert outline(points).shape == (600, 64)
    assert adjusted_rand_score(kmeans(outline(points), 6, seed=0, starts=10), truth) == 1


@pytest.mark.parametrize("count", [1, 7, 400])
def test_a_sampled_point_lies_where_the_model_will_place_it(count):
    points = unit(np.random.default_rng(0).normal(size=(count, 20))).astype(np.float32)
    neighbourhood = sample_of(points).neighbourhood
    np.testing.assert_allclose(
        neighbourhood.places, smooth(neighbourhood.points, neighbourhood.space), atol=1e-3
    )


@pytest.mark.parametrize("subjects", [2, 3, 7, 12])
def test_the_chosen_k_is_the_number_of_clear_subjects(subjects):
    assert choose_k(sample_of(blobs(range(subjects), each=40)), seed=0)[0] == subjects


def test_clear_groups_are_divided_where_they_have_subjects_of_their_own():
    fields = [unit(CENTRES[field] + 0.7 * CENTRES[2 + 4 * field : 6 + 4 * field]) for field in (0, 1)]
    assert (
        choose_k(sample_of(np.vstack([around(centre, 60) for centre in np.vstack(fields)])), seed=0)[0] == 8
    )


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_k_can_be_chosen_for_a_handful_of_texts(count):
    points = unit(np.random.default_rng(0).normal(size=(count, 6))).astype(np.float32)
    assert 1 <= choose_k(sample_of(points), seed=0)[0] <= count
