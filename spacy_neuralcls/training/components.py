"""The blocks of a config's `[components]`."""

from ..data.options import Task
from ..messages import option
from .archs import LABEL_TASKS, TUNING, Block, Tuning, layer, network
from .embeddings import phrase_embed, text_embed, token_embed
from .recipe import Recipe
from .schedule import Size
from .tree_sources import TreeSource

# A tree encoder's sizes, over the base's lexicon or the states of its BiLSTM. A
# phrase's label depends on its own words alone, so those states do not help it.
OVER_BASE_WORDS: Block = {"width": 96}
OVER_BASE_STATES: Block = {"width": 128, "context_width": 128}
TAGGER_SMOOTHING = 0.05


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
        smoothing = {"label_smoothing": TAGGER_SMOOTHING} if recipe.base else {}
        return {"factory": "tagger", **smoothing, "model": model}
    if recipe.arch == "perceptron":
        model = layer(tuning.encoder, normalize=True)
        return {"factory": stock_factory(task), "model": model}
    embed |= text_embed(recipe.start, tuning, size)
    by_node = recipe.phrases and tuning.reads_trees
    if by_node:
        embed |= phrase_embed(recipe.start, embed)
        sizes = OVER_BASE_WORDS if recipe.base else {}
        tuning = tuning._replace(settings=sizes | {"pooling": "root"})
    elif tuning.reads_trees and recipe.base:
        tuning = tuning._replace(settings=OVER_BASE_STATES)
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
