"""A classifier's labels and calibration, which turn logits into answers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...architectures.engine.text_reader import text_of
from ...runtime import readout as runtime
from ...runtime.decisions import CatsTask
from ...runtime.feature_columns import Column
from ..copies import group_by_truth
from ..scores import Scores, append_none, score_labels, score_numbers
from .calibration import UNCALIBRATED, fit_blend
from .targets import (
    ClassWeights,
    Target,
    class_weights,
    is_labelled,
    sparse_truth,
    true_labels,
    truth_matrix,
)
from .threshold_fitting import fit_thresholds
from .truth import Truth

FORMAT_VERSION = 1


def stack_members(network: np.ndarray, ngrams: np.ndarray | None = None) -> np.ndarray:
    """Stack the network's logits, the n-grams' and a constant: (3, texts, labels)."""
    ngrams = np.zeros_like(network) if ngrams is None else ngrams
    return np.stack([network, ngrams, np.ones_like(network)])


class Labeller:
    """Turns examples into training targets, and logits into calibrated scores.

    Its state is in `cfg`, which is also the component's, so spaCy saves and loads it.
    `member_logits` comes from `stack_members`, with a fourth row for feature columns.
    The `none_label` is learned like the other `labels`, but is not `shown`.
    """

    def __init__(self, task: CatsTask | None, none_label: str | None = None) -> None:
        self.none_label = none_label
        self.cfg: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "task": task,
            "labels": [],
            "class_weights": {},
            # In regression, each label's mean and standard deviation.
            "scales": {},
            "calibration": None,
            # Those that were assigned to `pipe.thresholds`.
            "thresholds": {},
        }

    @property
    def task(self) -> CatsTask:
        return self.cfg["task"]

    @property
    def labels(self) -> list[str]:
        return self.cfg["labels"]

    @property
    def shown(self) -> list[str]:
        return [label for label in self.labels if label != self.none_label]

    @property
    def has_none_class(self) -> bool:
        """Whether one of the exclusive outputs means that a text has no class."""
        return self.task == "textcat" and self.none_label in self.labels

    def has_no_class(self, target: Target) -> bool:
        if target.cats is None or self.task == "regression":
            return False
        true = {label for label, value in target.cats.items() if (value or 0) >= 0.5}
        if self.task == "textcat":
            return self.none_label in true
        is_known = target.complete or len(target.cats) >= len(self.shown)
        return true <= {self.none_label} and (is_known or bool(true))

    def check_labels(self, setting: str, names: Iterable[str]) -> None:
        if unknown := sorted(set(names).difference(self.labels)):
            raise ValueError(
                f"neural_textcat: {setting} names {unknown[0]!r}, which is not among "
                f"its {len(self.labels)} labels, such as {self.labels[:8]}."
            )

    def initialize(
        self, targets: Sequence[Target], task: CatsTask, weights: ClassWeights
    ) -> None:
        if task == "textcat" and len(self.labels) < 2:
            raise ValueError("neural_textcat needs two or more exclusive labels.")
        self.cfg.update(task=task, scales={}, calibration=None)
        labelled = [target for target in targets if is_labelled(target, task)]
        values = sparse_truth(labelled, self.labels, task)
        self.cfg["class_weights"] = class_weights(weights, values, self.labels, task)
        self.check_labels("class_weights", self.cfg["class_weights"])
        if task == "regression":
            counted = values.toarray()[[target.weight > 0 for target in labelled]]
            for label, column in zip(self.labels, counted.T, strict=True):
                if (known := column[~np.isnan(column)]).size:
                    scale = [float(known.mean()), float(known.std()) or 1.0]
                    self.cfg["scales"][label] = scale

    def truth(self, targets: Sequence[Target]) -> Truth:
        """The training targets, scaled in regression."""
        values = sparse_truth(targets, self.labels, self.task)
        if self.task == "regression":
            mean, deviation = self._scales()
            values = csr_array((values.toarray() - mean) / deviation)
        by_text = [t.weight * is_labelled(t, self.task) for t in targets]
        by_label = np.ones(len(self.labels))
        if given := self.cfg["class_weights"]:
            by_label = np.array([given.get(label, 1.0) for label in self.labels])
        return Truth(self.task, values, np.array(by_text, float), by_label)

    def logits(self, member_logits: np.ndarray) -> np.ndarray:
        """Calibrated logits or, in regression, numbers on the labels' own scale."""
        blend = self._blend()[: len(member_logits)]
        logits = np.einsum("p,ptl->tl", blend, member_logits)
        if self.task != "regression":
            return logits
        mean, deviation = self._scales()
        return logits * deviation + mean

    def scores(self, member_logits: np.ndarray) -> np.ndarray:
        """Probabilities or numbers, with a column for each label that is shown."""
        return self.activate(self.logits(member_logits))

    def activate(self, logits: np.ndarray) -> np.ndarray:
        return self._hide_none(runtime.activate(self.task, logits))

    def calibrate(
        self,
        targets: Sequence[Target],
        member_logits: np.ndarray,
        precision: float | None,
        *,
        has_vectors: bool,
    ) -> None:
        truth, weights = self.truth(targets).dense()
        # Topics scale every member, and the priors are for members at their full size.
        usual = float(np.median(member_logits[2, :, 0]))
        blend = fit_blend(
            self.task, member_logits / usual, truth, weights, has_vectors=has_vectors
        )
        blend = [weight / usual for weight in blend]
        fitted: dict = {"blend": blend, "precision": precision, "thresholds": {}}
        self.cfg["calibration"] = fitted
        if self.task != "regression":
            truth, shares = self._hide_none(truth), None
            if precision is not None:
                # Copies are right or wrong together, so they are one piece of evidence.
                groups = group_by_truth([text_of(x.doc) for x in targets], truth)
                shares = 1 / np.bincount(groups)[groups]
            thresholds, promised = fit_thresholds(
                self.task,
                self.scores(member_logits),
                truth,
                precision,
                has_none=self.has_none_class,
                shares=shares,
            )
            if promised != precision:
                fitted["promised"] = promised
            fitted["thresholds"] = dict(zip(self.shown, thresholds, strict=True))

    def thresholds(self, precision: float | None) -> dict[str, float]:
        fitted = self.cfg["calibration"] or {"precision": None, "thresholds": {}}
        # spaCy's JSON reads 0.95 back as 0.9500000000000001.
        if not math.isclose(fitted["precision"] or 0, precision or 0):
            raise ValueError(
                f"neural_textcat is not calibrated for precision = {precision}. "
                "Call its calibrate() with dev examples."
            )
        default = 0.5 if self.task == "multilabel" or self.has_none_class else 0.0
        return {label: fitted["thresholds"].get(label, default) for label in self.shown}

    def compile(
        self,
        thresholds: Mapping[str, float],
        precision: float | None,
        columns: Sequence[Column],
    ) -> runtime.Readout:
        """Give the labels, calibration and thresholds in the engine's form."""
        means, deviations = self._scales().tolist()
        *blend, share = self._blend()
        return runtime.Readout(
            task=self.task,
            labels=[*self.labels],
            blend=blend,
            means=means,
            deviations=deviations,
            thresholds=[float(thresholds.get(label, 0.5)) for label in self.labels],
            precision=precision,
            scores_empty_texts=self.task == "regression",
            none_label=self.none_label if self.none_label in self.labels else None,
            columns=[replace(x, weights=share * x.weights) for x in columns],
        )

    def evaluate(
        self,
        targets: Sequence[Target],
        member_logits: np.ndarray,
        thresholds: Mapping[str, float],
    ) -> Scores:
        scores = self.scores(member_logits)
        if self.task == "regression":
            return score_numbers(truth_matrix(targets, self.labels, self.task), scores)
        # A true label that the model lacks is a column that it never chooses.
        unseen = sorted(true_labels(targets).difference(self.labels))
        chosen = scores >= np.array([thresholds[label] for label in self.shown])
        if self.task == "textcat":
            chosen &= scores == scores.max(axis=1, keepdims=True)
        labels, padding = self.shown + unseen, ((0, 0), (0, len(unseen)))
        scores, chosen = np.pad(scores, padding), np.pad(chosen, padding)
        if self.has_none_class:
            labels.append(str(self.none_label))
            scores, chosen = append_none(scores, chosen)
        return score_labels(
            truth_matrix(targets, labels, self.task),
            scores,
            chosen,
            labels,
            exclusive=self.task == "textcat",
            has_none=self.has_none_class,
        )

    def _hide_none(self, values: np.ndarray) -> np.ndarray:
        return runtime.hide_none(values, self.labels, self.none_label)

    def _blend(self) -> Sequence[float]:
        """Give four weights. The last, of any feature columns, is 1 unless fitted."""
        return [*(self.cfg["calibration"] or {}).get("blend", UNCALIBRATED), 1.0][:4]

    def _scales(self) -> np.ndarray:
        scales = self.cfg["scales"]
        return np.array([scales.get(label, (0.0, 1.0)) for label in self.labels]).T
