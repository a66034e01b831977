"""The scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.metaestimators import available_if

from ..data.arrays import LabelCodec, column_titles
from ..data.options import Task
from ..messages import listed
from ..runtime.forms import find_blanks
from .base import TextEstimator
from .inputs import check_columns, row_weights
from .stored import Record, describe_codec, make_codec


@dataclass(kw_only=True, repr=False, eq=False)
class TextClassifier(ClassifierMixin, TextEstimator):
    """A text classifier, for one label a text or for several.

    `X` is a list, array or Series of texts, or a table of text columns, which are
    joined, and of any feature columns. The best step and the calibration come from a
    held-out share of the rows or, if they are few, from cross-validation.

    Args:
        arch: The network, such as "bilstm", "cnn" or "mlp".
        base: A file from `pretrain`, or `False` for none. English has its own.
        vectors: A spaCy package or folder with word vectors, to use instead of a base.
        balance: Weight rare labels as much as common ones.
        precision: Abstain so that this share of the answers is right, such as 0.95.
        none_label: The class in `y` of the texts that belong to no other. `predict`
            gives it wherever it abstains.
        feature_columns: The columns of a frame to read as categories or numbers. By
            default, a frame with numbers has those, and its categories, read so.
        inner_folds: Cross-validate few rows. `False` is quicker, as for a grid search.
        dropout: The share of activations to drop. By default, the recipe chooses it.
        learn_rate: The optimizer's rate. By default, the recipe chooses it.
        max_steps: The most steps of training. By default, they follow the rows.
        lang: The language whose tokenizer to use.
        random_state: The seed of the split and of training, as `seed` is for `train`.
        gpu_id: The GPU to use, or -1 for the CPU.
        verbose: Print what was found in the data, and the steps.

    Attributes:
        classes_: The sorted labels or, if `y` was a matrix of 0s and 1s, its columns'
            names or numbers.
        nlp_: The trained spaCy pipeline.
        n_features_in_: The number of columns.
        feature_names_in_: Their names, if `X` was a data frame.
    """

    balance: bool = False
    precision: float | None = None
    none_label: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TextClassifier":
        """Train a new model.

        Args:
            X: The texts, of the shape (rows,) or (rows, columns).
            y: A label for each row. For several labels, a list or set of them for
                each row, or a matrix of 0s and 1s of the shape (rows, classes).
            sample_weight: How much each row counts, from 0.
        """
        codec = LabelCodec.of(y)
        truth, names = codec.encode(y), codec.names
        is_single = codec.form == "single"
        if is_single and len(names) < 2:
            raise ValueError(f"y needs two or more classes, but has {listed(names)}.")
        labels: list[Any]
        if is_single:
            labels = [names[column] for column in truth.argmax(axis=1)]
        else:
            labels = [dict(zip(names, row, strict=True)) for row in truth.tolist()]
        targets = [{"label": label} for label in labels]
        task: Task = "textcat" if is_single else "multilabel"
        weights = row_weights(sample_weight, len(targets))
        check_consistent_length(truth, weights)
        # Training refuses weights that add up to nothing, and says why.
        priors = np.average(truth, 0, weights if np.any(weights) else None)
        state = describe_codec(codec) | {"names": names, "priors": priors}
        self._fit(X, targets, weights, task, state, none_label=self._none_name(codec))
        return self

    def _none_name(self, codec: LabelCodec) -> str | None:
        """Find what the pipeline calls the class `none_label`."""
        if self.none_label is None:
            return None
        if self.none_label not in (classes := codec.classes.tolist()):
            cause = f"none_label is {self.none_label!r}, but y has only"
            raise ValueError(f"{cause} {listed(classes, 20)}.")
        return codec.names[classes.index(self.none_label)]

    def _restore(self, record: Record) -> None:
        super()._restore(record)
        self._codec, self._priors = make_codec(record), np.array(record["priors"])
        self.classes_ = self._codec.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities. A blank text gets each class's share of `y`.

        Args:
            X: Texts, with as many columns as in `fit`.

        Returns:
            An array of (rows, classes), in the order of `classes_`. With one label a
            text, each row adds up to 1.
        """
        return self._probabilities(self._texts(X))

    @available_if(lambda self: self._codec.form != "single")
    def decision_function(self, X: Any) -> np.ndarray:
        """Each label's log-odds, where a text may have several.

        scikit-learn's scorers rank by these. Of two labels' probabilities they would
        keep only the second.

        Args:
            X: Texts, with as many columns as in `fit`.

        Returns:
            An array of (rows, classes), in the order of `classes_`.
        """
        limits = np.finfo(float)
        return logit(self.predict_proba(X).clip(limits.tiny, 1 - limits.eps))

    def predict(self, X: Any) -> Any:
        """Each text's likeliest label, or all the labels that reach their thresholds.

        Args:
            X: Texts, with as many columns as in `fit`.

        Returns:
            Labels of the type and in the form that `y` had. Where the model abstains,
            that is `none_label` or, without one, "" among strings and -1 among numbers.
        """
        texts = self._texts(X)
        scores, none = self._probabilities(texts), self._none_column
        thresholds = self._model.thresholds
        needed = [thresholds.get(name, np.inf) for name in self._names]
        chosen = scores >= needed
        is_single = self._codec.form == "single"
        if is_single and none is None and not any(thresholds.values()):
            return self._codec.decode(scores)
        chosen[find_blanks(texts)] = False
        if is_single:
            best = np.where(np.isfinite(needed), scores, -1).argmax(axis=1)
            chosen &= np.arange(len(needed)) == best[:, None]
        abstains = chosen.sum(axis=1) == 0
        if none is not None:
            chosen[:, none] = abstains
        labels = self._codec.decode(chosen)
        if is_single and none is None:
            return _mark_abstentions(labels, abstains, self.classes_)
        return labels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. With several labels, a row is right only if all of them are.

        Args:
            X: Texts, with as many columns as in `fit`.
            y: The true labels, in the form that `fit` had.
            sample_weight: How much each row counts.
        """
        predicted = self.predict(X)
        if self._codec.form == "indicators" and self.classes_.dtype == object:
            check_columns("y", column_titles(y), self.classes_.tolist())
        if not isinstance(self._codec.form, type):
            return accuracy_score(y, predicted, sample_weight=sample_weight)
        right = [set(a) == set(b) for a, b in zip(y, predicted, strict=True)]
        return float(np.average(right, weights=sample_weight))

    @property
    def _none_column(self) -> int | None:
        name = self._model.none_label
        return self._names.index(name) if name in self._names else None

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        scores = self._scores(texts)
        if (none := self._none_column) is not None:
            is_single = self._codec.form == "single"
            rest = 1 - scores.sum(axis=1) if is_single else (1 - scores).prod(axis=1)
            scores[:, none] = rest.clip(0)
        scores[find_blanks(texts)] = self._priors
        if self._codec.form == "single":
            # The engine's float32 would miss 1 by more than scikit-learn allows.
            scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _mark_abstentions(
    labels: np.ndarray, abstains: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """Put in a value that is no class, but of their kind, so that scorers take it."""
    known = classes.tolist()
    mark: Any = "" if isinstance(known[0], str) else -1
    while mark in known:
        mark += "?" if isinstance(mark, str) else -1
    return np.where(
        abstains, np.array(mark, object if isinstance(mark, str) else int), labels
    )
