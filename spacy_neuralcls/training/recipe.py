"""The config that the commands train with: one recipe, sized to the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spacy.tokens import Doc
from spacy.util import load_model_from_config
from thinc.api import Config

from ..architectures.base.starting import choose_base
from ..architectures.checks import check_choice
from ..architectures.embed.open_vectors import NAME as OPEN_VECTORS
from ..architectures.embed.own_vectors import DROP_VECTORS
from ..components.case_augmenter import NAME as CASE_AUGMENTER
from ..components.parser.tokenization import COPY_TOKENIZER
from ..components.tokenizer import NAME_V3 as TOKENIZER
from ..components.tokenizer import tokenizer_setting
from ..data.corpus import NAME as TREE_CORPUS
from ..data.options import Task
from ..messages import Report, option
from ..models.saving import NAME as SHAREABLE
from .archs import (
    DEFAULT_ARCH,
    LABEL_TASKS,
    TEXT_TASKS,
    TUNING,
    Arch,
    Block,
    Tuning,
    find_tuning,
    layer,
    network,
)
from .embeddings import Start, dropout, text_embed, token_embed
from .options import TrainingOptions
from .schedule import FEW_ROWS, Size, narrow_schedule, schedule
from .tree_sources import TreeSource, find_trees
from .vectors import find_base, find_vectors, literal, storage

# The learning rate rises with the larger batches of `narrow_schedule`.
NARROW_RATE_SCALE = 3
# On few rows, a faster network forgets what the base knew.
FEW_ROWS_BASE_RATE_SCALE = 2

# The first is the one that users see. Accuracy alone is too coarse to choose by.
SCORE_WEIGHTS: dict[Task, dict[str, float]] = {
    "textcat": {"cats_accuracy": 0.5, "cats_likelihood": 0.5, "cats_score": 0.0},
    "multilabel": {"cats_macro_f": 0.5, "cats_likelihood": 0.5, "cats_score": 0.0},
    "regression": {"cats_pearson": 1.0, "cats_score": 0.0},
    "tagger": {"tag_acc": 1.0},
    "parser": {"bracket_f": 1.0},
}
PERCEPTRON_SCORE_WEIGHTS = {"cats_micro_f": 1.0, "cats_score": 0.0}

ADAM: Block = {
    "@optimizers": "Adam.v1",
    "beta2": 0.98,
    "L2": 0.01,
    "use_averages": True,
}
PLAIN_SGD: Block = {
    "@optimizers": "SGD.v1",
    "L2": 0.0,
    "grad_clip": 0.0,
    "use_averages": False,
}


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
        trees = None if asked.trees is None else find_trees(asked.trees, lang)
        if trees and trees.vectors:
            report("Using the parser's vectors, since a pipeline has only one set.")
            vectors = trees.vectors
        vectors = find_vectors(vectors, lang)
        found: dict[str, Any] = {
            "arch": asked.arch or ("treelstm" if trees else DEFAULT_ARCH),
            "base": find_base(asked.base, vectors, lang),
            "vectors": vectors,
            "lang": lang,
            "tree_source": trees,
        }
        if found["arch"] == "perceptron" and found["base"] is True:
            found["base"] = False
        return cls(**vars(asked) | found)

    def suited_to(self, docs: Sequence[Doc], report: Report) -> "Recipe":
        """Do without the shipped base if the texts are in another language."""
        if self.base is not True or choose_base(None, self.lang, docs):
            return self
        report(
            "The base knows few of these words, so it is not used. If they are in "
            f"another language, give its code as {option('lang')}."
        )
        return replace(self, base=False)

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
            if self.options.weight_column:
                name = option("weight_column")
                raise ValueError(f"{name} does not apply to the perceptron.")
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


def make_config(recipe: Recipe, task: Task, size: Size) -> Config:
    """Make the config for data of this size, leaving out spaCy's defaults."""
    tuning = find_tuning(recipe.arch, task)
    tuning = tuning._replace(dropout=dropout(recipe.start, tuning, task, size))
    plan = schedule(size, tuning.effort, parser=task == "parser")
    if tuning.is_narrow and not recipe.phrases:
        plan = narrow_schedule(size, tuning.effort)
        is_gentle = recipe.base and size.texts < FEW_ROWS
        scale = FEW_ROWS_BASE_RATE_SCALE if is_gentle else NARROW_RATE_SCALE
        tuning = tuning._replace(learn_rate=round(scale * tuning.learn_rate, 6))
    source = _tree_source(recipe, task)
    component = _component(recipe, tuning, task, size)
    components = source.components | {component["factory"]: component}
    corpus: dict[str, Any] = {
        "@readers": "spacy.Corpus.v1",
        "gold_preproc": task == "tagger",
    }
    if source.gold:
        corpus = {"@readers": TREE_CORPUS, "shapes": task != "parser"}
    augmenter = {}
    if task == "tagger" and not source.gold:
        augmenter = {"augmenter": {"@augmenters": CASE_AUGMENTER}}
    tokenizer = {
        # The narrow classifiers split the normal form themselves.
        "normalize": not tuning.is_narrow,
        # Tags and gold trees belong to the file's own words.
        "by_character": task != "tagger" and not source.gold,
    }
    weights = SCORE_WEIGHTS[task]
    if tuning.is_narrow and task in LABEL_TASKS:
        # Their steps differ by less than the noise in accuracy.
        weights = weights | {next(iter(weights)): 0.2, "cats_likelihood": 0.8}
    optimizer = ADAM
    if recipe.arch == "perceptron":
        weights, optimizer = PERCEPTRON_SCORE_WEIGHTS, PLAIN_SGD
    # The engine's tables stay in the cache for longer if it takes more texts at once.
    pipe_texts = 1000 if tuning.is_narrow else 256
    unscored = source.scores + (["pos_acc"] if task == "tagger" else [])
    config = Config(
        {
            "paths": {"train": None, "dev": None, "vectors": literal(recipe.vectors)}
            | base_path(recipe),
            "system": {"seed": recipe.seed, "gpu_allocator": "pytorch"},
            "nlp": {
                "lang": recipe.lang,
                "pipeline": [*components],
                "batch_size": pipe_texts,
            }
            | tokenizer_setting(recipe.lang, TOKENIZER, **tokenizer)
            | storage(recipe.vectors),
            "components": components,
            "corpora": {
                "train": corpus | {"path": "${paths.train}"} | augmenter,
                "dev": corpus | {"path": "${paths.dev}"},
            },
            "training": {
                "seed": "${system.seed}",
                "gpu_allocator": "${system.gpu_allocator}",
                "dropout": tuning.dropout,
                "max_steps": plan.steps,
                "eval_frequency": plan.eval_frequency,
                "patience": plan.patience,
                "annotating_components": [] if source.gold else [*source.components],
                "frozen_components": source.frozen,
                "batcher": {
                    "@batchers": "spacy.batch_by_padded.v1",
                    "size": plan.batch_tokens,
                    "buffer": 512,
                    "discard_oversize": False,
                },
                "optimizer": optimizer | {"learn_rate": tuning.learn_rate},
                "logger": {
                    "@loggers": "spacy_neuralcls.ProgressLogger.v1",
                    "score": next(iter(weights)),
                },
                "before_to_disk": {"@callbacks": SHAREABLE},
                "score_weights": weights | dict.fromkeys(unscored),
            },
            "initialize": _initialize(recipe, tuning) | _tokens(source, task),
        },
        is_interpolated=False,
    )
    if component["factory"] == "neural_textcat":
        initialize_block(config)["calibrate"] = True
    return config


def base_path(recipe: Recipe) -> Block:
    """Make the entry of `[paths]` for a base, where null is the shipped one."""
    if not recipe.base:
        return {}
    return {"base": None if recipe.base is True else literal(recipe.base)}


def stock_config(recipe: Recipe, task: Task, size: Size) -> Config:
    """Make a config for spaCy's default model, with a wide network's steps."""
    config = make_config(recipe, task, size)
    factory = _stock_factory(task)
    config["nlp"]["pipeline"] = [factory]
    config["components"] = {factory: {"factory": factory}}
    config["nlp"] |= tokenizer_setting(recipe.lang)
    config["corpora"]["train"].pop("augmenter", None)
    # These models read no vectors.
    config["paths"]["vectors"] = None
    config["initialize"] = {"vectors": None}
    ours, score = config["training"], "tag_acc" if task == "tagger" else "cats_score"
    # They learn no faster than our wide networks.
    plan = schedule(size, 1.0)
    config["training"] = {key: ours[key] for key in ("seed", "gpu_allocator")} | {
        "max_steps": plan.steps,
        "eval_frequency": plan.eval_frequency,
        "patience": 0,
    }
    config["training"]["logger"] = ours["logger"] | {"score": score}
    return config


def fill(config: Config) -> Config:
    """Spell out every default in `config`."""
    return load_model_from_config(config, auto_fill=True).config


def initialize_block(config: Config) -> Block:
    """Find or add the block with the arguments of the last component's `initialize`."""
    components = config["initialize"].setdefault("components", {})
    return components.setdefault(config["nlp"]["pipeline"][-1], {})


def _initialize(recipe: Recipe, tuning: Tuning) -> Block:
    if recipe.all_vectors:
        return {"vectors": "${paths.vectors}"}
    drop = {"after_init": {"@callbacks": DROP_VECTORS}}
    if not tuning.is_narrow:
        return {"vectors": "${paths.vectors}"} | drop
    opening = {"@callbacks": OPEN_VECTORS, "source": "${paths.vectors}"}
    return {"vectors": None, "before_init": opening} | drop


def _tokens(source: TreeSource, task: Task) -> Block:
    """Make `[initialize]` split raw text as the parser's treebank was split."""
    if task == "parser":
        return {"components": {"constituency_parser": {"fit_tokens": True}}}
    if parser := source.components.get("constituency_parser"):
        return {
            "before_init": {"@callbacks": COPY_TOKENIZER, "source": parser["source"]}
        }
    return {}


def _tree_source(recipe: Recipe, task: Task) -> TreeSource:
    """Choose the components that go before the one that is trained."""
    if task == "parser":
        return TreeSource({"sentencizer": {"factory": "sentencizer"}}, gold=True)
    if not TUNING[recipe.arch].reads_trees:
        return TreeSource({})
    return recipe.tree_source or TreeSource()


def _component(recipe: Recipe, tuning: Tuning, task: Task, size: Size) -> Block:
    if task not in LABEL_TASKS and (recipe.precision or recipe.balance):
        names = f"{option('precision')} and {option('balance')}"
        raise ValueError(f"{names} do not apply to the task {task}.")
    if task in ("tagger", "parser") and recipe.phrases:
        raise ValueError(f"{option('phrases')} does not apply to the task {task}.")
    embed: Block = {"max_vectors": None} if recipe.all_vectors else {}
    if recipe.base:
        embed["base"] = "${paths.base}"
    if task in ("tagger", "parser"):
        embed |= token_embed(recipe.start, tuning, task)
    if task == "parser":
        tok2vec = network("Tok2Vec", tuning, **embed)
        model = layer("ChartParser", version=2, tok2vec=tok2vec)
        return {"factory": "constituency_parser", "model": model}
    if task == "tagger":
        tok2vec = network("Tok2Vec", tuning, **embed)
        model = {"@architectures": "spacy.Tagger.v2", "tok2vec": tok2vec}
        return {"factory": "tagger", "model": model}
    if recipe.arch == "perceptron":
        model = layer(tuning.encoder, normalize=True)
        return {"factory": _stock_factory(task), "model": model}
    embed |= text_embed(recipe.start, tuning, size)
    by_node = recipe.phrases and tuning.reads_trees
    if by_node:
        # With a label of its own, each word is worth learning and each node can answer.
        rate = "base_learn_rate_scale" if recipe.base else "learn_rate_scale"
        embed[rate] = max(embed[rate], 2)
        tuning = tuning._replace(settings={"pooling": "root"})
    return {
        "factory": "neural_textcat",
        "task": task,
        "precision": recipe.precision,
        "none_label": recipe.none_label,
        "class_weights": "balanced" if recipe.balance else None,
        "phrases": recipe.phrases,
        # With n-grams, a tree encoder could not label every phrase in one pass.
        "ngrams": not by_node,
        "model": network("Classifier", tuning, **embed),
    }


def _stock_factory(task: Task) -> str:
    return "textcat_multilabel" if task == "multilabel" else task
