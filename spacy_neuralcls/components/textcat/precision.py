"""The threshold at which a precision can be promised, by a confidence bound.

This is Learn then Test (Angelopoulos et al., 2021): binomial tests of ever lower
thresholds, in fixed sequences from a few starts that share the risk.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from ..scores import precision_curve

# The chance that the true precision is lower than promised.
RISK = 0.1
# Each sequence of tests starts at so many times the answers of the one before.
START_RATIO = 3
# One text's score can differ by this share with its place in a batch.
NOISE = 1e-5
# No probability reaches this.
NEVER = 2.0
MOST = 0.8


class Answers(NamedTuple):
    """For each threshold, highest first: how many answers reach it, and are right.

    `expected` is how many should be right in all, going by their scores.
    """

    counts: np.ndarray
    hits: np.ndarray
    thresholds: np.ndarray
    expected: float

    @classmethod
    def of(cls, scores: np.ndarray, right: np.ndarray, shares: np.ndarray) -> "Answers":
        """Tally the answers. Each counts for its share.

        The precision must also hold row by row, where a common text counts many times.
        """
        rows, right_rows, thresholds = precision_curve(scores, right, tolerance=NOISE)
        counts, hits = (
            precision_curve(scores, each, tolerance=NOISE)[1]
            for each in (shares, right * shares)
        )
        hits = np.minimum(hits, counts * right_rows / rows)
        return cls(counts, hits, thresholds, float(scores @ shares))

    def threshold(self, precision: float) -> float:
        """Find the lowest threshold that keeps `precision`, or else give `NEVER`."""
        if precision >= 1 or not len(self.counts):
            return NEVER
        # Fewer answers than this show nothing, even if all are right.
        least = math.log(RISK) / math.log(precision)
        runs = max(math.ceil(math.log(max(self.expected / least, 1), START_RATIO)), 1)
        risk = RISK / runs
        starts = math.log(risk) / math.log(precision) * START_RATIO ** np.arange(runs)
        # The chance of so many right answers, were their precision only as asked.
        chance = betainc(self.hits + 1e-12, self.counts - self.hits + 1, precision)
        fails = np.append(np.flatnonzero(chance > risk), len(chance))
        firsts = np.minimum(self.counts.searchsorted(starts), len(chance) - 1)
        ends = fails[fails.searchsorted(firsts)]
        passed = ends[ends > firsts]
        return float(self.thresholds[passed.max() - 1]) if len(passed) else NEVER

    def promise(self, precision: float) -> tuple[float, float]:
        """Find a threshold for `precision`, and how much of that it can promise.

        A lesser promise is a whole percentage, or 0. The threshold is then `NEVER`,
        unless only rows are lacking: `MOST` right answers lie above every wrong one.
        """
        if (threshold := self.threshold(precision)) != NEVER:
            return threshold, precision
        lower = (x / 100 for x in range(math.ceil(100 * precision) - 1, 0, -1))
        promised = next((x for x in lower if self.threshold(x) != NEVER), 0.0)
        is_clean = np.isclose(self.hits, self.counts)
        is_clean &= self.hits >= MOST * self.hits.max(initial=0)
        return float(self.thresholds[is_clean].min(initial=NEVER)), promised
