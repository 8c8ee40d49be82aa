"""How measures are named and written."""

HEADINGS = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F-measure",
    "roc_auc": "ROC area",
    "pr_auc": "PR area",
    "r2": "R2",
    "adjusted_r2": "Adjusted R2",
    "rmse": "RMSE",
    "mae": "MAE",
}


def figure(name: str, value: float | None) -> str:
    if value is None:
        return "n/a"
    if name in ("rmse", "mae"):  # in the label's own unit
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return f"{value:z.3f}"
