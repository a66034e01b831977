"""How the recipe changes for a large set of soft labels, which is hard to overfit."""

import math
from dataclasses import replace

from thinc.api import Config

from ...data.dataset import Dataset
from ..plan import Plan
from ..schedule import EVALUATIONS, Size

PASSES = 3
# Past two passes, training reads at most this many tokens.
MAX_TOKENS = 8_000_000
BATCH_SCALE = 2
DROPOUT = 0.15
WORD_DROPOUT = 0.1
ROW_RATE = 1.0
NGRAMS = False
# With so much to learn from, narrower networks do as well.
WIDTHS = {"bilstm": 128, "cnn": 192}
LEARNED_WIDTH = 48


def student_config(plan: Plan, transfer: Dataset, vectors: str | None) -> Config:
    recipe = replace(plan.recipe, vectors=vectors, phrases=False)
    config = replace(plan, recipe=recipe, splits=(transfer, plan.splits[1])).config()
    training, tokens = config["training"], Size.of(transfer.docs).tokens
    batch = training["batcher"]["size"] = BATCH_SCALE * training["batcher"]["size"]
    passes = max(min(PASSES, MAX_TOKENS / tokens), 2)
    steps = max(passes * tokens / batch, training["max_steps"] / BATCH_SCALE)
    frequency = math.ceil(steps / EVALUATIONS)
    training.update(
        dropout=DROPOUT, max_steps=EVALUATIONS * frequency, eval_frequency=frequency
    )
    component = config["components"]["neural_textcat"]
    component["ngrams"] = NGRAMS
    component["model"]["label_smoothing"] = 0.0
    if plan.earlier is None:
        embed = component["model"]["embed"]
        embed.get("beside", embed).update(
            word_dropout=WORD_DROPOUT,
            learn_rate_scale=ROW_RATE,
            learned_width=LEARNED_WIDTH,
        )
        if recipe.arch in WIDTHS:
            component["model"]["encode"]["width"] = WIDTHS[recipe.arch]
    return config
