"""Making a teacher of a bare encoder: frozen under a linear head, or fine-tuned."""

from pathlib import Path

import numpy as np

from ...data.split import Folds
from ...messages import Report
from .few_rows import MAX_TEXTS, Spreader, has_few_rows
from .fine_tuning import fine_tune
from .head import fit_head
from .mixing import calibrated_loss
from .pool import TextPool, TrainingBatch
from .teacher import TransformerTeacher
from .transformer import Transformer

# With fewer rows, fine-tuning gains too little to give up a dev set for.
FROZEN_ROWS = 1000
# Beside fine-tuning, the frozen encoder is tried with so many rows and dev rows.
TRIAL_ROWS, TRIAL_DEV_ROWS = 2000, 1000


def stays_frozen(pool: TextPool) -> bool:
    return len(pool.labelled.texts) < FROZEN_ROWS


def fit_teacher(
    name: str | Path,
    encoder: Transformer,
    pool: TextPool,
    dev: TrainingBatch,
    folds: Folds,
    *,
    seed: int,
    progress: bool,
    report: Report,
) -> TransformerTeacher:
    """Fit a head on the frozen encoder, and fine-tune it if that is better on `dev`.

    `encoder` was loaded from `name`, and may be changed. It never learns `dev`.
    """
    labelled, rng = pool.labelled, np.random.default_rng(seed)
    rows = np.arange(len(labelled.texts))
    others = []
    if has_few_rows(labelled):
        chosen = rng.permutation(len(pool.unlabelled))[:MAX_TEXTS]
        others = [pool.unlabelled[i] for i in chosen]
    if not (others or stays_frozen(pool)):
        rows = np.sort(rng.permutation(rows)[:TRIAL_ROWS])
    sample = labelled.take(rows)
    texts = sample.texts + others
    vectors = encoder.predict(texts, title="Encoding" if progress else "")
    spreader = Spreader(vectors, sample, others, seed) if others else None
    if spreader and spreader.pull:
        report(f"Spread the few labels to {len(others):,} similar texts.")

    def examples(held_out: list[int]) -> tuple[np.ndarray, TrainingBatch]:
        known = np.setdiff1d(np.arange(len(rows)), held_out)
        if spreader and spreader.pull:
            return spreader.extend(known)
        return vectors[known], sample.take(known)

    head, *fold_heads = (fit_head(*examples(fold)) for fold in ([], *folds))
    about = pool.labels, labelled.task
    known = dict(zip(texts, vectors, strict=True))
    frozen = TransformerTeacher(encoder, *about, head, fold_heads, known)
    if stays_frozen(pool):
        return frozen
    dev = dev.take(rng.permutation(len(dev.texts))[:TRIAL_DEV_ROWS])
    frozen_loss = calibrated_loss(frozen.logits(dev.texts, fast=True), dev)
    report(f"Fine-tuning on {len(labelled.texts):,} labelled texts.")
    labelled = examples([])[1] if others else labelled
    tuned_head = fine_tune(
        encoder, labelled, seed=seed, progress=progress, report=report
    )
    tuned = TransformerTeacher(encoder, *about, tuned_head)
    if calibrated_loss(tuned.logits(dev.texts, fast=True), dev) <= frozen_loss:
        return tuned
    report("Fine-tuning did not help on dev, so the encoder stays as it was.")
    return TransformerTeacher(Transformer.load(name), *about, head, known=known)
