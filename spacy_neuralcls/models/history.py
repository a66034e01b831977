"""What a model records of its training, in `meta.json` and in its file."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

# Where `train` keeps, in the pipeline's meta.json, what it learned of the data.
META_KEY = "neuralcls"
HISTORY_VERSION = 1
GRADIENTS_VERSION = 1
# In a student's history: the key of all that it came from.
STUDENT_KEY = "distilled_from"
# After cross-validation: the number of folds. The dev rows are then the training rows.
FOLDS_KEY = "folds"
# For a model that was given its labels' names: how many. They are in its corpus.
NAMED_KEY = "named_labels"
# True until such a model is scored or calibrated on rows that people labelled.
UNMEASURED_KEY = "unmeasured"
UNMEASURED = (
    "The model has learned from its labels' names, and its accuracy is unmeasured. "
    "Its confidences are not calibrated either."
)


def dev_score(history: Mapping[str, Any]) -> float:
    """Return the score of the step whose weights were kept."""
    scores = {point["step"]: point["score"] for point in history["curve"]}
    return float(scores[history["best_step"]])


def describe_training(history: Mapping[str, Any]) -> str | None:
    """Describe a model's training in a line, if it has a record of that."""
    if history.get(UNMEASURED_KEY):
        return UNMEASURED
    if "trained_at" not in history or "dev_score" not in history:
        return None
    kind = "cross-validated" if FOLDS_KEY in history else "dev"
    when = datetime.fromisoformat(history["trained_at"])
    return (
        f"The model was trained at {when:%Y-%m-%d %H:%M} UTC by spacy_neuralcls "
        f"{history['trained_by']}, on {history['rows']:,} rows. Its {kind} "
        f"{history['score_name']} was {history['dev_score']:.3f}."
    )


def shareable_history(meta: Mapping[str, Any]) -> dict[str, Any]:
    """Take the history from a pipeline's meta. A stored one may hash whole rows."""
    history = meta.get(META_KEY, {})
    return {key: value for key, value in history.items() if key != "text_hashes"}
