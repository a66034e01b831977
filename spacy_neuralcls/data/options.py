"""What a user can say about a labelled file."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["textcat", "multilabel", "regression", "tagger"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is left out is worked out from the file."""

    format: str | None = None
    encoding: str = "utf-8"
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    weight_column: str | None = None
    xpos: bool = False
