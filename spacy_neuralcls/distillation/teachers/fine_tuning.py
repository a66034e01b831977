"""Making a teacher of a pretrained encoder. It never sees the dev set."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from ...messages import Report
from .few_rows import MAX_TEXTS, guess_labels, has_few_rows
from .head import Head, TrainingBatch, fit_head
from .transformer import BATCH_PIECES, Transformer, like_lengths, progress_bar

BATCH_TEXTS = 32
# A step on a few short phrases would be mostly overhead.
MIN_BATCH_PIECES = 400
HEAD_TEXTS = 3000
PASSES = 4
# Past one pass, fine-tuning reads at most this many word pieces.
MAX_READ_PIECES = 1_000_000
# For an encoder of this width. Wider ones need a lower rate.
LEARN_RATE, LEARN_RATE_WIDTH = 1e-4, 384
HEAD_LEARN_RATE = 1e-3
WARM_UP = 0.1


def fine_tune(
    encoder: Transformer,
    labelled: TrainingBatch,
    unlabelled: Sequence[str],
    *,
    seed: int,
    progress: bool,
    report: Report,
) -> Head:
    """Changes `encoder`, and returns its head.

    The head is fitted first, or its random start would distort what the encoder
    knows (Kumar et al., 2022), which few rows cannot repair.
    """
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    if has_few_rows(labelled) and unlabelled:
        others = [unlabelled[i] for i in rng.permutation(len(unlabelled))[:MAX_TEXTS]]
        texts = labelled.texts + others
        vectors = encoder.predict(texts, title="Finding neighbours" if progress else "")
        if (guesses := guess_labels(vectors, labelled, seed)) is not None:
            report(f"Spread the few labels to {len(others):,} similar texts.")
            truth = np.concatenate([labelled.truth, guesses])
            weights = np.concatenate([labelled.weights, np.ones_like(guesses)])
            labelled = TrainingBatch(labelled.task, texts, truth, weights)
    mean, deviation = 0.0, 1.0
    if labelled.task == "regression":
        mean, deviation = labelled.truth.mean(axis=0), labelled.truth.std(axis=0) + 1e-9
    labelled = labelled._replace(truth=(labelled.truth - mean) / deviation)
    sample = labelled.take(rng.permutation(len(labelled.texts))[:HEAD_TEXTS])
    vectors = encoder.predict(
        sample.texts, title="Fitting the head" if progress else ""
    )
    head = fit_head(vectors, sample).to(encoder.model.device)
    _train(encoder, head, labelled, rng, progress, report)
    head.rescale(deviation, mean)
    return head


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
    passes = int(np.clip(MAX_READ_PIECES // lengths.sum(), 1, PASSES))
    plan = [_batches(lengths, rng) for _ in range(passes)]
    # They are half of a small encoder's weights, and few of them are ever read.
    encoder.model.get_input_embeddings().requires_grad_(False)
    weights = [p for p in encoder.model.parameters() if p.requires_grad]
    rate = LEARN_RATE * min(LEARN_RATE_WIDTH / encoder.width, 1) ** 1.5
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
