"""Where a model's training texts lie, which shows how far off topic a new one is."""

import functools
from dataclasses import dataclass

import numpy as np

from .checks import check_array, require


@dataclass(frozen=True, eq=False)
class Topics:
    """The mean vector of each class, and the covariance around those means.

    `axes` whitens a vector, so that a squared length is a Mahalanobis distance.
    Within its `reaches` of one of the `centres`, a text is wholly on topic.
    """

    axes: np.ndarray
    centres: np.ndarray
    reaches: np.ndarray
    power: float
    # They apply under a precision, and go on when a threshold takes its place.
    always_apply: bool = False

    def __post_init__(self) -> None:
        check_array("the topics' centres", self.centres, "float16", None, None)
        count, width = self.centres.shape
        check_array("the topics' axes", self.axes, "float32", width, width)
        check_array("the topics' reaches", self.reaches, "float32", count)
        require((self.reaches > 0).all(), "reaches above 0")

    def apply_under(self, precision: float | None) -> bool:
        """Say whether they scale the logits of a model with this precision, or none."""
        return self.always_apply or precision is not None

    def closeness(self, vectors: np.ndarray) -> np.ndarray:
        """Give each text a factor for its logits, as (texts, 1).

        It is 1 within reach of a centre, and falls by a `power` of the distance beyond.
        """
        axes, centres = self._whitened
        points = vectors @ axes
        distances = (points**2).sum(1, keepdims=True) - 2 * points @ centres.T
        distances += (centres**2).sum(1)
        ratios = (distances / self.reaches).min(axis=1, keepdims=True)
        return (np.maximum(ratios, 1) ** -self.power).astype(np.float32)

    @functools.cached_property
    def _whitened(self) -> tuple[np.ndarray, np.ndarray]:
        # In double precision, since a distance is a small difference of large squares.
        axes = self.axes.astype(np.float64)
        return axes, self.centres @ axes
