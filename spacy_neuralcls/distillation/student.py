"""How the recipe changes for a large set of soft labels, which is hard to overfit."""

import math

from thinc.api import Config

from ..training import schedule
from ..training.archs import TUNING
from ..training.config import initialize_block
from ..training.plan import Plan

PASSES = 5
# Past two passes, training reads at most this many tokens.
MAX_TOKENS = 3_000_000
# A set of more tokens than this has batches of twice the size.
MANY_TOKENS = 300_000
DROPOUT = 0.1
EMBED = {"word_dropout": 0.1, "vector_dropout": 0.1}
ROW_RATE = 0.25
# A narrow network's learning rate is high already.
WIDE_RATE_SCALE = 2
# The n-grams learn only the real texts, and at most so many, to stay small.
NGRAM_TEXTS = 50_000


def student_config(plan: Plan, real_texts: int) -> Config:
    """Make the config for a transfer set, whose first `real_texts` are not made up."""
    config = plan.config()
    training, tokens = config["training"], schedule.Size.of(plan.splits[0].docs).tokens
    scale = 2 if tokens > MANY_TOKENS else 1
    batch = training["batcher"]["size"] = scale * training["batcher"]["size"]
    passes = max(min(PASSES, MAX_TOKENS / tokens), 2)
    steps = max(passes * tokens / batch, training["max_steps"] / scale)
    frequency = math.ceil(steps / schedule.EVALUATIONS)
    steps = schedule.EVALUATIONS * frequency
    training.update(
        dropout=DROPOUT, max_steps=steps, eval_frequency=frequency, patience=0
    )
    optimizer = training["optimizer"]
    rate_scale = 1 if TUNING[plan.recipe.arch].is_narrow else WIDE_RATE_SCALE
    optimizer["learn_rate"] = {
        "@schedules": "warmup_linear.v1",
        "initial_rate": rate_scale * optimizer["learn_rate"],
        "warmup_steps": frequency // 4,
        "total_steps": steps + frequency,
    }
    initialize_block(config)["ngram_examples"] = min(real_texts, NGRAM_TEXTS)
    model = config["components"]["neural_textcat"]["model"]
    model["label_smoothing"] = 0.0
    if plan.earlier is None:
        rate = "base_learn_rate_scale" if plan.recipe.base else "learn_rate_scale"
        model["embed"].get("beside", model["embed"]).update(EMBED | {rate: ROW_RATE})
    return config
