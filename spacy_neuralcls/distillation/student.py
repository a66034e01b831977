"""How the recipe changes for a large set of soft labels, which is hard to overfit."""

import math
from dataclasses import replace

from thinc.api import Config

from ..data.dataset import Dataset
from ..training.archs import WIDE_EMBED
from ..training.plan import Plan
from ..training.schedule import EVALUATIONS, Size

PASSES = 4
# Past two passes, training reads at most this many tokens.
MAX_TOKENS = 9_000_000
BATCH_SCALE = 2
DROPOUT = 0.1
WORD_DROPOUT = 0.1
ROW_RATE = 0.5
RATE_SCALE = 2
# With no n-grams beside it, a student is wider than the default network. To tell
# apart only so many labels, half of that width does as well.
FEW_LABELS = 16
WIDTHS = {"mlp": 256, "bilstm": 256, "cnn": 384}
# More texts at once make for fewer and fuller steps of a recurrent network.
PIPE_TEXTS = 1000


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
    config["nlp"]["batch_size"] = PIPE_TEXTS
    optimizer = training["optimizer"]
    optimizer["learn_rate"] = {
        "@schedules": "warmup_linear.v1",
        "initial_rate": RATE_SCALE * optimizer["learn_rate"],
        "warmup_steps": frequency // 4,
        "total_steps": training["max_steps"] + frequency,
    }
    component = config["components"]["neural_textcat"]
    # They would slow the student, and add little.
    component["ngrams"] = False
    component["model"]["label_smoothing"] = 0.0
    if plan.base is None:
        embed = component["model"]["embed"]
        embed.get("beside", embed).update(
            word_dropout=WORD_DROPOUT, learn_rate_scale=ROW_RATE
        )
        if recipe.arch in WIDTHS:
            is_halved = len(transfer.labels) <= FEW_LABELS and recipe.arch != "mlp"
            share = 2 if is_halved else 1
            embed |= WIDE_EMBED | {
                "learned_width": WIDE_EMBED["learned_width"] // share
            }
            component["model"]["encode"]["width"] = WIDTHS[recipe.arch] // share
    return config
