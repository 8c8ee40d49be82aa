import numpy as np
import pytest

from blobs import CENTRES, Run, around, blobs
from sortyard.clustering.geometry import unit

OWN = ["smoothed", "kmeans", "bisecting", "agglomerative"]
FIRST = blobs(range(5))


@pytest.fixture(scope="module", params=OWN)
def algorithm(request):
    return request.param


@pytest.fixture(scope="module")
def first(algorithm):
    return Run(FIRST, algorithm=algorithm)


def test_a_first_run_numbers_its_topics_from_one_by_size():
    run = Run(np.vstack([blobs([0], 40), blobs([1], 80), blobs([2], 60)]))
    assert [run.id_of(blobs([subject], 10)) for subject in range(3)] == [3, 1, 2]


@pytest.mark.parametrize("more", [0, 6, 120])
def test_more_of_the_same_changes_nothing(first, algorithm, more):
    second = Run(np.vstack([FIRST, blobs(range(5), more, seed=1)]), first, algorithm=algorithm)
    assert (second.events, second.found.kept) == ([], 1)
    assert second.ids(FIRST) == first.ids(FIRST)


@pytest.mark.parametrize("count", [25, 100])
def test_a_new_subject_is_born_and_takes_no_old_id(first, algorithm, count):
    second = Run(np.vstack([FIRST, blobs([9], count)]), first, algorithm=algorithm)
    assert second.events == [("birth", 6, None)]
    assert second.id_of(blobs([9], count)) == 6
    assert second.ids(FIRST) == first.ids(FIRST)


def test_a_fixed_k_leaves_no_room_for_a_birth_until_it_is_lifted(first, algorithm):
    grown = np.vstack([FIRST, blobs([9], 25)])
    fixed = Run(grown, first, k=5, algorithm=algorithm)
    assert (fixed.events, fixed.found.homeless) == ([], pytest.approx(25 / 325))
    assert Run(grown, first, k=6, algorithm=algorithm).events == [("birth", 6, None)]


def test_an_ended_id_is_not_given_again(first, algorithm):
    second = Run(FIRST[:240], first, algorithm=algorithm)
    assert second.events == [("end", first.id_of(FIRST[240:]), None)]
    assert Run(FIRST, second, algorithm=algorithm).events == [("birth", 6, None)]


def test_a_lower_k_merges_and_a_higher_k_splits(first, algorithm):
    merged = Run(FIRST, first, k=4, algorithm=algorithm)
    ((kind, gone, heir),) = merged.events
    assert kind == "merge"
    assert merged.ids(FIRST) == [heir if topic == gone else topic for topic in first.ids(FIRST)]
    assert Run(FIRST, merged, k=5, algorithm=algorithm).events == [("split", 6, heir)]


def test_a_grown_topic_of_two_subjects_splits_by_itself():
    twins = [unit((CENTRES[0] + 0.5 * CENTRES[n])[None])[0] for n in (10, 11)]
    before = np.vstack([around(twins[0], 40), around(twins[1], 20), blobs([1, 2, 3])])
    first = Run(before, k=4)
    second = Run(np.vstack([before, *(around(twin, 25, seed=1) for twin in twins)]), first)
    parent = first.id_of(before[:60])
    assert second.events == [("split", 5, parent)]
    assert (second.id_of(before[:40]), second.id_of(before[40:60])) == (parent, 5)


def test_two_topics_that_have_grown_together_merge_by_themselves():
    twins = [unit((CENTRES[0] + 0.1 * CENTRES[n])[None])[0] for n in (10, 11)]
    before = np.vstack([*(around(twin, 20, noise=0.002) for twin in twins), blobs([1, 2, 3], 20)])
    first = Run(before, k=5, algorithm="agglomerative")
    if len(set(first.ids(before[:40]))) == 1:
        first = Run(before, k=5)
    second = Run(np.vstack([before[[0, 1, 20, 21]], before[40:], blobs([0], 200)]), first)
    assert "merge" in [kind for kind, _, _ in second.events]
    assert len(set(second.ids(before[[0, 1, 20, 21]]))) == 1


def test_a_fresh_run_lends_ids_to_the_topics_that_match():
    first = Run(FIRST)
    second = Run(np.vstack([blobs([9], 100), FIRST]), first, algorithm="kmeans", fresh=True)
    assert second.events == [("birth", 6, None)]
    assert second.ids(FIRST) == first.ids(FIRST)


def test_a_few_more_documents_move_none_where_topics_have_no_clear_edges():
    points = unit(np.random.default_rng(0).normal(size=(660, 12))).astype(np.float32)
    first = Run(points[:600], k=8)
    assert Run(points, first, k=8).ids(points) == first.ids(points)
