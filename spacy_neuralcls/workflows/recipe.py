"""The config that the commands train with: one recipe, sized to the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from spacy.tokens import Doc
from spacy.util import load_model_from_config
from thinc.api import Config

from ..architectures.checks import check_choice
from ..data.corpus import NAME as TREE_CORPUS
from ..data.options import Task
from .tree_sources import TreeSource
from .vectors import literal

Arch = Literal["mlp", "cnn", "bilstm", "treelstm", "recursive"]


class Tuning(NamedTuple):
    encoder: str
    learn_rate: float
    dropout: float
    # Steps, as a multiple of those of the others.
    effort: float = 1.0
    reads_trees: bool = False


DEFAULT_ARCH: Arch = "bilstm"
TUNING: dict[Arch, Tuning] = {
    "mlp": Tuning("MLP", 0.002, 0.25, effort=1.6),
    "cnn": Tuning("CNN", 0.0015, 0.4),
    "bilstm": Tuning("BiLSTM", 0.002, 0.4),
    "treelstm": Tuning("TreeLSTM", 0.002, 0.4, reads_trees=True),
    "recursive": Tuning("Recursive", 0.001, 0.3, reads_trees=True),
}
# A parser needs a larger encoder, and much longer.
PARSER_ENCODERS: dict[Arch, dict[str, Any]] = {
    "bilstm": {"width": 400, "depth": 2},
    "cnn": {"width": 256, "depth": 5, "filter_widths": [3]},
}
PARSER_PASSES = 50
PARSER_MIN_STEPS = 160
TAGGER_DROPOUT = 0.2
# With fewer texts and no vectors, a word is seen too seldom to learn it slowly.
AMPLE_TEXTS = 5000

BATCH_TEXTS = 32
BATCH_TOKENS = (200, 4000)
# Steps are this many times the square root of the batches in one pass.
STEPS_FACTOR = 130
MIN_PASSES = 2
# Long texts make large batches. Past `MIN_PASSES`, training reads this many at most.
MAX_TOKENS = 4_000_000
EVALUATIONS = 8

# The first is the one that users see. Accuracy alone is too coarse to choose by.
SCORE_WEIGHTS: dict[Task, dict[str, float]] = {
    "textcat": {"cats_accuracy": 0.5, "cats_likelihood": 0.5, "cats_score": 0.0},
    "multilabel": {"cats_macro_f": 0.5, "cats_likelihood": 0.5, "cats_score": 0.0},
    "regression": {"cats_pearson": 1.0, "cats_score": 0.0},
    "tagger": {"tag_acc": 1.0},
    "parser": {"bracket_f": 1.0},
}


class Size(NamedTuple):
    texts: int = 10_000
    tokens: int = 200_000

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Size":
        return cls(len(docs), sum(map(len, docs)))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`vectors` is a package's name or an absolute path."""

    arch: Arch = DEFAULT_ARCH
    vectors: str | None = None
    lang: str = "en"
    seed: int = 0
    precision: float | None = None
    balance: bool = False
    trees: TreeSource | None = None
    phrases: bool = False

    def __post_init__(self) -> None:
        check_choice("neuralcls", Arch, arch=self.arch)
        if self.precision is not None and not 0 < self.precision <= 1:
            raise ValueError(
                "--precision must be above 0 and at most 1, such as 0.95, but is "
                f"{self.precision:g}."
            )
        if self.trees and not TUNING[self.arch].reads_trees:
            raise ValueError(f"--trees is for a tree encoder, and {self.arch} is none.")
        if not 0 <= self.seed < 2**32:
            raise ValueError(f"--seed must be from 0 to 2**32 - 1, but is {self.seed}.")


def component_name(task: Task) -> str:
    names = {"tagger": "tagger", "parser": "constituency_parser"}
    return names.get(task, "neural_textcat")


def make_config(recipe: Recipe, task: Task, size: Size) -> Config:
    """The settings that differ from spaCy's defaults."""
    tuning = _tuning(recipe.arch, task)
    source = _tree_source(recipe, task)
    components = source.components | {
        component_name(task): _component(recipe, task, size)
    }
    batch, steps = schedule(size, tuning.effort)
    corpus: dict[str, Any] = {
        "@readers": "spacy.Corpus.v1",
        "gold_preproc": task == "tagger",
    }
    if source.gold:
        corpus = {"@readers": TREE_CORPUS, "shapes": task != "parser"}
    if task == "parser":
        passes = EVALUATIONS * math.ceil(
            PARSER_PASSES * size.tokens / batch / EVALUATIONS
        )
        steps = min(steps, max(passes, PARSER_MIN_STEPS))
    weights = SCORE_WEIGHTS[task]
    unscored = source.scores + (["pos_acc"] if task == "tagger" else [])
    return Config(
        {
            "paths": {"train": None, "dev": None, "vectors": literal(recipe.vectors)},
            "system": {"seed": recipe.seed, "gpu_allocator": "pytorch"},
            "nlp": {"lang": recipe.lang, "pipeline": [*components], "batch_size": 256},
            "components": components,
            "corpora": {
                "train": corpus | {"path": "${paths.train}"},
                "dev": corpus | {"path": "${paths.dev}"},
            },
            "training": {
                "seed": "${system.seed}",
                "gpu_allocator": "${system.gpu_allocator}",
                "dropout": tuning.dropout,
                "max_steps": steps,
                "eval_frequency": steps // EVALUATIONS,
                "patience": 0,
                "annotating_components": [] if source.gold else [*source.components],
                "frozen_components": source.frozen,
                "batcher": {
                    "@batchers": "spacy.batch_by_padded.v1",
                    "size": batch,
                    "buffer": 512,
                    "discard_oversize": False,
                },
                "optimizer": {
                    "@optimizers": "Adam.v1",
                    "learn_rate": tuning.learn_rate,
                    "beta2": 0.98,
                    "L2": 0.01,
                    "use_averages": True,
                },
                "logger": {
                    "@loggers": "spacy_neuralcls.ProgressLogger.v1",
                    "score": next(iter(weights)),
                },
                "score_weights": weights | dict.fromkeys(unscored),
            },
            "initialize": {"vectors": "${paths.vectors}"},
        },
        is_interpolated=False,
    )


def stock_config(recipe: Recipe, task: Task, size: Size) -> Config:
    """What `nlp.add_pipe` and spaCy's default settings give, for as many steps."""
    config = make_config(recipe, task, size)
    factory = "textcat_multilabel" if task == "multilabel" else task
    config["nlp"]["pipeline"] = [factory]
    config["components"] = {factory: {"factory": factory}}
    # These models read no vectors.
    config["paths"]["vectors"] = None
    ours, score = config["training"], "tag_acc" if task == "tagger" else "cats_score"
    kept = ("seed", "gpu_allocator", "max_steps", "eval_frequency", "patience")
    config["training"] = {key: ours[key] for key in kept}
    config["training"]["logger"] = ours["logger"] | {"score": score}
    return config


def schedule(size: Size, effort: float) -> tuple[int, int]:
    """The tokens in a batch, and the number of steps."""
    low, high = BATCH_TOKENS
    batch = min(max(round(BATCH_TEXTS * size.tokens / size.texts), low), high)
    batches = max(size.tokens / batch, 1)
    steps = min(STEPS_FACTOR * math.sqrt(batches), MAX_TOKENS / batch) * effort
    return batch, EVALUATIONS * math.ceil(
        max(steps, MIN_PASSES * batches) / EVALUATIONS
    )


def fill(config: Config) -> Config:
    """`config` with every default spelt out."""
    return load_model_from_config(config, auto_fill=True).config


def _tuning(arch: Arch, task: Task) -> Tuning:
    if task == "parser":
        if arch not in PARSER_ENCODERS:
            raise ValueError(f"A parser's --arch is {' or '.join(PARSER_ENCODERS)}.")
        return Tuning(TUNING[arch].encoder, learn_rate=0.002, dropout=0.25, effort=2.5)
    return (
        TUNING[arch]._replace(dropout=TAGGER_DROPOUT)
        if task == "tagger"
        else TUNING[arch]
    )


def _tree_source(recipe: Recipe, task: Task) -> TreeSource:
    """What comes before the component that is trained."""
    if task == "parser":
        return TreeSource({"sentencizer": {"factory": "sentencizer"}}, gold=True)
    if not TUNING[recipe.arch].reads_trees:
        return TreeSource({})
    return recipe.trees or TreeSource()


def _component(recipe: Recipe, task: Task, size: Size) -> dict[str, Any]:
    if task not in ("textcat", "multilabel") and (recipe.precision or recipe.balance):
        raise ValueError(f"--precision and --balance do not apply to the task {task}.")
    if task in ("tagger", "parser") and recipe.phrases:
        raise ValueError(f"--phrases does not apply to the task {task}.")
    if task == "parser":
        tok2vec = _layer(
            "Tok2Vec",
            embed=_layer("Embed", learn_rate_scale=1.0),
            encode=_layer(TUNING[recipe.arch].encoder, **PARSER_ENCODERS[recipe.arch]),
        )
        model = _layer("ChartParser", tok2vec=tok2vec)
        return {"factory": "constituency_parser", "model": model}
    embed = _layer("Embed")
    if task != "tagger":
        embed["word_pairs"] = recipe.arch == "mlp" or not recipe.vectors
        if not recipe.vectors:
            embed["learn_rate_scale"] = round(min(max(AMPLE_TEXTS / size.texts, 1), 10))
    layers = {"embed": embed, "encode": _layer(TUNING[recipe.arch].encoder)}
    if task == "tagger":
        tok2vec = _layer("Tok2Vec", **layers)
        model = {"@architectures": "spacy.Tagger.v2", "tok2vec": tok2vec}
        return {"factory": "tagger", "model": model}
    return {
        "factory": "neural_textcat",
        "task": task,
        "precision": recipe.precision,
        "class_weights": "balanced" if recipe.balance else None,
        "phrases": recipe.phrases,
        # With n-grams, a tree encoder could not label every phrase in one pass.
        "ngrams": not (recipe.phrases and TUNING[recipe.arch].reads_trees),
        "model": _layer("Classifier", **layers),
    }


def _layer(name: str, **settings: Any) -> dict[str, Any]:
    return {"@architectures": f"spacy_neuralcls.{name}.v1", **settings}
