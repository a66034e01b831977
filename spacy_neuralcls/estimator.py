"""scikit-learn estimators that train as `neuralcls train` does."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from spacy.language import Language

from .components.tokenizer import blank_pipeline
from .data.arrays import (
    LabelCodec,
    column_titles,
    distinct_names,
    number_columns,
    text_cells,
)
from .data.cells import join_text
from .data.dataset import read_dataset
from .data.labels.spellings import fold
from .data.options import ReadOptions, Task
from .data.places import IN_MEMORY
from .messages import listed, silent
from .models.pipeline import PipelineModel
from .models.saving import Packed
from .runtime.forms import find_blanks
from .training.archs import DEFAULT_ARCH, Arch
from .training.fitting import fit
from .training.options import OPTION_NAMES, TrainingOptions
from .training.output import Fitted, check_folder
from .training.plan import make_plan

WEIGHT_COLUMN = "sample_weight"


# scikit-learn has its own repr, and compares estimators by identity.
@dataclass(kw_only=True, repr=False, eq=False)
class _TextEstimator(BaseEstimator):
    """What the estimators share. Parameters pass to training by their names."""

    arch: Arch = DEFAULT_ARCH
    base: str | Path | bool | None = True
    vectors: str | Path | None = None
    lang: str = "en"
    random_state: int | np.random.RandomState | None = 0
    gpu_id: int = -1
    verbose: bool = False

    @property
    def nlp_(self) -> Language:
        """The trained spaCy pipeline."""
        check_is_fitted(self)
        return self._model.nlp

    def save(
        self, folder: str | Path, *, force: bool = False, rows: bool = False
    ) -> None:
        """Write the pipeline `model-best` and the file `model.ncls`, as `train` does.

        Args:
            folder: The output folder.
            force: Replace an earlier model in it.
            rows: Write the training rows too, as `corpus`, to continue from later.
        """
        check_is_fitted(self)
        if rows and not self._corpus:
            raise ValueError(
                "A pickled or copied estimator has no training rows to save. Save the "
                "one that was fitted, or leave out rows=True."
            )
        fitted = Fitted(self.nlp_, self._corpus if rows else {})
        fitted.save(check_folder(Path(folder), force=force))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state.update(_model=Packed.of(self.nlp_), _corpus={})
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            state = state | {"_model": PipelineModel(state["_model"].load())}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.non_deterministic = self.gpu_id >= 0
        return tags

    def _fit(
        self,
        X: Any,
        targets: list[dict[str, Any]],
        weights: np.ndarray | None,
        task: Task,
        names: list[str],
    ) -> None:
        """Train on `X` and each row's label columns, with `names` as the labels."""
        cells, titles = text_cells(X), column_titles(X)
        check_consistent_length(cells, targets, weights)
        rows, options = _table(cells, titles, targets, weights)
        if blanks := find_blanks(_join(cells)):
            message = f"Left out the row(s) of X with no text: {listed(blanks)}."
            warnings.warn(message, stacklevel=3)
        report = print if self.verbose else silent
        settings = {k: v for k, v in self.get_params().items() if k in OPTION_NAMES}
        asked = TrainingOptions(**settings, options=options, seed=self._seed())
        nlp = blank_pipeline(self.lang)
        data = read_dataset(
            rows, nlp, options, task=task, spellings=names, report=report
        )
        plan = make_plan(data, asked, report)
        report(plan.describe())
        fitted = fit(plan, progress=self.verbose)
        # The pipeline that was trained has every word of the data in its vocab.
        self._model = PipelineModel(Packed.of(fitted.nlp).load())
        self._corpus, self._names = fitted.corpus, names
        self.n_features_in_ = cells.shape[1]
        if titles:
            self.feature_names_in_ = np.array(titles, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _texts(self, X: Any) -> list[str]:
        check_is_fitted(self)
        cells, titles = text_cells(X), column_titles(X)
        _check_columns("X", titles, list(getattr(self, "feature_names_in_", ())))
        if len(cells) and cells.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {cells.shape[1]} text column(s), but fit had "
                f"{self.n_features_in_}."
            )
        return _join(cells)

    def _scores(self, texts: list[str]) -> np.ndarray:
        """Score in the order of `y`. A class that had only blank texts gets 0."""
        scores = np.zeros((len(texts), len(self._names)))
        columns = [self._names.index(label) for label in self._model.labels]
        scores[:, columns] = self._model.scores(texts)
        return scores


@dataclass(kw_only=True, repr=False, eq=False)
class TextClassifier(ClassifierMixin, _TextEstimator):
    """A text classifier, for one label a text or for several.

    `X` is a list, array or Series of texts, or a table of text columns, which are
    joined. The best step and the calibration come from a held-out share of the rows or,
    if they are few, from cross-validation.

    Args:
        arch: The network, such as "bilstm", "cnn" or "mlp".
        base: A file from `pretrain`, or `False` for none. English has its own.
        vectors: A spaCy package or folder with word vectors, to use instead of a base.
        balance: Weight rare labels as much as common ones.
        lang: The language whose tokenizer to use.
        random_state: The seed of the split and of training, as `seed` is for `train`.
        gpu_id: The GPU to use, or -1 for the CPU.
        verbose: Print what was found in the data, and the steps.

    Attributes:
        classes_: The sorted labels or, if `y` was a matrix of 0s and 1s, its columns'
            names or numbers.
        nlp_: The trained spaCy pipeline.
        n_features_in_: The number of text columns.
        feature_names_in_: Their names, if `X` was a data frame.
    """

    balance: bool = False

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
        weights = _weights(sample_weight, len(targets))
        self._fit(X, targets, weights, task, names)
        self.classes_, self._codec = codec.classes, codec
        self._priors = np.average(truth, axis=0, weights=weights)
        return self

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
            Labels of the type and in the form that `y` had.
        """
        texts = self._texts(X)
        scores = self._probabilities(texts)
        if self._codec.form == "single":
            return self._codec.decode(scores)
        thresholds = self._model.thresholds
        needed = [thresholds.get(name, np.inf) for name in self._names]
        chosen = scores >= needed
        chosen[find_blanks(texts)] = False
        return self._codec.decode(chosen)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. With several labels, a row is right only if all of them are.

        Args:
            X: Texts, with as many columns as in `fit`.
            y: The true labels, in the form that `fit` had.
            sample_weight: How much each row counts.
        """
        predicted = self.predict(X)
        if self._codec.form == "indicators" and self.classes_.dtype == object:
            _check_columns("y", column_titles(y), self.classes_.tolist())
        if not isinstance(self._codec.form, type):
            return accuracy_score(y, predicted, sample_weight=sample_weight)
        right = [set(a) == set(b) for a, b in zip(y, predicted, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        scores = self._scores(texts)
        scores[find_blanks(texts)] = self._priors
        if self._codec.form == "single":
            # The engine's float32 would miss 1 by more than scikit-learn allows.
            scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class TextRegressor(RegressorMixin, _TextEstimator):
    """Predicts one or more numbers for a text. `score` gives R².

    `X` is as for `TextClassifier`, and so are the attributes other than `classes_`.

    Args:
        arch: The network, such as "bilstm", "cnn" or "mlp".
        base: A file from `pretrain`, or `False` for none. English has its own.
        vectors: A spaCy package or folder with word vectors, to use instead of a base.
        lang: The language whose tokenizer to use.
        random_state: The seed of the split and of training, as `seed` is for `train`.
        gpu_id: The GPU to use, or -1 for the CPU.
        verbose: Print what was found in the data, and the steps.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TextRegressor":
        """Train a new model.

        Args:
            X: The texts, of the shape (rows,) or (rows, columns).
            y: Numbers, of the shape (rows,) or (rows, targets).
            sample_weight: How much each row counts, from 0.
        """
        values, names = number_columns(y)
        rows = values.reshape(len(values), len(names)).tolist()
        targets = [dict(zip(names, row, strict=True)) for row in rows]
        weights = _weights(sample_weight, len(targets))
        self._fit(X, targets, weights, "regression", names)
        self._row_shape = values.shape[1:]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each text's numbers.

        Args:
            X: Texts, with as many columns as in `fit`.

        Returns:
            An array of (rows,) or (rows, targets), as `y` was.
        """
        scores = self._scores(self._texts(X))
        return scores.reshape(len(scores), *self._row_shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    if np.ndim(sample_weight) == 0:
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, input_name=WEIGHT_COLUMN)
    if weights.ndim > 1:
        raise ValueError("sample_weight must have one number for each row.")
    return weights.astype(float)


def _table(
    cells: np.ndarray,
    titles: list[str] | None,
    targets: list[dict[str, Any]],
    weights: np.ndarray | None,
) -> tuple[list[dict[str, Any]], ReadOptions]:
    """Make rows to train on, with the columns that a saved model will look for."""
    taken = {*map(fold, targets[0]), WEIGHT_COLUMN}
    columns = distinct_names(titles or (), cells.shape[1], "text")
    while taken.intersection(map(fold, columns)):
        columns = [f"{name}_text" for name in columns]
    rows = [
        dict(zip(columns, texts, strict=True)) | target
        for texts, target in zip(cells.tolist(), targets, strict=True)
    ]
    if weights is not None:
        for row, weight in zip(rows, weights.tolist(), strict=True):
            row[WEIGHT_COLUMN] = weight
    return rows, ReadOptions(
        text_columns=tuple(columns),
        label_columns=tuple(targets[0]),
        weight_column=None if weights is None else WEIGHT_COLUMN,
    )


def _check_columns(name: str, titles: list[str] | None, expected: list[str]) -> None:
    if titles and expected and titles != expected:
        raise ValueError(
            f"{name} has the columns {listed(titles)}, but fit had {listed(expected)}."
        )


def _join(cells: np.ndarray) -> list[str]:
    return [join_text(IN_MEMORY, i, row) for i, row in enumerate(cells.tolist())]
