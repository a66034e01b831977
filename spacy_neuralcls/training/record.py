"""Describing a data set for the history of the model that learns it."""

from collections import Counter
from dataclasses import asdict
from datetime import datetime, timezone
from typing import Any

import numpy as np

from .. import __version__
from ..data.dataset import Dataset
from ..data.split import doc_labels
from ..models.history import HISTORY_VERSION


def describe(dataset: Dataset) -> dict[str, Any]:
    """Record what later commands need, to find columns and work out a baseline."""
    docs = dataset.docs
    history: dict[str, Any] = {
        "version": HISTORY_VERSION,
        "trained_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "trained_by": __version__,
        "read_options": asdict(dataset.options),
        "rows": len(docs),
    }
    if dataset.task == "regression":
        history["means"] = {
            name: float(np.mean([doc.cats[name] for doc in docs if name in doc.cats]))
            for name in dataset.labels
        }
    elif dataset.task == "tagger":
        tags = (token.tag_ for doc in docs for token in doc if token.tag)
        history["label_counts"] = dict(Counter(tags))
    else:
        labels = (name for doc in docs for name in doc_labels(doc, dataset.task))
        history["label_counts"] = dict(Counter(labels))
    return history
