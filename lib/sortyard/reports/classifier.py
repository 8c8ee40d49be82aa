"""The content of a classifier's report."""

from typing import Any

from sortyard.coding.taxonomy import Taxonomy
from sortyard.metrics.assessment import Assessment

MOST_POINTS = 200
MOST_CLASSES = 5_000


def classifier_content(assessment: Assessment, precision: float, taxonomy: Taxonomy) -> dict[str, Any]:
    """All that `classifier.html` needs but `title`, `basis` and `notes`."""
    figures, coverage, bins = assessment.figures(), assessment.coverage(), assessment.calibration()
    coverage = coverage.iloc[::-1].iloc[:: 1 + len(coverage) // MOST_POINTS]
    chosen = [(figures["auto_share"], figures["auto_precision"], 5)] if figures["auto_share"] else []
    lowest = min(precision, figures["accuracy"], *(y for _, y, _ in chosen))
    radii = 3 + 7 * (bins.weight / bins.weight.max()) ** 0.5
    return {
        "figures": figures,
        "precision": precision,
        "levels": taxonomy.accuracy_by_level(assessment.pairs),
        "titles": taxonomy.titles,
        "suspects": [],
        "coverage": list(zip(coverage.share, coverage.precision, strict=True)),
        "chosen": chosen,
        "low": min(0.95, lowest * 20 // 1 / 20),
        "calibration": list(zip(bins.confidence, bins.accuracy, radii, strict=True)),
        "confusions": assessment.confusions().to_dict("records"),
        "classes": assessment.classes().head(MOST_CLASSES).to_dict("records"),
    }
