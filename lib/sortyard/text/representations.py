"""The representations by name, and the one way in which a workflow gets one."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.ml import Estimator, Pipeline, Transformer
from pyspark.sql import DataFrame

from sortyard.runtime.files import Location
from sortyard.runtime.progress import step
from sortyard.runtime.registry import staging
from sortyard.runtime.session import session
from sortyard.settings.representation import RepresentationSettings
from sortyard.text.bags import BagModel, Word2Vec, WordCounts
from sortyard.text.cache import Lookup, embed_with_cache
from sortyard.text.encoders.stage import Encoder
from sortyard.text.languages import detect_languages
from sortyard.text.spreading import Spread

_WORDS = "_sortyard_words"
# For English, and for any other language or mixture.
DEFAULT_ENCODERS = {
    "sentence": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "bert": ("google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-cased"),
}


@dataclass(frozen=True)
class Representation:
    """A table with the column `EMBEDDING`, and the fitted stages that give it to any other table."""

    frame: DataFrame
    stages: list[Transformer]
    languages: list[str]
    space: str
    """Equal in two runs only if their vectors can be compared."""
    facts: dict[str, Any]
    lines: list[str]


def represent(
    frame: DataFrame, text: str, settings: RepresentationSettings, languages: Sequence[str] | None = None
) -> Representation:
    """Fit the representation that the settings name. An encoder's vectors come through the cache."""
    codes = list(settings.language or languages or detect_languages(frame, text))
    stages: list[Transformer]
    if settings.representation in DEFAULT_ENCODERS:
        name, kind = settings.encoder or default_encoder(settings, codes), settings.representation
        stages = [Encoder.named(name, text, kind, settings.max_tokens, settings.windows, settings.engine)]
    else:
        session(settings.home, nlp=True)
        from sortyard.text.tokens import token_stages

        with step(f"Learning the representation {settings.representation}"):
            pipeline = Pipeline(stages=[*token_stages(text, _WORDS, codes), _bag_learner(settings)])
            stages = pipeline.fit(Spread().transform(frame)).stages
    return reuse_representation(frame, stages, settings, codes)


def reuse_representation(
    frame: DataFrame,
    stages: Sequence[Transformer],
    settings: RepresentationSettings,
    languages: Sequence[str] = (),
) -> Representation:
    """Apply the stages of an earlier representation, so that the vectors are in its space."""
    *leading, last = stages
    if isinstance(last, BagModel):
        frame = Spread().transform(frame)
    for stage in leading:
        frame = stage.transform(frame)
    if isinstance(last, Encoder):
        lookup = embed_with_cache(frame, last, _cache_folder(settings))
        frame, space, (facts, lines) = lookup.frame, last.space, _describe_encoder(last, lookup)
    else:
        assert isinstance(last, BagModel)
        content = " ".join(last.vocabulary).encode() + last.arrays["weights"].tobytes()
        frame, space, (facts, lines) = (
            last.transform(frame),
            hashlib.sha256(content).hexdigest(),
            _describe_bag(last),
        )
    if languages:
        lines.insert(0, f"Language: {', '.join(languages)}.")
    for english, multilingual in DEFAULT_ENCODERS.values():
        if facts["encoder"] == english and set(languages) - {"en"}:
            lines.append(f"This encoder knows English only; --encoder {multilingual} reads the rest too.")
    return Representation(
        frame, list(stages), list(languages), space, facts | {"languages": list(languages)}, lines
    )


def default_encoder(settings: RepresentationSettings, languages: list[str]) -> str:
    """The encoder that suits the languages and the representation."""
    english, multilingual = DEFAULT_ENCODERS[settings.representation]
    return english if languages == ["en"] else multilingual


def _bag_learner(settings: RepresentationSettings) -> Estimator:
    if settings.representation in ("counts", "tfidf"):
        return WordCounts(words=_WORDS, size=settings.vocabulary, idf=settings.representation == "tfidf")
    return Word2Vec(words=_WORDS, skip_gram=settings.representation == "skipgram", seed=settings.seed)


def _cache_folder(settings: RepresentationSettings) -> Location:
    if settings.cache:
        return Location(settings.cache)
    return Location(staging(settings, str(settings.home.absolute()))) / "vectors"


def _describe_encoder(encoder: Encoder, lookup: Lookup) -> tuple[dict[str, Any], list[str]]:
    facts = {
        "representation": encoder.kind,
        "encoder": encoder.name,
        "engine": encoder.engine,
        "dimensions": encoder.dimensions,
        "embedded": lookup.embedded,
        "cached": lookup.cached,
    }
    reach = f"cut after {encoder.windows} window(s)" if encoder.windows else "pooled over windows"
    return facts, [
        f"Encoder: {encoder.name}, on {encoder.engine}; long texts are {reach} of {encoder.tokens} tokens.",
        f"Embedded {lookup.embedded:,} distinct texts, and found {lookup.cached:,} in the cache.",
    ]


def _describe_bag(bag: BagModel) -> tuple[dict[str, Any], list[str]]:
    dimensions = bag.arrays["weights"].shape[-1]
    facts = {"representation": bag.kind, "encoder": None, "engine": None, "dimensions": dimensions}
    return facts | {"embedded": None, "cached": None}, [
        f"Representation: {bag.kind}, of {len(bag.vocabulary):,} words."
    ]
