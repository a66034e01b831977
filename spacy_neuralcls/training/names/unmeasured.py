"""Finishing a model that has no labelled row to be scored or calibrated on."""

from typing import Any

from spacy.language import Language

from ...models.history import META_KEY, UNMEASURED_KEY

# The weights of the network, the n-grams and a constant. Labelled rows choose about
# these for such a model. The rows from names would make it far too sure.
BLENDS = {"textcat": [0.5, 2.5, 0.0], "multilabel": [0.4, 2.0, 0.0]}
# And about these where it has learned labelled rows.
LABELLED_BLEND = [0.6, 2.0, 0.0]


def leave_unmeasured(nlp: Language, *, from_names: bool) -> dict[str, Any]:
    """Mark the pipeline, remove every score, and set and return a usual calibration."""
    history = nlp.meta[META_KEY]
    if from_names:
        history[UNMEASURED_KEY] = True
    for key in ("score_name", "curve"):
        history.pop(key, None)
    nlp.meta["performance"] = {}
    pipe: Any = nlp.pipeline[-1][1]
    blend = BLENDS[pipe.task] if from_names else LABELLED_BLEND
    calibration: dict[str, Any] = {
        "blend": [*blend],
        "precision": None,
        "thresholds": {},
    }
    pipe.cfg["calibration"] = calibration
    return calibration
