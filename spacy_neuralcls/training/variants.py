"""Configs that are made from those of `train`, for `init-config` and `compare`."""

from thinc.api import Config

from ..components.config_checks import REQUIRE_LABELS
from ..components.tokenizer import LANGUAGE_TOKENIZER, tokenizer_setting
from ..data.options import Task
from .archs import Block, ConfigTask, layer
from .components import stock_factory
from .config import SCORE_WEIGHTS, make_config
from .recipe import Recipe
from .schedule import Size, schedule


def any_config(recipe: Recipe, task: ConfigTask, size: Size) -> Config:
    """Make a config for `spacy train`, which follows a change of `nlp.lang`."""
    if task == "ner":
        config = _ner_config(recipe, size)
    elif task == "tagger+textcat":
        config = _shared_config(recipe, size)
    else:
        config = make_config(recipe, task, size)
    if rules := config["nlp"].get("tokenizer"):
        config["nlp"]["tokenizer"] = {"@tokenizers": LANGUAGE_TOKENIZER, "rules": rules}
    return config


def stock_config(recipe: Recipe, task: Task, size: Size) -> Config:
    """Make a config for spaCy's default model, with a wide network's steps."""
    config = make_config(recipe, task, size)
    factory = stock_factory(task)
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


def _ner_config(recipe: Recipe, size: Size) -> Config:
    config = make_config(recipe, "tagger", size)
    model = {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "ner",
        "extra_state_tokens": False,
        "hidden_width": 64,
        "maxout_pieces": 2,
        "use_upper": True,
        "tok2vec": config["components"]["tagger"]["model"]["tok2vec"],
    }
    components = {"ner": {"factory": "ner", "model": model}}
    config = _replace_tagger(config, components, {"ents_f": 1.0})
    initialize = config["initialize"]
    initialize["after_init"] = {
        "@callbacks": REQUIRE_LABELS,
        "component": "ner",
        "then": initialize.get("after_init"),
    }
    return config


def _shared_config(recipe: Recipe, size: Size) -> Config:
    """Make a config in which a tagger and a classifier listen to one `tok2vec`."""
    config = make_config(recipe, "tagger", size)
    tagger = config["components"]["tagger"]
    tok2vec = tagger["model"]["tok2vec"]
    width = tok2vec["encode"].setdefault("width", 256)
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": width}
    tagger["model"]["tok2vec"] = listener
    encode = layer("CNN", width=width, filter_widths=[1])
    components = {
        "tok2vec": {"factory": "tok2vec", "model": tok2vec},
        "tagger": tagger,
        "neural_textcat": {
            "factory": "neural_textcat",
            "model": layer("Classifier", embed=dict(listener), encode=encode),
        },
    }
    weights = SCORE_WEIGHTS["tagger"] | {"pos_acc": None, "cats_score": 1.0}
    config = _replace_tagger(config, components, weights)
    # Ours shows one score.
    config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v1"}
    return config


def _replace_tagger(config: Config, components: Block, weights: Block) -> Config:
    """Put `components` in the tagger's place. The first one holds its network."""
    if "component" in (callback := config["initialize"].get("after_init", {})):
        callback["component"] = next(iter(components))
    del config["components"]["tagger"]
    config["components"] |= components
    config["nlp"]["pipeline"] = [*config["components"]]
    for corpus in config["corpora"].values():
        # Gold sentences have no labels of texts, and a change of case hides names.
        corpus["gold_preproc"] = False
        corpus.pop("augmenter", None)
    config["training"]["score_weights"] = weights
    config["training"]["logger"]["score"] = next(iter(weights))
    return config
