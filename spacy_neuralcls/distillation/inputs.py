"""Reading all that `distill` is given, before any slow work starts."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset
from ..data.files.inputs import Inputs
from ..data.options import NO_OPTIONS, ReadOptions
from ..messages import InputError, Report
from ..training.archs import TEXT_TASKS
from ..training.plan import Plan, hold_out, make_plan
from .soft_labels import SoftLabels, read_soft_labels
from .texts import Material, gather, read_unlabelled, without_held_out


class Sources(NamedTuple):
    """`held_out` is the dev set, and perhaps a test set.

    Without `has_gold`, the labels are only the likeliest of the soft labels.
    """

    plan: Plan
    nlp: Language
    material: Material
    held_out: list[Dataset]
    soft: SoftLabels | None
    has_gold: bool


def read_sources(
    source: Inputs | None,
    output: Path,
    flags: dict[str, Any],
    *,
    unlabelled: Path | None,
    soft_labels: Path | None,
    test: Inputs | None,
    report: Report,
) -> Sources:
    """`flags` are those of `train`."""
    _check_flags(flags)
    options, soft = flags.get("options", NO_OPTIONS), None
    if source is not None:
        plan = make_plan(source, output, report=report, **flags)
    elif soft_labels is not None:
        nlp = blank_pipeline(flags.get("lang") or "en")
        soft = read_soft_labels(
            soft_labels,
            nlp,
            options,
            remembered=NO_OPTIONS,
            labels=None,
            task=flags.get("task"),
            report=report,
        )
        # These columns are of the scores, which a dev file does not have.
        options = replace(options, label_columns=())
        flags = flags | {"options": options}
        plan = make_plan(soft.hardened(nlp), output, report=report, **flags)
    else:
        raise ValueError("Give a labelled file, or --soft-labels.")
    data, dev = plan.splits
    if data.task not in TEXT_TASKS:
        cause = f"distill is for labels on texts, and this file is for a {data.task}."
        raise InputError(data.path, None, cause)
    nlp, labels = blank_pipeline(plan.recipe.lang), plan.labels or data.labels
    known, held_out = replace(data, labels=labels), [dev]
    if test is not None:
        held_out += hold_out(known, test, nlp, options, name="test", report=report)[1:]
    texts = [doc.text for each in held_out for doc in each.docs]
    data = without_held_out(data, texts, report)
    others = read_unlabelled(unlabelled, options, known, report) if unlabelled else []
    if soft_labels is not None:
        soft = soft or read_soft_labels(
            soft_labels,
            nlp,
            ReadOptions(encoding=options.encoding),
            remembered=replace(data.options, label_columns=()),
            labels=labels,
            task=data.task,
            report=report,
        )
        others = soft.texts
    material = gather(data, labels, others, texts, phrases=plan.recipe.phrases)
    plan = replace(plan, splits=(data, dev), labels=labels)
    return Sources(plan, nlp, material, held_out, soft, source is not None)


def _check_flags(flags: dict[str, Any]) -> None:
    if flags.get("arch") == "perceptron":
        raise ValueError("The perceptron cannot learn from soft labels.")
    if flags.get("trees") == "gold":
        raise ValueError("A transfer set has no gold trees. Choose other --trees.")
    if flags.get("task") not in (None, *TEXT_TASKS):
        raise ValueError(f"distill's --task is one of {', '.join(TEXT_TASKS)}.")
