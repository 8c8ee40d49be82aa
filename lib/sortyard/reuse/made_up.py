"""Made-up essays, for the demo, the tests and the benchmarks."""

import random

import pandas as pd

_SYLLABLES = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]
LICENCE = (
    "This work is deposited in the library on the understanding that its author keeps the copyright. Readers "
    "may make a single copy for private study, but nothing may be published or sold without written consent, "
    "and every quotation must name the author, the title, the university and the year of the award."
)


def prose(words: int, seed: object) -> str:
    """Sentences in a language that does not exist. Two seeds share no phrase."""
    draw = random.Random(str(seed))
    drawn = ["".join(draw.choices(_SYLLABLES, k=draw.choice((1, 2, 3, 3, 4)))) for _ in range(words)]
    return " ".join(" ".join(drawn[at : at + 12]).capitalize() + "." for at in range(0, words, 12))


def formulaic(seed: object) -> str:
    """An abstract on a narrow subject: some of its fifty terms of four words, and own words between them."""
    terms = random.Random(str(seed)).sample(range(50), 15)
    return " ".join(f"{prose(2, (seed, term))[:-1]} {prose(4, ('term', term)).lower()}" for term in terms)


def rewritten(text: str, seed: object) -> str:
    """Drop, replace or move about one word in five."""
    draw, words = random.Random(str(seed)), text.split()
    for at in range(3, len(words) - 3, 5):
        other = "".join(draw.choices(_SYLLABLES, k=3))
        first, second = words[at : at + 2]
        words[at : at + 2] = draw.choice([("", second), (other, second), (second, first)])
    return " ".join(filter(None, words))


def essays(count: int) -> pd.DataFrame:
    """Essays under one licence. The last copies a paragraph of the first, and rewrites one of the second."""
    texts = [[prose(60, f"{essay} {part}") for part in range(4)] for essay in range(count)]
    texts[-1][1], texts[-1][3] = texts[0][2], rewritten(texts[1][0], 0)
    return pd.DataFrame(
        {
            "id": [f"essay-{essay + 1:02}" for essay in range(count)],
            "date": pd.date_range("2026-01-05", periods=count, freq="W-MON").strftime("%Y-%m-%d"),
            "text": ["\n\n".join([*paragraphs, LICENCE]) for paragraphs in texts],
        }
    )
