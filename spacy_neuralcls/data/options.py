"""The options for reading labelled data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from ..messages import option, uses_flags

Task = Literal["textcat", "multilabel", "regression", "tagger", "parser"]
TreeLabels = Literal["syntax", "classes"]
Renames = Mapping[str, str] | Sequence[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read labelled data. Whatever is left out is worked out from the data.

    Args:
        format: A file's format, such as "csv". By default its name shows it. Rows in
            memory need none.
        encoding: The encoding of a text file.
        text_columns: The column with the text, or a list of columns to join.
        label_columns: The column with the label, or a list of them: the levels of one
            label, a 0/1 column for each label, or several numbers.
        label_separator: What separates the labels in a cell. It makes the data
            multi-label.
        weight_column: The column with each row's weight in training, 0 or more.
        feature_columns: A column with a number or a category for the classifier to
            read beside the text, or a list of them.
        xpos: Take the tags of CoNLL-U from XPOS, instead of UPOS.
        tree_labels: Whether the node labels of trees are "syntax" or "classes".
        rename_labels: The new name of each old label, as a mapping or as pairs. Labels
            that get the same name are merged.
        drop_labels: A label to leave out, or a list of them.
        multi_hot: Read lists that are all [0, 1] as a flag for each position, and not
            as label ids. Training records this for later files.
        function_tags: Keep the function tags of phrases, as in NP-SBJ.
        no_header: A table's first row is data, and its columns go by number, from 1.
    """

    format: str | None = None
    encoding: str = "utf-8"
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    label_separator: str | None = None
    weight_column: str | None = None
    feature_columns: Sequence[str] = ()
    xpos: bool = False
    tree_labels: TreeLabels | None = None
    rename_labels: Renames = ()
    drop_labels: Sequence[str] = ()
    multi_hot: bool = False
    function_tags: bool = False
    no_header: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "rename_labels", rename_pairs(self.rename_labels))
        for name in ("text_columns", "label_columns", "feature_columns", "drop_labels"):
            object.__setattr__(self, name, _as_tuple(getattr(self, name)))
        if self.weight_column is not None:
            object.__setattr__(self, "weight_column", str(self.weight_column))

    def __repr__(self) -> str:
        """Show only the options that differ from the defaults."""
        values = ((x.name, getattr(self, x.name), x.default) for x in fields(self))
        given = (f"{name}={x!r}" for name, x, default in values if x != default)
        return f"ReadOptions({', '.join(given)})"

    @classmethod
    def of_model(cls, model: Any) -> "ReadOptions":
        """Get the options with which a `Model`'s training data was read."""
        saved = model.history.get("read_options", {})
        return cls.from_dict(saved | {"feature_columns": model.feature_columns})

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any] | None) -> "ReadOptions":
        """Make options from saved ones or from arguments, ignoring other keys."""
        names = {field.name for field in fields(cls)}
        return cls(**{key: x for key, x in (saved or {}).items() if key in names})


def _as_tuple(names: str | int | Sequence[str] | None) -> tuple[str, ...]:
    """Wrap a single name in a tuple. A data frame's names may be numbers."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return () if names is None else (str(names),)
    return tuple(map(str, names))


def rename_pairs(renames: Renames) -> tuple[tuple[str, str], ...]:
    """Make pairs of strings from renames in either form."""
    pairs = renames.items() if isinstance(renames, Mapping) else renames
    return tuple((str(old), str(new)) for old, new in pairs)


def rename_option(old: str, new: str) -> str:
    """Spell a rename as the caller would type it, for a message."""
    return option("rename_labels", f"{old}={new}" if uses_flags() else {old: new})


def not_among(name: str, choices: Sequence[str], value: object) -> str:
    """Make the message for an option whose value is none of its choices."""
    return f"{option(name)} must be one of {', '.join(choices)}, but is {value!r}."


NO_OPTIONS = ReadOptions()
