"""The student's training loop, which resumes from the last whole epoch."""

from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from ...messages import Report
from .samples import Samples
from .student import Student

# The learning rates of the dense weights, the hashed rows and the words' corrections.
DENSE_RATE, TABLE_RATE, CORRECTION_RATE = 0.008, 0.01, 0.003
WARM_UP_SHARE = 0.02


def learn(
    student: Student,
    samples: Samples,
    checkpoint: Path,
    *,
    epochs: int,
    seed: int,
    progress: bool,
    report: Report,
) -> None:
    """Train `student`, and save its state to `checkpoint` after each epoch."""
    sparse = {student.embed.table: TABLE_RATE, student.corrections: CORRECTION_RATE}
    dense = [weights for weights in student.parameters() if weights not in sparse]
    optimizers = [
        torch.optim.AdamW(dense, DENSE_RATE, (0.9, 0.98), fused=True),
        *(RowAdam(table, rate) for table, rate in sparse.items()),
    ]
    rates, done = [DENSE_RATE, *sparse.values()], 0
    stateful: list = [student, *optimizers]
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True, map_location="cpu")
        for each, state in zip(stateful, states, strict=True):
            each.load_state_dict(state)
        report(f"Resuming after epoch {done} of {epochs}.")
    student.train()
    for epoch in range(done, epochs):
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(rng.integers(2**32))
        plan, total = samples.plan(rng), torch.zeros((), device=dense[0].device)
        title, hidden = f"Epoch {epoch + 1}", None if progress else True
        for step, passages in enumerate(tqdm(plan, title, leave=False, disable=hidden)):
            losses = student(samples.batch(passages, rng))
            losses.sum().backward()
            total = total + losses.detach()
            share = (epoch + (step + 0.5) / len(plan)) / epochs
            for optimizer, rate in zip(optimizers, rates, strict=True):
                scale = min(share / WARM_UP_SHARE, 1 - share)
                optimizer.param_groups[0]["lr"] = rate * scale
                optimizer.step()
                optimizer.zero_grad()
        draft = checkpoint.with_suffix(".draft")
        torch.save([epoch + 1, *(each.state_dict() for each in stateful)], draft)
        draft.replace(checkpoint)
        cosine = 1 - float(total[0]) / len(plan)
        report(f"Epoch {epoch + 1} of {epochs}: cosine with the teacher {cosine:.3f}.")


class RowAdam(torch.optim.Optimizer):
    """Adam without momentum, and with one running scale for each row of a table.

    It touches only the rows of a sparse gradient, and keeps little state for them.
    """

    DECAY = 0.99

    def __init__(self, table: torch.Tensor, rate: float) -> None:
        super().__init__([table], {"lr": rate})
        self.state[table] = {name: table.new_zeros(len(table)) for name in ("sum", "n")}

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        (table,) = group["params"]
        gradient, state = table.grad.coalesce(), self.state[table]
        ids, values = gradient.indices()[0], gradient.values()
        state["sum"][ids] = self.DECAY * state["sum"][ids] + values.square().mean(1)
        state["n"][ids] = self.DECAY * state["n"][ids] + 1
        scale = (state["sum"][ids] / state["n"][ids]).sqrt() + 1e-10
        table.index_add_(0, ids, values / scale[:, None], alpha=-group["lr"])
