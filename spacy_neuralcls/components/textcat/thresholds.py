"""The thresholds that a user sets on `neural_textcat`, and how they are saved."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from .settings import NAME


class Thresholds(dict[str, float]):
    """Each label's threshold. An assignment also goes to `assign`, which may refuse."""

    def __init__(
        self, values: Mapping[str, float], assign: Callable[[dict[str, float]], None]
    ) -> None:
        super().__init__(values)
        self._assign = assign

    def __setitem__(self, label: str, value: float) -> None:
        self.update({label: value})

    def update(self, *args: Any, **kwargs: Any) -> None:
        values = dict(*args, **kwargs)
        self._assign(values)
        super().update(values)

    def __ior__(self, values: Any) -> "Thresholds":  # type: ignore[override, misc]
        self.update(values)
        return self

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


def record_assignments(
    values: Mapping[str, float], configured: Mapping[str, float]
) -> dict[str, list[str]]:
    """For the component's `cfg`: each value, with the config's that it replaces.

    Both are text, because spaCy's JSON does not keep a float's last digit.
    """
    for label, value in values.items():
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and 0 <= value <= 1):
            raise ValueError(
                f"{NAME}: the threshold of {label!r} must be a probability, but is "
                f"{value!r}."
            )
    return {
        label: [repr(float(value)), _describe(configured.get(label))]
        for label, value in values.items()
    }


def read_assignments(
    records: Mapping[str, list[str]], configured: Mapping[str, float]
) -> dict[str, float]:
    """The assigned thresholds, except those that the config has since overridden."""
    return {
        label: float(value)
        for label, (value, replaced) in records.items()
        if replaced == _describe(configured.get(label))
    }


def _describe(threshold: float | None) -> str:
    return "" if threshold is None else f"{threshold:.9g}"
