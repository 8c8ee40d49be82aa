"""Settings of the commands that turn texts into vectors."""

import re
from typing import Literal

from pydantic import Field, field_validator

from sortyard.settings.base import Names, Settings, Uri

MOST_WORDS = 20_000
RepresentationName = Literal["sentence", "bert", "counts", "tfidf", "cbow", "skipgram"]


class RepresentationSettings(Settings):
    """How a text becomes a vector."""

    representation: RepresentationName = Field("sentence", description="how a text becomes a vector")
    encoder: Uri | None = Field(
        None, description="a Hugging Face model's name or folder; by default one that suits the language"
    )
    engine: Literal["openvino", "openvino-int8", "spark-nlp"] = Field(
        "openvino", description="what runs the encoder; openvino-int8 is the fastest and the least exact"
    )
    language: Names | None = Field(
        None, description="the texts' languages, main one first, such as id,en; by default they are detected"
    )
    max_tokens: int | None = Field(
        None, ge=8, description="tokens in one window of the encoder; by default its makers' choice"
    )
    windows: int | None = Field(None, ge=1, description="read only so many windows of a long text")
    vocabulary: int = Field(
        4000, ge=1, le=MOST_WORDS, description="the most words that counts and tfidf keep"
    )
    cache: Uri | None = Field(
        None, description="folder of cached vectors; by default under --staging or --home"
    )

    @field_validator("language")
    @classmethod
    def _are_codes(cls, codes: list[str] | None) -> list[str] | None:
        if not all(re.fullmatch("[a-z]{2,3}", code) for code in codes or []):
            raise ValueError("give ISO 639 codes, such as en, id or ms")
        return codes
