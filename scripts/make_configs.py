"""Write configs/ from the recipe of `neuralcls train`.

Run it after a change to the recipe: python scripts/make_configs.py

Each config is the recipe for 10,000 sentences, from the base. What one changes, such
as its component or the source of its trees, is said here.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy.language import DEFAULT_CONFIG_PATH
from spacy.util import load_config, set_dot_to_object

from spacy_neuralcls.components.parser_loading import NAME as LOAD_PARSER
from spacy_neuralcls.training.archs import TUNING, Arch, ConfigTask
from spacy_neuralcls.training.recipe import Recipe
from spacy_neuralcls.training.schedule import Size
from spacy_neuralcls.training.tree_sources import shipped_parser
from spacy_neuralcls.training.variants import any_config

FOLDER = Path(__file__).parent.parent / "configs"
NOTICE = "Written by scripts/make_configs.py. To change it, edit a copy."

Block = dict[str, Any]

SENTENCE_SCORES = ("sents_f", "sents_p", "sents_r")
EMBED, ENCODE = "components.textcat.model.embed", "components.textcat.model.encode"
# With no n-gram model beside it, a network needs more steps for many labels, and
# closer evaluations for few.
SCHEDULE_ALONE: Block = {
    "training.max_steps": 1500,
    "training.eval_frequency": 100,
    "training.patience": 400,
}
# A narrow one also needs wider layers. Only a BiLSTM gains from the base's projection.
ALONE: dict[Arch, Block] = {
    "mlp": SCHEDULE_ALONE
    | {
        f"{EMBED}.width": None,
        f"{EMBED}.learned_width": 96,
        f"{EMBED}.rows": 65536,
        f"{EMBED}.word_pairs": True,
        f"{EMBED}.vector_dropout": 0.1,
        f"{EMBED}.base_learn_rate_scale": 0.25,
        f"{ENCODE}.width": 256,
        "training.optimizer.learn_rate": 0.003,
        "training.max_steps": 2500,
    },
    "cnn": SCHEDULE_ALONE
    | {
        f"{EMBED}.width": None,
        f"{EMBED}.vector_dropout": 0.0,
        f"{EMBED}.base_learn_rate_scale": 0.3,
        f"{ENCODE}.width": 256,
        "training.optimizer.learn_rate": 0.003,
        "training.dropout": 0.35,
    },
    "bilstm": SCHEDULE_ALONE
    | {
        f"{EMBED}.width": 128,
        f"{EMBED}.vector_dropout": 0.1,
        f"{EMBED}.base_learn_rate_scale": 0.25,
        f"{ENCODE}.width": 256,
        "training.optimizer.learn_rate": 0.004,
        "training.dropout": 0.3,
    },
    # With no base, faster rows would overfit at this network's high learning rate.
    "treelstm": SCHEDULE_ALONE | {f"{EMBED}.learn_rate_scale": 1},
    "perceptron": {
        "training.max_steps": 5000,
        "training.max_epochs": 12,
        "training.eval_frequency": 100,
        "training.patience": 0,
        "training.batcher": {
            "@batchers": "spacy.batch_by_sequence.v1",
            "size": 64,
            "get_length": None,
        },
    },
}


def change(config: Block, settings: Block) -> Block:
    """Apply settings that are named as on the command line of `spacy train`."""
    for name, value in settings.items():
        set_dot_to_object(config, name, value)  # type: ignore[arg-type]
    return config


def from_recipe(arch: Arch, task: ConfigTask, **options: Any) -> Block:
    """Make the config of `init-config`, for 10,000 sentences, from the base."""
    recipe = Recipe(arch=arch, base=arch != "perceptron", **options)
    return any_config(recipe, task, Size()).copy()


def for_spacy(config: Block) -> Block:
    """Use spaCy's logger, and the corpus's raw text."""
    del config["training"]["logger"]
    for corpus in config["corpora"].values():
        corpus.pop("gold_preproc", None)
    if "tree_builder" in config["components"]:
        config["components"]["tree_builder"]["source"] = "balanced"
    return config


def use_components(config: Block, components: Block) -> None:
    config["nlp"]["pipeline"] = [*components]
    config["components"] = components


def tagger(arch: Arch) -> Block:
    return for_spacy(from_recipe(arch, "tagger"))


def textcat(arch: Arch) -> Block:
    """Put the recipe's network in spaCy's own `textcat`, which has no n-gram model."""
    config = for_spacy(from_recipe(arch, "textcat"))
    components = config["components"]
    _, trained = components.popitem()
    # With no base, the rows' rate then follows the number of labels.
    embed = trained["model"].get("embed", {})
    embed.get("beside", embed).pop("learn_rate_scale", None)
    components["textcat"] = {"factory": "textcat", "model": trained["model"]}
    use_components(config, components)
    config["initialize"].pop("components", None)
    # Accuracy alone is too coarse to choose by, so ROC AUC counts as much.
    weights = {"cats_micro_f": 0.5, "cats_macro_auc": 0.5, "cats_score": 0.0}
    config["training"]["score_weights"] = weights
    return change(config, ALONE.get(arch, {}))


def over_dependencies() -> Block:
    config = change(textcat("treelstm"), {"paths.parser": "en_core_web_sm"})
    check = {
        "factory": "source_check",
        "path": "${paths.parser}",
        "component": "parser",
        "vectors": "${paths.vectors}",
    }
    sources = {
        "parser": {"source": "${paths.parser}", "replace_listeners": ["model.tok2vec"]},
        "tree_builder": {"factory": "tree_builder", "source": "dependencies"},
    }
    trained = {"textcat": config["components"]["textcat"]}
    use_components(config, {"source_check": check} | sources | trained)
    training = config["training"]
    training["annotating_components"] = [*sources]
    training["frozen_components"] = ["parser"]
    scores = ("dep_uas", "dep_las", "dep_las_per_type", *SENTENCE_SCORES)
    training["score_weights"] |= dict.fromkeys(scores)
    return config


def on_phrases(**options: Any) -> Block:
    return for_spacy(from_recipe("treelstm", "textcat", phrases=True, **options))


def over_gold_trees() -> Block:
    config = change(on_phrases(), {"components.tree_builder.overwrite": False})
    del config["training"]["annotating_components"]
    for corpus in config["corpora"].values():
        corpus["@readers"] = "spacy_neuralcls.TreeCorpus.v1"
    return config


def over_constituents() -> Block:
    """Leave the choice of the parser to `paths.parser`."""
    config = change(on_phrases(tree_source=shipped_parser()), {"paths.parser": None})
    sources = {
        name: {"factory": name} for name in ("sentencizer", "constituency_parser")
    }
    trained = {"neural_textcat": config["components"]["neural_textcat"]}
    use_components(config, sources | trained)
    config["training"]["annotating_components"] = [*sources]
    config["training"]["score_weights"] |= dict.fromkeys(SENTENCE_SCORES)
    config["initialize"]["before_init"] = {
        "@callbacks": LOAD_PARSER,
        "source": "${paths.parser}",
        "vectors": "${paths.vectors}",
    }
    return config


def parser(arch: Arch) -> Block:
    """Give the recipe's parser a longer schedule."""
    config = for_spacy(from_recipe(arch, "parser"))
    settings = {
        "training.max_steps": 5000,
        "training.eval_frequency": 500,
        "training.patience": 0,
        "training.batcher.size": 800,
        "training.batcher.buffer": 1024,
    }
    return change(config, settings)


def language_model() -> Block:
    """`neuralcls train` has no such task, so only the frame is the recipe's."""
    config = tagger("bilstm")
    del config["paths"]["base"], config["corpora"]["train"]["augmenter"]
    config["nlp"]["tokenizer"].pop("rules")
    model = {"@architectures": "spacy_neuralcls.LanguageModel.v1"}
    use_components(config, {"neural_lm": {"factory": "neural_lm", "model": model}})
    for corpus in config["corpora"].values():
        corpus["@readers"] = "spacy.PlainTextCorpus.v1"
    training = config["training"]
    del training["score_weights"]
    training["optimizer"] |= {"learn_rate": 0.005, "L2": 0.3}
    training |= {
        "dropout": 0.2,
        "max_steps": 20000,
        "eval_frequency": 200,
        "patience": 400,
        "batcher": {
            "@batchers": "spacy.batch_by_words.v1",
            "size": 1000,
            "tolerance": 0.2,
            "discard_oversize": False,
        },
        "logger": {
            "@loggers": "spacy_neuralcls.ProgressLogger.v1",
            "score": "lm_perplexity",
        },
    }
    training["before_to_disk"]["first"] = {
        "@callbacks": "spacy_neuralcls.export_embeddings.v1"
    }
    start = {"neural_lm": {"vectors": "${paths.vectors}"}}
    return change(config, {"initialize": {"vectors": None, "components": start}})


def configs() -> Iterator[tuple[str, Block, str]]:
    """Each config's name, its settings and the comment at its head."""
    yield (
        "default",
        from_recipe("bilstm", "textcat"),
        "What `neuralcls train` trains by default, on 10,000 sentences, from the base."
        "\nFor your own corpus, task or vectors, run `neuralcls init-config`.",
    )
    for arch, tuning in TUNING.items():
        trees = ", over balanced trees" if tuning.reads_trees else ""
        for task, make in (("textcat", textcat), ("tagger", tagger)):
            if task in tuning.tasks:
                comment = f"The {arch} network in spaCy's own {task}{trees}."
                yield f"{task}_{arch}", make(arch), comment
    yield (
        "textcat_treelstm_parser",
        over_dependencies(),
        "A TreeLSTM over phrases projected from a frozen dependency parser.\n"
        "paths.parser is any pipeline with a parser for the language of nlp.lang.\n"
        "If it has vectors, as en_core_web_md and _lg do, set paths.vectors to it too.",
    )
    yield (
        "textcat_treelstm_phrases",
        over_gold_trees(),
        "A TreeLSTM over gold trees, with a label on each node.",
    )
    yield (
        "textcat_treelstm_constituents",
        over_constituents(),
        "From raw text: a frozen constituency parser, and a TreeLSTM over its trees.\n"
        "The parser is the English one, unless paths.parser is another's folder.",
    )
    for arch in ("bilstm", "cnn"):
        comment = f"A constituency parser over the {arch} network."
        yield f"parser_{arch}", parser(arch), comment
    yield (
        "ner_bilstm",
        from_recipe("bilstm", "ner"),
        "The bilstm network in spaCy's own ner.",
    )
    yield (
        "tagger_textcat_bilstm",
        from_recipe("bilstm", "tagger+textcat"),
        "One tok2vec, shared by a tagger and a classifier.\n"
        "Each Doc of the corpus has tags, cats or both.",
    )
    yield (
        "lm",
        language_model(),
        "A language model. paths.train and paths.dev have one text on each line.",
    )


def complete(config: Block) -> Block:
    """With the settings that `spacy debug` requires, and does not fill in.

    The components' stay out, so that overriding a factory changes its defaults too.
    """
    defaults = load_config(DEFAULT_CONFIG_PATH, interpolate=False)
    for section in ("paths", "nlp", "training", "initialize"):
        for key, value in defaults[section].items():
            config[section].setdefault(key, value)
    for corpus in config["corpora"].values():
        if corpus["@readers"] == "spacy.Corpus.v1":
            corpus.setdefault("gold_preproc", False)
    return config


def sections(name: str, block: Block) -> Iterator[str]:
    """Unlike `Config.to_str`, this keeps each section beside its subsections."""
    lines = [f"[{name}]"]
    for key, value in block.items():
        if not isinstance(value, dict):
            is_variable = isinstance(value, str) and value.startswith("${")
            lines.append(f"{key} = {value if is_variable else json.dumps(value)}")
    yield "\n".join(lines)
    for key, value in block.items():
        if isinstance(value, dict):
            yield from sections(f"{name}.{key}", value)


def files() -> dict[str, str]:
    """The text of each file, by its name."""
    texts = {}
    for name, config, comment in configs():
        parts = ["\n".join(f"# {line}" for line in [*comment.splitlines(), NOTICE])]
        for section, block in complete(config).items():
            parts += sections(section, block)
        texts[f"{name}.cfg"] = "\n\n".join(parts) + "\n"
    return texts


if __name__ == "__main__":
    for file, text in files().items():
        (FOLDER / file).write_text(text, "utf-8")
