"""The thresholds that a user sets on `neural_textcat`, and how they are saved."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from .labeller import Labeller
from .settings import NAME, Settings


class Thresholds(dict[str, float]):
    """Each label's threshold. An assignment is checked, and saved in the `cfg`.

    The config overrides a fitted threshold. Of the config and an assignment, the later
    wins, so each assignment is saved with the configured value that it replaced.
    """

    def __init__(self, labeller: Labeller, settings: Settings) -> None:
        self._labeller, self._configured = labeller, settings.thresholds
        fitted = labeller.thresholds(settings.precision)
        if settings.threshold is not None:
            fitted = dict.fromkeys(fitted, float(settings.threshold))
        self._defaults = fitted | settings.thresholds
        assigned = {
            label: float(value)
            for label, (value, replaced) in labeller.cfg["thresholds"].items()
            if replaced == self._describe_configured(label)
        }
        super().__init__(self._defaults | assigned)

    def __setitem__(self, label: str, value: float) -> None:
        self.update({label: value})

    def update(self, *args: Any, **kwargs: Any) -> None:
        values = dict(*args, **kwargs)
        self._labeller.cfg["thresholds"] |= self._records(values)
        super().update(values)

    def __ior__(self, values: Any) -> "Thresholds":  # type: ignore[override, misc]
        self.update(values)
        return self

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)

    def replace_assignments(self, values: Mapping[str, float]) -> None:
        """Undo every assignment, and assign those of `values` that change anything."""
        defaults = self._defaults.items()
        changed = {k: v for k, v in values.items() if (k, v) not in defaults}
        self._labeller.cfg["thresholds"] = self._records(changed)

    def _records(self, values: Mapping[str, float]) -> dict[str, list[str]]:
        if values and self._labeller.task == "regression":
            raise ValueError(f"This {NAME} predicts numbers, and has no thresholds.")
        self._labeller.check_labels("thresholds", values)
        for label, value in values.items():
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not (is_number and 0 <= value <= 1):
                raise ValueError(
                    f"{NAME}: the threshold of {label!r} must be a probability, but is "
                    f"{value!r}."
                )
        # They are text, because spaCy's JSON does not keep a float's last digit.
        return {
            label: [repr(float(value)), self._describe_configured(label)]
            for label, value in values.items()
        }

    def _describe_configured(self, label: str) -> str:
        threshold = self._configured.get(label)
        return "" if threshold is None else f"{threshold:.9g}"
