"""`python -m sortyard.prepare`: fetch the jars and compile the kernels, so that no first run waits."""

import pandas as pd
import pyarrow as pa

from sortyard.errors import SortyardError
from sortyard.learners.linear.fitting import Problem
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.solver import Penalty
from sortyard.runtime.jars import DELTA, SPARK_NLP, jar_files, jar_folder
from sortyard.text.folding import fingerprints


def prepare() -> None:
    jar_files([*DELTA, *SPARK_NLP])
    examples = pd.DataFrame({"text": ["milk", "bread"], "label": [0, 1], "share": 1.0})
    Scorer(Problem(examples, 2).fit(Penalty(1.0)), 2)(pa.array(examples.text))
    fingerprints(pa.array(examples.text))
    print(f"Sortyard is ready. Its jars are in {jar_folder()}.")


if __name__ == "__main__":
    try:
        prepare()
    except SortyardError as error:
        raise SystemExit(str(error)) from None
