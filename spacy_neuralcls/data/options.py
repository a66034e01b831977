"""What a user can say about a labelled file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

Task = Literal["textcat", "multilabel", "regression", "tagger", "parser"]
TreeLabels = Literal["syntax", "classes"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is left out is worked out from the file.

    `rename_labels` is (old, new) pairs, or a mapping. `multi_hot` is what training
    found, and settles whether lists that are all [0, 1] are positions or label ids.
    """

    format: str | None = None
    encoding: str = "utf-8"
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    weight_column: str | None = None
    xpos: bool = False
    tree_labels: TreeLabels | None = None
    rename_labels: tuple[tuple[str, str], ...] = ()
    drop_labels: tuple[str, ...] = ()
    multi_hot: bool = False

    def __post_init__(self) -> None:
        renames = self.rename_labels
        pairs = renames.items() if isinstance(renames, Mapping) else renames
        names = tuple((str(old), str(new)) for old, new in pairs)
        object.__setattr__(self, "rename_labels", names)
        for name in ("text_columns", "label_columns", "drop_labels"):
            object.__setattr__(self, name, column_names(getattr(self, name)))
        if self.weight_column is not None:
            object.__setattr__(self, "weight_column", str(self.weight_column))

    @classmethod
    def of_history(cls, history: Mapping[str, Any]) -> "ReadOptions":
        """How a model's training file was read."""
        return cls.from_dict(history.get("read_options"))

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any] | None) -> "ReadOptions":
        """The options that a model keeps as JSON, where tuples became lists."""
        names = {field.name for field in fields(cls)}
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in (saved or {}).items()
            if name in names
        }
        return cls(**values)


def column_names(names: str | int | Sequence[str] | None) -> tuple[str, ...]:
    """Wrap a single name in a tuple. A data frame's names may be numbers."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return () if names is None else (str(names),)
    return tuple(map(str, names))


NO_OPTIONS = ReadOptions()
