"""Fine-tuning a pretrained encoder, together with a new head."""

import math

import numpy as np
import torch

from ...messages import Report
from .head import Head
from .pool import TrainingBatch
from .transformer import BATCH_PIECES, Transformer, like_lengths, progress_bar

BATCH_TEXTS = 32
# A step on a few short phrases would be mostly overhead.
MIN_BATCH_PIECES = 400
PASSES = 3
# Past one pass, fine-tuning reads at most this many word pieces.
MAX_READ_PIECES = 1_000_000
# For an encoder of this width. Wider ones need a lower rate.
LEARN_RATE, LEARN_RATE_WIDTH = 1e-4, 384
HEAD_LEARN_RATE, HEAD_STD = 1e-3, 0.02
WARM_UP = 0.1


def fine_tune(
    encoder: Transformer,
    labelled: TrainingBatch,
    *,
    seed: int,
    progress: bool,
    report: Report,
) -> Head:
    """Train `encoder` in place, and return the head that was trained with it.

    The head starts out small and random. One that was fitted first would already be
    sure of the training rows, and the encoder would only memorise its mistakes.
    """
    torch.manual_seed(seed)
    labelled, deviation, mean = labelled.standardised()
    head = Head(encoder.width, labelled.truth.shape[1], device=encoder.model.device)
    torch.nn.init.normal_(head.weight, std=HEAD_STD)
    torch.nn.init.zeros_(head.bias)
    _train(encoder, head, labelled, np.random.default_rng(seed), progress, report)
    head.rescale(deviation, mean)
    return head


def count_passes(pieces: int) -> int:
    return int(np.clip(MAX_READ_PIECES // pieces, 1, PASSES))


def _train(
    encoder: Transformer,
    head: Head,
    labelled: TrainingBatch,
    rng: np.random.Generator,
    progress: bool,
    report: Report,
) -> None:
    pieces = encoder.split(labelled.texts)
    lengths = np.array([*map(len, pieces)])
    passes = count_passes(lengths.sum())
    plan = [_batches(lengths, rng) for _ in range(passes)]
    # They are half of a small encoder's weights, and few of them are ever read.
    encoder.model.get_input_embeddings().requires_grad_(False)
    weights = [p for p in encoder.model.parameters() if p.requires_grad]
    width = encoder.model.config.hidden_size
    rate = LEARN_RATE * min(LEARN_RATE_WIDTH / width, 1) ** 1.5
    optimizer = torch.optim.AdamW(weights, lr=rate, fused=True)
    optimizer.add_param_group({"params": head.parameters(), "lr": HEAD_LEARN_RATE})
    steps = sum(map(len, plan))
    rise = math.ceil(WARM_UP * steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda i: min((i + 1) / rise, (steps - i) / (steps - rise + 1))
    )
    encoder.model.train()
    for number, batches in enumerate(plan, 1):
        title, total = f"Pass {number} of {passes}", 0.0
        for rows in progress_bar(batches, title if progress else ""):
            logits = head(encoder([pieces[i] for i in rows], fast=True))
            total += labelled.take(rows).backward(logits)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        if not math.isfinite(total):
            raise ValueError("Fine-tuning diverged. Try another teacher.")
        report(f"{title}: loss {total / len(batches):.3f}")


def _batches(lengths: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    # The noise gives each pass other batches.
    groups = like_lengths(
        lengths + 2 * rng.random(len(lengths)),
        lambda length: min(
            max(BATCH_TEXTS, MIN_BATCH_PIECES / length), BATCH_PIECES / length
        ),
    )
    return [groups[i] for i in rng.permutation(len(groups))]
