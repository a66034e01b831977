"""The blocks of a config's `[components]`."""

from ..data.options import Task
from ..messages import option
from .archs import LABEL_TASKS, TUNING, Block, Tuning, layer, network
from .embeddings import text_embed, token_embed
from .recipe import Recipe
from .schedule import Size
from .tree_sources import TreeSource


def tree_source(recipe: Recipe, task: Task) -> TreeSource:
    """Choose the components that go before the one that is trained."""
    if task == "parser":
        return TreeSource({"sentencizer": {"factory": "sentencizer"}}, gold=True)
    if not TUNING[recipe.arch].reads_trees:
        return TreeSource({})
    return recipe.tree_source or TreeSource()


def trained_component(recipe: Recipe, tuning: Tuning, task: Task, size: Size) -> Block:
    """Make the block of the component that learns the task."""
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
        return {"factory": stock_factory(task), "model": model}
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


def stock_factory(task: Task) -> str:
    """Name spaCy's own component for the task."""
    return "textcat_multilabel" if task == "multilabel" else task
