"""The flags for reading data, which commands inherit.

Such a command is a dataclass. Typer reads its fields as it would a function's
parameters, and runs it by creating it, which calls its `__post_init__`.
"""

from dataclasses import dataclass
from typing import Any

from ..data.options import ReadOptions
from . import common


@dataclass(kw_only=True)
class TextFlags:
    """How to read a file of texts."""

    text_columns: common.TextColumns = None
    format: common.FileFormat = None
    encoding: common.Encoding = "utf-8"
    no_header: common.NoHeader = False

    def values(self) -> dict[str, Any]:
        """Give each flag's value by its name."""
        return dict(vars(self))

    def keywords(self) -> dict[str, Any]:
        """Give the values, with those about reading gathered in `options`."""
        values = self.values()
        options = ReadOptions.from_dict(values)
        others = {name: values[name] for name in values if name not in vars(options)}
        return others | {"options": options}


@dataclass(kw_only=True)
class LabelFlags(TextFlags):
    """How to read a file of texts and labels."""

    label_columns: common.LabelColumns = None
    label_separator: common.LabelSeparator = None
    rename_labels: common.RenameLabels = None
    drop_labels: common.DropLabels = None

    def values(self) -> dict[str, Any]:
        renames = common.label_pairs(self.rename_labels)
        return super().values() | {"rename_labels": renames}


@dataclass(kw_only=True)
class StartFlags(LabelFlags):
    """How to read labelled texts, and what a model knows before it learns them."""

    base: common.Base = None
    no_base: common.NoBase = False
    vectors: common.Vectors = None

    def values(self) -> dict[str, Any]:
        values = super().values()
        values["base"] = common.chosen_base(self.base, values.pop("no_base"))
        return values
