"""Distilling where labels have few rows or none: an encoder matches texts to names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..components.copies import plain_form
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset
from ..data.split import by_source, find_copies, where
from ..defaults import DEFAULT_TEACHER, MULTILINGUAL_TEACHER
from ..messages import Report, option
from ..training.names.rows import add_name_rows, short_labels
from ..training.plan import Plan
from ..training.splits import read_held_out
from .inputs import Request
from .stages import Stages, make_key, stamp
from .teachers import fitting
from .teachers.transformer import Transformer

VECTORS_FILE = "vectors.npy"


def leans_on_names(plan: Plan, request: Request) -> bool:
    """Say whether the rows are too few to fit a teacher to, without the names."""
    rows = len(by_source(plan.splits[0])[0].docs)
    is_few = plan.is_unmeasured or rows < fitting.FROZEN_ROWS
    return is_few and bool(short_labels(plan)) and request.fits_teacher


def plan_lessons(
    plan: Plan, request: Request, stages: Stages, *, progress: bool, report: Report
) -> tuple[Plan, Dataset | None]:
    """Add the rows that the teacher finds by name, and read any test set."""
    assert plan.brief is not None
    brief, recipe, test = plan.brief, plan.recipe, None
    if request.augment is not None:
        raise ValueError(f"{option('augment')} needs more labelled rows. Leave it out.")
    if not (brief.texts or recipe.base):
        raise ValueError(
            f"With no base, the teacher needs texts. Give {option('unlabelled')}."
        )
    if request.test is not None:
        known = replace(plan.splits[0], labels=plan.labels or [])
        nlp = blank_pipeline(recipe.lang)
        test = read_held_out(request.test, known, nlp, recipe.options, report)
        test = where(test, ~find_copies(test, plan.splits[0]))
        held_out = set(map(plain_form, test.texts))
        texts = [text for text in brief.texts if plain_form(text) not in held_out]
        plan = replace(plan, brief=replace(brief, texts=texts))
    usual = DEFAULT_TEACHER if recipe.lang == "en" else MULTILINGUAL_TEACHER
    name = request.teacher or usual

    def encode(texts: Sequence[str]) -> np.ndarray:
        def build(folder: Path) -> None:
            report(f"The teacher is {name}. It reads {len(texts):,} texts.")
            title = "Teacher" if progress else ""
            np.save(
                folder / VECTORS_FILE,
                Transformer.load(name).predict(texts, title=title),
            )

        key = make_key(stamp(name), [*texts])
        return np.load(stages.run("embeddings", key, build) / VECTORS_FILE)

    return add_name_rows(plan, report, encode), test
