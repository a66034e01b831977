"""The steps that bring the JSON of an earlier `model.ncls` up to today's schema.

Each step takes one version to the next. It works on plain JSON and uses none of the
engine's classes, so it never has to change.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _to_version_2(model: Json) -> Json:
    """Version 2 adds the label for no class."""
    model["fields"]["readout"]["fields"]["none_label"] = None
    return model


def _to_version_3(model: Json) -> Json:
    """Version 3 drops the tags around values, and adds normal forms and `VectorBlock`.

    It also allows `SparseWeights`.
    """
    model = _untagged(model) | {"type": "Model"}
    model["rules"]["form"] = 1
    if model["ngrams"] is not None:
        model["ngrams"]["vectors"] = None
    return model


def _untagged(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_untagged, value)]
    if not isinstance(value, dict):
        return value
    if "part" not in value:
        return value["array"] if "array" in value else value["json"]
    fields = {name: _untagged(field) for name, field in value["fields"].items()}
    return {"type": value["part"], **fields}


STEPS: list[Callable[[Json], Json]] = [_to_version_2, _to_version_3]
VERSION = 1 + len(STEPS)


def migrate(model: Json, version: int) -> Json:
    """Convert the JSON of a file of `version` to that of `VERSION`."""
    for step in STEPS[version - 1 :]:
        model = step(model)
    return model
