"""What a model records of its training, in `meta.json` and in its file."""

import base64
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timezone
from typing import Any

import numpy as np

from .. import __version__
from ..data.dataset import Dataset
from ..data.split import doc_labels
from ..runtime.forms import normalize

# Where `train` keeps, in the pipeline's meta.json, what it learned of the data.
META_KEY = "neuralcls"
HISTORY_VERSION = 1
GRADIENTS_VERSION = 1
# In a student's history: the key of all that it came from.
STUDENT_KEY = "distilled_from"
# After cross-validation: the number of folds. The dev rows are then the training rows.
FOLDS_KEY = "folds"
# The smallest hashes of the training texts are a sample that any text can be tried on.
SAMPLED_HASHES = 2048
# Some texts recur in any two samples of real data.
MIN_OVERLAP = 0.05


def describe(dataset: Dataset) -> dict[str, Any]:
    """Record what later commands need, to find columns and work out a baseline."""
    docs = dataset.docs
    sample = np.unique(_hashes(dataset.texts))[:SAMPLED_HASHES]
    history: dict[str, Any] = {
        "version": HISTORY_VERSION,
        "trained_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "trained_by": __version__,
        "read_options": asdict(dataset.options),
        "rows": len(docs),
        "text_hashes": base64.b64encode(sample.tobytes()).decode("ascii"),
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


def dev_score(history: Mapping[str, Any]) -> float:
    """Return the score of the step whose weights were kept."""
    scores = {point["step"]: point["score"] for point in history["curve"]}
    return float(scores[history["best_step"]])


def describe_training(history: Mapping[str, Any]) -> str | None:
    """Describe a model's training in a line, if it has a record of that."""
    if "trained_at" not in history:
        return None
    kind = "cross-validated" if FOLDS_KEY in history else "dev"
    when = datetime.fromisoformat(history["trained_at"])
    return (
        f"The model was trained at {when:%Y-%m-%d %H:%M} UTC by spacy_neuralcls "
        f"{history['trained_by']}, on {history['rows']:,} rows. Its {kind} "
        f"{history['score_name']} was {history['dev_score']:.3f}."
    )


def overlap_warning(history: Mapping[str, Any], texts: Sequence[str]) -> str | None:
    """Return a warning if the model was trained on many of these texts."""
    sample = sampled_hashes(history)
    if not len(sample):
        return None
    hashes, is_whole = _hashes(texts), len(sample) < SAMPLED_HASHES
    tried = hashes if is_whole else hashes[hashes <= sample[-1]]
    share = np.isin(tried, sample).sum() / max(len(tried), 1)
    if share < MIN_OVERLAP:
        return None
    return (
        f"The model was trained on {'' if is_whole else 'about '}{share:.0%} of these "
        "texts, so it scores higher here than it will on new ones."
    )


def sampled_hashes(history: Mapping[str, Any]) -> np.ndarray:
    return np.frombuffer(base64.b64decode(history.get("text_hashes", "")), "<u4")


def text_hash(text: str) -> int:
    return zlib.crc32(normalize(text).encode("utf-8", "surrogatepass"))


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(text_hash, texts), "<u4")
