"""Made-up abstracts on a few subjects, for the demo and the tests."""

import random
from collections.abc import Sequence

import pandas as pd

SUBJECTS = {
    "rice": "rice,paddy fields,irrigation,crop yield,fertiliser,seedlings,harvest,farmers,soil,drought",
    "malaria": "malaria,mosquitoes,bed nets,fever,parasites,vaccine,clinics,infection,patients,blood tests",
    "bridges": "bridges,concrete,steel girders,cracks,corrosion,traffic load,piers,fatigue,welds,vibration",
    "schools": "pupils,teachers,reading,classrooms,curriculum,homework,exam marks,textbooks,lessons,truancy",
    "prices": "inflation,consumer prices,interest rates,wages,central bank,imports,credit,rents,taxes,debt",
    "reefs": "coral reefs,bleaching,reef fish,sea temperature,algae,lagoons,plankton,divers,tides,mangroves",
}
_SENTENCES = (
    "We study how {} and {} bear on {}.",
    "Data on {} and {} were gathered, along with {}.",
    "The results link {} to {} more than to {}.",
    "Further work should look at {}, {} and {}.",
)


def abstracts(subjects: Sequence[str], each: int, year: int) -> pd.DataFrame:
    """So many abstracts of one year on each subject: `id`, `title`, `abstract`, `date` and `subject`."""
    rows = []
    for subject in subjects:
        draw, terms = random.Random(f"{subject} {year}"), SUBJECTS[subject].split(",")
        for number in range(each):
            sentences = [sentence.format(*draw.sample(terms, 3)) for sentence in _SENTENCES]
            rows.append(
                {
                    "id": f"{year}-{subject}-{number:03}",
                    "title": " and ".join(draw.sample(terms, 2)).capitalize(),
                    "abstract": " ".join(sentences),
                    "date": f"{year}-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
                    "subject": subject,
                }
            )
    return pd.DataFrame(rows)
