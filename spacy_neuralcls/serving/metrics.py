"""What Prometheus is told: the requests, and drift from training."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..runtime.drift import Share
from .served import Reloader

PREFIX = "neuralcls_"
LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5)
COUNTS = {
    "texts": "Texts that are not blank.",
    "unanswered": "Texts that were given no label.",
    "words": "Words in the texts.",
    "unknown_words": "Words that the training texts lack.",
}


class Metrics(Collector):
    """The counts of texts start again with each model, whose labels may differ."""

    def __init__(self, reloader: Reloader) -> None:
        self._reloader = reloader
        self.statuses = Counter({200: 0})
        self.registry = CollectorRegistry()
        self.latency = Histogram(
            PREFIX + "request_seconds",
            "Time to answer /predict.",
            buckets=LATENCY_BUCKETS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        traffic, reloads = self._reloader.current.traffic, self._reloader.reloads
        yield _counter("requests", "Requests to /predict.", "status", self.statuses)
        yield _counter("reloads", "Changes of the model's file.", "outcome", reloads)
        yield _counter("answers", "Texts given each label.", "label", traffic.answers)
        for name, meaning in COUNTS.items():
            yield CounterMetricFamily(PREFIX + name, meaning, traffic.counts[name])
        by_label = {(name,): share for name, share in traffic.labels().items()}
        yield from _shares("label", "texts given each label", by_label, "label")
        yield from _shares(
            "unanswered", "texts with no label", {(): traffic.unanswered()}
        )
        yield from _shares(
            "unknown_word", "unknown words", {(): traffic.unknown_words()}
        )


def _counter(name: str, meaning: str, key: str, counts: dict) -> Metric:
    family = CounterMetricFamily(PREFIX + name, meaning, labels=[key])
    for value, count in counts.items():
        family.add_metric([str(value)], count)
    return family


def _shares(
    name: str, meaning: str, shares: dict[tuple, Share], *keys: str
) -> Iterator[Metric]:
    for field, infix, when in (
        ("now", "", "since the model was loaded"),
        ("training", "training_", "at training"),
    ):
        family = GaugeMetricFamily(
            f"{PREFIX}{infix}{name}_share",
            f"The share of {meaning}, {when}.",
            labels=keys,
        )
        for values, share in shares.items():
            if (value := getattr(share, field)) is not None:
                family.add_metric(values, value)
        yield family
