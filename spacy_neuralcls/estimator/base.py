"""What the estimators share: training, saving and pickling."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted
from spacy.language import Language

from ..components.tokenizer import blank_pipeline
from ..data.arrays import column_titles, table_cells, text_cells
from ..data.dataset import read_dataset
from ..data.options import Task
from ..messages import InputError, check_type, listed, silent
from ..models.corpus import read_files
from ..models.features import attach_features
from ..models.history import META_KEY
from ..models.pipeline import PipelineModel
from ..models.saving import Packed
from ..runtime.forms import find_blanks
from ..training.archs import DEFAULT_ARCH, Arch
from ..training.fitting import fit
from ..training.options import OPTION_NAMES, TrainingOptions
from ..training.output import Fitted, check_folder
from ..training.plan import make_plan
from .columns import find_features
from .inputs import check_inputs, join_rows, training_rows
from .settings import plan_without_folds, tuned_config
from .stored import Record, read_record, write_record

# In the history: where the feature columns are among those of `X`.
POSITIONS_KEY = "feature_positions"

Estimator = TypeVar("Estimator", bound="TextEstimator")


# scikit-learn has its own repr, and compares estimators by identity.
@dataclass(kw_only=True, repr=False, eq=False)
class TextEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """What the estimators share. Parameters pass to training by their names."""

    arch: Arch = DEFAULT_ARCH
    base: str | Path | bool | None = True
    vectors: str | Path | None = None
    feature_columns: str | Sequence[str] | None = None
    inner_folds: bool = True
    dropout: float | None = None
    learn_rate: float | None = None
    max_steps: int | None = None
    lang: str = "en"
    random_state: int | np.random.RandomState | None = 0
    gpu_id: int = -1
    verbose: bool = False

    @property
    def nlp_(self) -> Language:
        """The trained spaCy pipeline."""
        check_is_fitted(self)
        return self._model.nlp

    def transform(self, X: Any) -> np.ndarray:
        """Give each text the vector that the trained network's last layer reads.

        Args:
            X: Texts, with as many columns as in `fit`.

        Returns:
            An array of (rows, width). A row has length 1, or is zeros for no text.
        """
        texts = self._texts(X)
        return self._model.embed(texts)

    @property
    def _n_features_out(self) -> int:
        return self._model.embed([]).shape[1]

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

    @classmethod
    def load(cls: type[Estimator], folder: str | Path) -> Estimator:
        """Load the fitted estimator that `save` wrote, or a model from `train`.

        Args:
            folder: The folder, or its `model-best`.
        """
        model = PipelineModel(folder)
        is_classifier = model.task in ("textcat", "multilabel")
        if not model.has_scores or is_classifier != hasattr(cls, "predict_proba"):
            cause = f"its task is {model.task}, which {cls.__name__} does not do."
            raise InputError(Path(folder), cause)
        record, estimator = read_record(model), cls()
        # `calibrate` may have changed the precision since.
        params = record["params"] | {
            "precision": model.precision and round(model.precision, 12)
        }
        estimator.set_params(
            **{k: params.get(k, v) for k, v in estimator.get_params().items()}
        )
        estimator._model, estimator._corpus = model, {}
        if (rows := model.find_rows("train")) and rows.parent == model.location.corpus:
            estimator._corpus = read_files(rows.parent)
        estimator._restore(record)
        return estimator

    def _restore(self, record: Record) -> None:
        """Set the fitted attributes, from what `_fit` records."""
        self._names, self.n_features_in_ = record["names"], record["columns"]
        self.__dict__.pop("feature_names_in_", None)
        if record["titles"]:
            self.feature_names_in_ = np.array(record["titles"], object)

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
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = self.gpu_id >= 0
        return tags

    def _fit(
        self,
        X: Any,
        targets: list[dict[str, Any]],
        weights: np.ndarray | None,
        task: Task,
        state: Record,
        **options_given: Any,
    ) -> None:
        """Train on `X` and each row's label columns.

        `state` is what the subclass restores itself from. Its "names" are the labels.
        """
        check_type("inner_folds", self.inner_folds, bool | np.bool_, "True or False")
        names, params, seed = state["names"], self.get_params(), self._seed()
        features = find_features(X, self.feature_columns)
        cells, titles = text_cells(X, features), column_titles(X)
        check_consistent_length(cells, targets, weights)
        rows, options = training_rows(cells, titles, targets, weights, features)
        if blanks := find_blanks(join_rows(cells, features)):
            message = f"Left out the row(s) of X with no text: {listed(blanks)}."
            warnings.warn(message, stacklevel=3)
        report = print if self.verbose else silent
        settings = {
            k: v for k, v in params.items() if k in OPTION_NAMES
        } | options_given
        asked = TrainingOptions(**settings, options=options, seed=seed)
        nlp = blank_pipeline(self.lang)
        data = read_dataset(
            rows, nlp, options, task=task, spellings=names, report=report
        )
        plan = (make_plan if self.inner_folds else plan_without_folds)(
            data, asked, report
        )
        config = tuned_config(plan, params)
        report(plan.describe(config))
        fitted = fit(plan, config, progress=self.verbose)
        if features:
            fitted.nlp.meta[META_KEY][POSITIONS_KEY] = features
        # The pipeline that was trained has every word of the data in its vocab.
        self._model = PipelineModel(Packed.of(fitted.nlp).load())
        self._corpus = fitted.corpus
        state = state | {"columns": cells.shape[1], "titles": titles}
        if isinstance(self.random_state, np.random.RandomState):
            params["random_state"] = seed
        write_record(self._model, params, state)
        self._restore(state)

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _texts(self, X: Any) -> list[str]:
        check_is_fitted(self)
        check_inputs(self, X, table_cells(X))
        names = self._model.feature_columns
        # After `train`, they follow the text columns.
        last = range(self.n_features_in_ - len(names), self.n_features_in_)
        features = self._model.history.get(POSITIONS_KEY, last)
        cells = text_cells(X, features)
        if not (names and len(cells)):
            return join_rows(cells)
        columns = dict(zip(names, cells.T[[*features]], strict=True))
        return attach_features(join_rows(cells, features), columns, names)

    def _scores(self, texts: list[str]) -> np.ndarray:
        """Score in the order of `y`. A class that had only blank texts gets 0."""
        scores = np.zeros((len(texts), len(self._names)))
        columns = [self._names.index(label) for label in self._model.labels]
        scores[:, columns] = self._model.scores(texts)
        return scores
