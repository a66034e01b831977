"""From a recipe to the spaCy config that trains it, sized to the data."""

from typing import Any

from spacy.util import load_model_from_config
from thinc.api import Config

from ..architectures.embed.open_vectors import NAME as OPEN_VECTORS
from ..architectures.embed.own_vectors import DROP_VECTORS
from ..components.case_augmenter import NAME as CASE_AUGMENTER
from ..components.parser.tokenization import COPY_TOKENIZER
from ..components.parser_start import NAME as START_FROM_PARSER
from ..components.tokenizer import NAME_V3 as TOKENIZER
from ..components.tokenizer import tokenizer_setting
from ..data.corpus import NAME as TREE_CORPUS
from ..data.options import Task
from ..data.parsed_corpus import NAME as PARSED_CORPUS
from ..models.saving import NAME as SHAREABLE
from .archs import LABEL_TASKS, TEXT_TASKS, Block, Tuning, find_tuning
from .components import trained_component, tree_source
from .embeddings import dropout
from .recipe import Recipe
from .schedule import (
    FEW_ROWS,
    SOLVED_LENGTH,
    Size,
    narrow_schedule,
    schedule,
    tagger_schedule,
)
from .tree_sources import TreeSource
from .vectors import literal, storage

# The learning rate rises with the larger batches of `narrow_schedule`.
NARROW_RATE_SCALE = 3
# On few rows, a faster network under a random last layer forgets what the base knew.
FEW_ROWS_BASE_RATE_SCALE = 2
# With a label on each node, a tree encoder is slow to overfit.
PHRASE_DROPOUT = 0.15
# The English parser's encoder, from which a tagger starts.
TAGGER_FROM_BASE: Block = {"settings": {"width": 192, "depth": 2}, "dropout": 0.25}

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


def make_config(recipe: Recipe, task: Task, size: Size) -> Config:
    """Make the config for data of this size, leaving out spaCy's defaults."""
    tuning = find_tuning(recipe.arch, task)
    tuning = tuning._replace(dropout=dropout(recipe.start, tuning, task, size))
    plan = schedule(size, tuning.effort, parser=task == "parser")
    solved = _solves_output(recipe, task, size)
    is_small_tree = tuning.reads_trees and recipe.base and task in TEXT_TASKS
    if is_small_tree and recipe.phrases:
        tuning = tuning._replace(dropout=PHRASE_DROPOUT)
    if is_small_tree or (tuning.is_narrow and not recipe.phrases):
        plan = narrow_schedule(size, tuning.effort, solved=solved)
        is_gentle = recipe.base and size.texts < FEW_ROWS and not solved
        scale = FEW_ROWS_BASE_RATE_SCALE if is_gentle else NARROW_RATE_SCALE
        tuning = tuning._replace(learn_rate=round(scale * tuning.learn_rate, 6))
    if follows_parser := task == "tagger" and recipe.base and tuning.is_int8:
        plan, tuning = tagger_schedule(size), tuning._replace(**TAGGER_FROM_BASE)
    source = tree_source(recipe, task)
    component = trained_component(recipe, tuning, task, size)
    components = source.components | {component["factory"]: component}
    corpus: dict[str, Any] = {
        "@readers": "spacy.Corpus.v1",
        "gold_preproc": task == "tagger",
    }
    if source.gold:
        corpus = {"@readers": TREE_CORPUS, "shapes": task != "parser"}
    only_train: Block = {}
    if source.own_trees:
        # The dev set is parsed like any raw text, so that its scores hold in use.
        corpus["@readers"], only_train["own_trees"] = PARSED_CORPUS, True
    if task == "tagger" and not source.gold:
        only_train["augmenter"] = {"@augmenters": CASE_AUGMENTER}
    tokenizer = {
        # The narrow classifiers split the normal form themselves.
        "normalize": not tuning.is_narrow,
        # Tags and gold trees belong to the file's own words.
        "by_character": task != "tagger" and not source.gold,
    }
    weights = SCORE_WEIGHTS[task]
    if (tuning.is_narrow or is_small_tree) and task in LABEL_TASKS:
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
            | _base_path(recipe),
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
                "train": corpus | {"path": "${paths.train}"} | only_train,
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
    if follows_parser:
        config["initialize"]["after_init"] = {
            "@callbacks": START_FROM_PARSER,
            "component": "tagger",
            "then": config["initialize"].get("after_init"),
        }
    if component["factory"] == "neural_textcat":
        initialize_block(config)["calibrate"] = True
    if solved:
        initialize_block(config)["solve_output"] = True
    return config


def _solves_output(recipe: Recipe, task: Task, size: Size) -> bool:
    """Say whether few short rows start a new last layer above the base's encoder."""
    is_new = recipe.start_from is None and not recipe.phrases
    is_base = bool(recipe.base) and recipe.arch == "bilstm"
    is_small = size.texts < FEW_ROWS and size.tokens <= SOLVED_LENGTH * size.texts
    return is_new and is_base and is_small and task == "textcat"


def _base_path(recipe: Recipe) -> Block:
    """Make the entry of `[paths]` for a base, where null is the shipped one."""
    if not recipe.base:
        return {}
    return {"base": None if recipe.base is True else literal(recipe.base)}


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
    if path := source.components.get("constituency_parser", {}).get("source"):
        return {"before_init": {"@callbacks": COPY_TOKENIZER, "source": path}}
    return {}
