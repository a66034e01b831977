"""What a user can ask of training, by command, function or estimator."""

import difflib
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from ..data.files.inputs import Inputs, Texts, input_files, is_path
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..messages import check_type
from ..models.location import locate
from .archs import Arch


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """The keyword arguments that `train`, `distill` and `compare` share.

    Args:
        dev: The rows that choose the best step and calibrate the model, in any form
            that the training rows can have. By default, a share of those is held out
            or, if that would be too few, cross-validation stands in.
        options: How to read the rows, where that should not be worked out from them.
        labels: The labels' names, to learn from where rows are few or none: a file, a
            list, or a dict of a description for each name.
        task: "textcat", "multilabel", "regression", "tagger" or "parser". By default
            the labels decide, but never on "regression" or "parser".
        arch: The network, such as "mlp" or "cnn". The default is "bilstm".
        base: The pretrained base to start from: a file from `pretrain`, or `False`
            for none. By default, English text starts from the one that ships.
        vectors: A spaCy package or folder with word vectors, to use instead of a base.
        all_vectors: Keep every vector, and not just those that matter.
        precision: Abstain so that this share of the answers is right, such as 0.95.
        none_label: The label of rows that belong to no class. The model learns to give
            such texts no answer.
        balance: Weight rare labels as much as common ones.
        trees: For a tree encoder: "parser", "balanced", "left", "right", "gold", or the
            package or folder of a parser. The default is "parser", the one that ships,
            for English, and otherwise "balanced".
        phrases: Learn from the label on each node of a tree.
        start_from: The folder of an earlier model to continue.
        only_new: With `start_from`, do not train on that model's rows again.
        lang: The language whose tokenizer to use. The default is "en".
        seed: The seed of the split and of training.
        gpu_id: The GPU to use, or -1 for the CPU.
    """

    # `distill` does a stage again if the repr changes, so it leaves out the data and
    # the device.
    dev: Inputs | None = field(default=None, repr=False)
    options: ReadOptions = field(default=NO_OPTIONS, repr=False)
    labels: Texts | None = field(default=None, repr=False)
    task: Task | None = None
    arch: Arch | None = None
    base: str | Path | bool | None = True
    vectors: str | Path | None = None
    all_vectors: bool = False
    precision: float | None = None
    none_label: str | None = None
    balance: bool = False
    trees: str | Path | None = None
    phrases: bool = False
    start_from: str | Path | None = field(default=None, repr=False)
    only_new: bool = False
    lang: str | None = None
    seed: int = 0
    gpu_id: int = field(default=-1, repr=False)

    def __post_init__(self) -> None:
        check_type("options", self.options, ReadOptions, "a ReadOptions")
        check_type("seed", self.seed, Integral, "a whole number")
        check_type("precision", self.precision, Real | None, "a number")
        check_type("none_label", self.none_label, str | None, "a label's name")
        check_type("base", self.base, str | PathLike | bool | None, "a file or False")
        for name in ("vectors", "trees", "start_from"):
            value = getattr(self, name)
            check_type(name, value, str | PathLike | None, "a name or a folder")

    def input_paths(self, *sources: Inputs | None) -> list[Path]:
        """List all that training on `sources` reads, which no output may replace."""
        given = [each for each in (*sources, self.dev) if each is not None]
        paths = [path for each in given for path in input_files(each)]
        if self.start_from is not None:
            paths.append(locate(self.start_from).paths[0])
        return [*paths, *map(Path, filter(is_path, (self.base, self.labels)))]


OPTION_NAMES = tuple(each.name for each in fields(TrainingOptions))


def gather_options(
    function: Callable, keywords: Mapping[str, Any], *, without: Collection[str] = ()
) -> TrainingOptions:
    """Make the options from the `**keywords` of a public function.

    Raises:
        TypeError: A keyword is no option, or is one that the function is `without`.
    """
    allowed = [name for name in OPTION_NAMES if name not in without]
    for name in keywords:
        if name not in allowed:
            hint = _hint(name, [*allowed, *inspect.signature(function).parameters])
            raise TypeError(f"{function.__name__}() has no argument {name!r}. {hint}")
    return TrainingOptions(**keywords)


def _hint(name: str, known: list[str]) -> str:
    for_reading = [each.name for each in fields(ReadOptions)]
    match difflib.get_close_matches(name, known + for_reading, n=1):
        case [near] if near in known:
            return f"Did you mean {near!r}?"
        case [near]:
            return f"To say how rows are read, give options=ReadOptions({near}=...)."
    return "See help(spacy_neuralcls.TrainingOptions)."
