"""What a user can say about a labelled file."""

from collections.abc import Mapping, Sequence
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
        drops = tuple(map(str, column_names(self.drop_labels)))
        object.__setattr__(self, "drop_labels", drops)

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


def column_names(names: str | Sequence[str]) -> tuple[str, ...]:
    """Wrap a single name in a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)


NO_OPTIONS = ReadOptions()
