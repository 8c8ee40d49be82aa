"""What a reader is shown of a clustering, worked out on the sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from sortyard.clustering.geometry import centres_of, unit
from sortyard.clustering.keywords import Terms
from sortyard.clustering.sample import Sample
from sortyard.clustering.ward import ward_tree
from sortyard.text.languages import languages_of
from sortyard.text.stop_words import stop_words

_READ_PER_TOPIC = 300
_VOTERS = 9
_TYPICAL = 3
_MAPPED = 1500
_IN_TREE = 100
_IN_HEAT_MAP = 40
_HEAT_COLUMNS = 48


@dataclass(frozen=True)
class Topic:
    """A cluster as a person meets it."""

    id: int
    size: int
    keywords: list[str]
    typical: list[tuple[str, str]]
    """The ids and captions of the documents closest to its centre."""
    name: str | None = None

    @property
    def title(self) -> str:
        return self.name or ", ".join(self.keywords[:3]) or "(no keywords)"


@dataclass(frozen=True)
class Description:
    """The topics in the order of their labels; the largest of them in a tree, and against keywords."""

    topics: list[Topic]
    tree: np.ndarray
    leaves: list[int]
    heat: pd.DataFrame
    """Labels by keywords: the share of the topic's documents that use the keyword."""


def describe(
    sample: Sample,
    labels: np.ndarray,
    ids: np.ndarray,
    sizes: np.ndarray,
    names: dict[str, str],
    languages: Sequence[str],
) -> Description:
    """Describe the clusters of a sample whose rows have `id`, `text` and `caption`."""
    read = _first_of_each(labels, _READ_PER_TOPIC)
    # A language too rare to count in the collection may still have a cluster to itself.
    own = [languages_of(texts[:_VOTERS].tolist())[0] for _, texts in sample.rows["text"].groupby(labels)]
    terms = Terms(sample.rows["text"][read].tolist(), stop_words([*{*languages, *own, "en"}]))
    keywords = terms.keywords(labels[read])
    centres = centres_of(sample.points, labels)
    closeness = np.einsum("ij,ij->i", sample.points, unit(centres)[labels])
    typical = sample.rows.assign(label=labels, closeness=closeness.round(4))
    closest = typical.sort_values("closeness", ascending=False, kind="stable").groupby("label").head(_TYPICAL)
    topics = [
        Topic(
            int(ids[label]),
            int(sizes[label]),
            terms.terms[np.array(keywords[label], int)].tolist(),
            list(zip(rows["id"], rows["caption"], strict=True)),
            names.get(str(ids[label])),
        )
        for label, rows in closest.groupby("label")
    ]
    largest = np.argsort(-sizes, kind="stable").tolist()
    leaves, shown = largest[:_IN_TREE], largest[:_IN_HEAT_MAP]
    each = max(1, min(6, _HEAT_COLUMNS // len(shown)))
    columns = list(dict.fromkeys(term for label in shown for term in keywords[label][:each]))
    heat = pd.DataFrame(
        terms.shares(labels[read], columns)[shown], shown, terms.terms[np.array(columns, int)]
    )
    return Description(topics, ward_tree(centres[leaves], sizes[leaves]), leaves, heat)


def flat_map(sample: Sample, labels: np.ndarray, seed: int) -> pd.DataFrame:
    """Some documents of every cluster laid out by t-SNE: `x` and `y` from 0 to 1, `label` and `caption`."""
    rows = np.flatnonzero((np.arange(len(labels)) < _MAPPED) | _first_of_each(labels, 1))
    places = sample.neighbourhood.places[rows]
    if len(rows) > 3:
        places = TSNE(perplexity=min(30, len(rows) / 4), max_iter=400, random_state=seed).fit_transform(
            places
        )
    else:
        places = np.eye(3)[: len(rows), :2]
    x, y = ((places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)).T
    return pd.DataFrame(
        {"x": x, "y": y, "label": labels[rows], "caption": sample.rows["caption"].to_numpy()[rows]}
    )


def _first_of_each(labels: np.ndarray, count: int) -> np.ndarray:
    return pd.Series(labels).groupby(labels).cumcount().to_numpy() < count
