"""The options of a training run, checked and with their defaults worked out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spacy.tokens import Doc

from ..architectures.base.starting import choose_base
from ..architectures.checks import check_choice
from ..data.options import Task
from ..messages import Report, option
from .archs import DEFAULT_ARCH, TEXT_TASKS, TUNING, Arch
from .embeddings import Start
from .options import TrainingOptions
from .tree_sources import TreeSource, find_trees
from .vectors import find_base, find_vectors


@dataclass(frozen=True, kw_only=True)
class Recipe(TrainingOptions):
    """The options, checked and with their defaults worked out.

    `base` is an absolute path, or says whether to use the shipped one. `vectors` is a
    package's name or an absolute path. `tree_source` has the components for `trees`.
    """

    arch: Arch = DEFAULT_ARCH
    base: str | bool = False
    vectors: str | None = None
    lang: str = "en"
    tree_source: TreeSource | None = None

    @classmethod
    def of(cls, asked: TrainingOptions, report: Report) -> "Recipe":
        """Find the base, the vectors and the parser that the options name."""
        lang, vectors = asked.lang or "en", asked.vectors
        trees = find_trees(asked.trees, lang, report)
        if trees and trees.vectors:
            report("Using the parser's vectors, since a pipeline has only one set.")
            vectors = trees.vectors
        vectors = find_vectors(vectors, lang)
        found: dict[str, Any] = {
            "arch": asked.arch or ("treelstm" if asked.trees else DEFAULT_ARCH),
            "base": find_base(asked.base, vectors, lang),
            "vectors": vectors,
            "lang": lang,
            "tree_source": trees,
        }
        if found["arch"] == "perceptron" and found["base"] is True:
            found["base"] = False
        return cls(**vars(asked) | found)

    def suited_to(self, docs: Sequence[Doc], report: Report) -> "Recipe":
        """Do without the shipped base and parser for texts in another language."""
        parses = self.tree_source and not self.trees and TUNING[self.arch].reads_trees
        if not (self.base is True or parses) or choose_base(None, self.lang, docs):
            return self
        report(
            f"The {'base' if self.base is True else 'parser'} knows few of these "
            "words, so it is not used. If they are in another language, give its code "
            f"as {option('lang')}."
        )
        return replace(
            self,
            base=False if self.base is True else self.base,
            tree_source=self.tree_source if self.trees else None,
        )

    def __post_init__(self) -> None:
        check_choice("neuralcls", Arch, arch=self.arch)
        if self.precision is not None and not 0 < self.precision <= 1:
            raise ValueError(
                f"{option('precision')} must be above 0 and at most 1, such as 0.95, "
                f"but is {self.precision:g}."
            )
        if self.trees and not TUNING[self.arch].reads_trees:
            raise ValueError(
                f"{option('trees')} is for a tree encoder, and {self.arch} is none."
            )
        if self.arch == "perceptron":
            for name in ("weight_column", "feature_columns"):
                if getattr(self.options, name):
                    raise ValueError(
                        f"{option(name)} does not apply to the perceptron."
                    )
            names = ("base", "vectors", "precision", "none_label", "balance", "phrases")
            for name in names:
                if getattr(self, name):
                    raise ValueError(
                        f"{option(name)} does not apply to the perceptron."
                    )
        if "${" in str(self.none_label):
            raise ValueError(
                f"A spaCy config cannot hold a {option('none_label')} with ${{ in it. "
                f"Give it another name with {option('rename_labels')}."
            )
        if not 0 <= self.seed < 2**32:
            raise ValueError(
                f"The seed must be from 0 to 2**32 - 1, but is {self.seed}."
            )

    @property
    def start(self) -> Start:
        return "base" if self.base else "vectors" if self.vectors else "nothing"

    @property
    def has_gold_trees(self) -> bool:
        return bool(self.tree_source and self.tree_source.gold)

    def is_narrow_classifier(self, task: Task) -> bool:
        """Whether it gives a small `neural_textcat` that reads only texts."""
        return task in TEXT_TASKS and TUNING[self.arch].is_narrow and not self.phrases
