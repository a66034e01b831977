"""What a user can ask of training, by command, function or estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from ..data.files.inputs import Inputs, input_files
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..messages import check_type
from ..models.loading import find_pipeline
from .archs import Arch


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """Each field is an argument of `train`, which documents it."""

    dev: Inputs | None = None
    options: ReadOptions = NO_OPTIONS
    task: Task | None = None
    arch: Arch | None = None
    vectors: str | Path | None = None
    all_vectors: bool = False
    precision: float | None = None
    none_label: str | None = None
    balance: bool = False
    trees: str | Path | None = None
    phrases: bool = False
    start_from: str | Path | None = None
    only_new: bool = False
    lang: str | None = None
    seed: int = 0
    gpu_id: int = -1

    def __post_init__(self) -> None:
        check_type("options", self.options, ReadOptions, "a ReadOptions")
        check_type("seed", self.seed, Integral, "a whole number")
        check_type("none_label", self.none_label, str | None, "a label's name")
        for name in ("vectors", "trees", "start_from"):
            value = getattr(self, name)
            check_type(name, value, str | PathLike | None, "a name or a folder")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "TrainingOptions":
        """From a function's arguments, of which some are not options."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: arguments[name] for name in names & arguments.keys()})

    def input_paths(self, *sources: Inputs | None) -> list[Path]:
        """All that training on `sources` reads, which no output may replace."""
        given = [each for each in (*sources, self.dev) if each is not None]
        paths = [path for each in given for path in input_files(each)]
        if self.start_from is not None:
            paths.append(find_pipeline(self.start_from).folder)
        return paths
