"""The settings of a recipe's `Embed`, and the dropout and rate that go with them."""

from typing import Literal

from ..data.options import Task
from .archs import Block, Tuning
from .schedule import FEW_ROWS, Size

# What a word's vector comes from.
Start = Literal["base", "vectors", "nothing"]

# With fewer texts and no vectors, a word is seen too seldom to learn it slowly.
AMPLE_TEXTS = 5000
# With a label for each word, fast rows do not memorise texts.
TOKEN_ROW_RATE = 5.0
# A tagger guesses new words from their vectors, so it leans less on its rows.
TAGGER_ROW_RATE, TAGGER_VECTORS_WIDTH, TAGGER_DROPOUT = 0.5, 256, 0.15
# The English parser's table, from which a tagger starts.
TAGGER_OVER_BASE: Block = {"rows": 32768, "vector_dropout": 0.1}
# Beside vectors, fast rows would memorise the texts before the vectors are used.
WIDE_ROW_RATE = 0.3
# With more rows for each label, a projection that starts at random ends up better.
PCA_LABEL_ROWS = 300
# Once vectors are projected to a few numbers, each is missed more if it drops out. So
# these have less dropout, and noise before the projection. Each key is a start, and
# whether rows are few.
DROPOUTS: dict[tuple[Start, bool], float] = {
    ("vectors", False): 0.3,
    ("vectors", True): 0.2,
    ("base", False): 0.25,
    ("base", True): 0.15,
}
PROJECTED: dict[tuple[Start, bool], Block] = {
    ("vectors", False): {"learn_rate_scale": 0.15},
    ("vectors", True): {"learn_rate_scale": 0.05, "vector_dropout": 0.4},
    ("base", False): {"base_learn_rate_scale": 0.2, "vector_dropout": 0.2},
    ("base", True): {"base_learn_rate_scale": 0.1, "vector_dropout": 0.3},
}
# With a label of its own, each word is worth learning.
PHRASE_ROW_RATE = 2
# The leaves then gain more from the whole lexicon than from the base's projection.
PHRASES_FROM_BASE: Block = {
    "width": None,
    "base_learn_rate_scale": 0.5,
    "word_dropout": 0.1,
    "vector_dropout": 0.1,
}


def dropout(start: Start, tuning: Tuning, task: Task, size: Size) -> float:
    """Give the run's dropout, which is lower above projected vectors."""
    if start == "nothing" or task == "parser":
        return tuning.dropout
    if task == "tagger":
        return TAGGER_DROPOUT if tuning.is_int8 else tuning.dropout
    if start == "vectors" and not tuning.is_narrow:
        return tuning.dropout
    return min(tuning.dropout, DROPOUTS[start, size.texts < FEW_ROWS])


def token_embed(start: Start, tuning: Tuning, task: Task) -> Block:
    """Give the settings under a tagger or a parser."""
    if start == "nothing" or task == "parser":
        return {"learn_rate_scale": TOKEN_ROW_RATE}
    if start == "base":
        # The first rate serves if the config's language turns out to have no base.
        rates = {
            "learn_rate_scale": TOKEN_ROW_RATE,
            "base_learn_rate_scale": TAGGER_ROW_RATE,
        }
        return rates | TAGGER_OVER_BASE if tuning.is_int8 else rates
    if not tuning.is_int8:
        return {"learn_rate_scale": WIDE_ROW_RATE}
    return {"width": TAGGER_VECTORS_WIDTH, "learn_rate_scale": TAGGER_ROW_RATE}


def text_embed(start: Start, tuning: Tuning, size: Size) -> Block:
    """Give the settings under a classifier."""
    is_few = size.texts < FEW_ROWS
    # A config with a base needs this too, for texts whose words the base lacks.
    alone = {"learn_rate_scale": round(min(max(AMPLE_TEXTS / size.texts, 1), 10))}
    if start == "nothing":
        # With pairs, the engine could not keep all that it works out for each word.
        return {"word_pairs": not tuning.is_narrow, "width": None} | alone
    if start == "base":
        return alone | PROJECTED[start, is_few]
    if not tuning.is_narrow:
        return {"learn_rate_scale": WIDE_ROW_RATE}
    pca_start = size.texts < max(FEW_ROWS, PCA_LABEL_ROWS * size.labels)
    return PROJECTED[start, is_few] | {"pca_start": pca_start}


def phrase_embed(start: Start, embed: Block) -> Block:
    """Give the changes to a classifier's `embed` where each word has a label."""
    if start == "base":
        return PHRASES_FROM_BASE
    return {"learn_rate_scale": max(embed["learn_rate_scale"], PHRASE_ROW_RATE)}
