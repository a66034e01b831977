"""Reading labelled rows for a loaded model, and scoring it on them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..architectures.excerpts import tree_keys
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.files.inputs import Inputs
from ..data.labels.none_label import check_none_label
from ..data.options import ReadOptions, rename_pairs
from ..data.split import fit_to_score
from ..messages import Report, listed, option
from ..models.model import Model
from ..models.pipeline import PipelineModel
from .collect import collect_results
from .metrics import Metrics, score_results
from .parser import ParserEvaluation, evaluate_parser
from .report import tables
from .report.page import render_fragment, render_report
from .results import Results
from .summary import describe_scores, find_warnings, show_score, summarise


class Evaluation(Metrics):
    """The scores of a classifier, a regressor or a tagger, and ways to show them."""

    @classmethod
    def of(cls, results: Results) -> "Evaluation":
        return cls(**vars(score_results(results)))

    @property
    def warnings(self) -> list[str]:
        """Signs that the model is of less use than its scores seem to say."""
        return find_warnings(self)

    def summary(self) -> list[str]:
        """Return the lines that `neuralcls evaluate` prints."""
        return summarise(self)

    def to_dict(self) -> dict[str, Any]:
        """Return what `neuralcls evaluate --json` writes."""
        return self.scores | {
            "texts_per_second": self.texts_per_second,
            "texts": len(self.results.texts),
            "headline": self.headline._asdict(),
            "baseline_label": self.guess,
            "unseen_labels": self.results.unseen,
            "warnings": self.warnings,
        }

    def to_html(self) -> str:
        """Render the report, as one page. It quotes texts."""
        return render_report(self)

    def __repr__(self) -> str:
        shown = (f"{x.name} {show_score(self, x.value)}" for x in self.measures)
        count = len(self.results.texts)
        return f"<Evaluation of {count:,} text(s): {', '.join(shown)}>"

    def _repr_html_(self) -> str:
        warnings, total = self.warnings, len(self.results.labels)
        if unseen := self.results.unseen:
            cause = f"Training never saw {listed(unseen)}, so they count as errors."
            warnings.append(cause)
        lines = describe_scores(self)
        return render_fragment(lines, warnings, tables.scores(self), total)


def read_for_model(
    model: Model,
    source: Inputs,
    options: ReadOptions,
    report: Report,
    *,
    none_label: str | None = None,
) -> Dataset:
    """Read labelled rows with the model's task, labels and columns."""
    known = model.none_label or none_label
    if none_label is not None:
        check_none_label(none_label, model.task, model.labels)
        if none_label != known:
            renames = (*rename_pairs(options.rename_labels), (none_label, str(known)))
            options = replace(options, rename_labels=renames)
    dataset = read_dataset(
        source,
        blank_pipeline(model.lang),
        options,
        task=model.task,
        known_labels=model.labels if known is None else [*model.labels, known],
        remembered=ReadOptions.of_model(model),
        report=report,
    )
    if none_label is not None and known not in dataset.labels:
        report(f"Warning: no row has the label {listed([none_label])}.")
    return fit_to_score(dataset, report)


def assess(
    model: Model,
    dataset: Dataset,
    *,
    gold_trees: bool = False,
    none_label: str | None = None,
    held_out_logits: np.ndarray | None = None,
) -> Evaluation | ParserEvaluation:
    """Score a loaded model on rows that are already read.

    Args:
        model: Any kind of model.
        dataset: The rows, read for the model's task.
        gold_trees: Whether a tree encoder gets the dataset's own tokens and trees.
        none_label: The label of rows that belong to no class, if the model has none.
        held_out_logits: Logits from cross-validation, which replace the model's own.
    """
    pipeline = model if isinstance(model, PipelineModel) else None
    if gold_trees:
        name = option("gold_trees")
        if not pipeline or model.task == "parser" or not tree_keys(pipeline.pipe.model):
            raise ValueError(f"{name} is for a model with a tree encoder.")
        require_trees(dataset, name)
    if pipeline and model.task == "parser":
        return evaluate_parser(pipeline, dataset)
    return evaluate_dataset(
        model,
        dataset,
        gold_trees=gold_trees,
        none_label=none_label,
        held_out_logits=held_out_logits,
    )


def evaluate_dataset(model: Model, dataset: Dataset, **options: Any) -> Evaluation:
    """Score any model but a parser. The options are those of `assess`."""
    return Evaluation.of(collect_results(model, dataset, **options))
