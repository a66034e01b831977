"""From a plan to a trained pipeline: initialise, run the loop, calibrate and record."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import update_meta
from spacy.util import load_model_from_config
from thinc.api import Config, fix_random_seed, set_gpu_allocator

from ..components.gold import label_source
from ..components.scores import Scores
from ..components.textcat.pipe import NeuralTextcat
from ..components.textcat.topic_fitting import topic_sample
from ..data.dataset import Dataset, list_every_label
from ..data.split import by_source, fit_to_score, subset
from ..messages import silent
from ..models.corpus import (
    BASE_FILE,
    CALIBRATION_FILE,
    NAMES_FILE,
    SOURCES_KEY,
    corpus_files,
)
from ..models.history import FOLDS_KEY, META_KEY, NAMED_KEY, dev_score
from ..models.pipeline import PipelineModel
from ..runtime.drift import DRIFT_KEY, record_training
from .archs import TEXT_TASKS
from .contexts import borrow_random_generators, one_thread, only_vectors_of
from .cross_validation import Validation, cross_validate
from .examples import MemoryCorpus
from .loop import Corpus, Loop
from .names.unmeasured import leave_unmeasured
from .output import Fitted, HeldOut
from .plan import Plan
from .record import describe


def fit(
    plan: Plan,
    config: Config | None = None,
    *,
    fold_data: Callable[[int], Dataset] | None = None,
    probes: Sequence[str] = (),
    labelled: Dataset | None = None,
    progress: bool,
) -> Fitted:
    """Train the pipeline that `plan` describes. Nothing is written to disk.

    Args:
        plan: The recipe and its rows.
        config: The config to train by, if it is not the plan's own.
        fold_data: Makes the rows that a fold learns, from its number. By default, they
            are the training rows that it does not hold out.
        probes: Texts for each fold's model to score.
        labelled: The user's own rows, where the training rows are a teacher's.
        progress: Show the steps on standard error.
    """
    config = config or plan.config()
    data, dev_data = plan.splits
    if "textcat_multilabel" in config["components"]:
        for part in plan.splits:
            list_every_label(replace(part, labels=data.labels))
    parts = {"train": data, "dev": dev_data}
    corpus = corpus_files(
        parts | ({"labelled": labelled} if labelled else {}), plan.labels
    )
    if isinstance(base := plan.recipe.base, str):
        corpus[BASE_FILE] = Path(base).read_bytes()
    # What is recorded of the rows is of those that people labelled, if any did.
    rows = fit_to_score(labelled or data, silent)
    if plan.brief is not None:
        corpus[NAMES_FILE], rows = plan.brief.to_bytes(), by_source(rows)[0]
    fold_data = fold_data or plan.fold_data
    with borrow_random_generators():
        train = MemoryCorpus(data, config["corpora"]["train"])
        nlp = _initialize(config, train, plan)
        nlp.meta[META_KEY] = _describe(plan, rows, corpus)
        pipe: Any = nlp.pipeline[-1][1]
        dev = MemoryCorpus(dev_data, config["corpora"]["dev"])(nlp)
        found = _train(nlp, plan, train, dev, fold_data, probes, progress=progress)
        if _calibrates(pipe):
            pipe.fit_topics(topic_sample([*train(nlp)]))
    if plan.is_unmeasured:
        usual = leave_unmeasured(nlp, from_names=plan.brief is not None)
        corpus[CALIBRATION_FILE] = json.dumps(usual).encode("ascii")
        return Fitted(nlp, corpus)
    held_out = _calibrate(nlp, pipe, dev, found) if _calibrates(pipe) else None
    if held_out is not None:
        calibration = json.dumps(pipe.cfg["calibration"], indent=2)
        corpus[CALIBRATION_FILE] = calibration.encode("ascii")
    history = nlp.meta[META_KEY]
    history["dev_score"] = dev_score(history)
    if data.task in TEXT_TASKS:
        texts = rows.texts + (plan.brief.texts if plan.brief else []) or dev_data.texts
        history[DRIFT_KEY] = _record_drift(nlp, texts, dev_data, held_out)
    return Fitted(nlp, corpus, held_out)


def _initialize(config: Config, train: Corpus, plan: Plan) -> Language:
    """Build the pipeline and its first weights, as `spacy train` would."""
    fix_random_seed(config["system"]["seed"])
    if plan.recipe.gpu_id >= 0:
        set_gpu_allocator(config["system"]["gpu_allocator"])
    nlp = load_model_from_config(config, auto_fill=True)
    pipe: Any = nlp.pipeline[-1][1]
    for label in plan.labels or ():
        pipe.add_label(label)
    frozen = nlp.config["training"]["frozen_components"]
    with (
        nlp.select_pipes(disable=frozen),
        one_thread() if plan.is_narrow else nullcontext(),
    ):
        nlp.initialize(lambda: train(nlp))
    return nlp


def _train(
    nlp: Language,
    plan: Plan,
    train: Corpus,
    dev: list[Example],
    fold_data: Callable[[int], Dataset] | None,
    probes: Sequence[str],
    *,
    progress: bool,
) -> Validation | None:
    """Train to the step that dev chooses or, if the plan has folds, that they do."""
    pipe: Any = nlp.pipeline[-1][1]
    probe_docs = [*map(nlp.make_doc, probes)]

    data, block = plan.splits[0], nlp.config["corpora"]["dev"]
    others = range(len(dev), len(data.docs) if plan.folds else 0)
    unscored = MemoryCorpus(subset(data, others), block)

    def fold_examples(fold: int) -> list[Example]:
        if fold_data is not None:
            return MemoryCorpus(fold_data(fold), nlp.config["corpora"]["train"])(nlp)
        held_out = set(plan.folds[fold])
        kept = [example for i, example in enumerate(dev) if i not in held_out]
        return kept + unscored(nlp)

    def evaluate() -> Scores:
        if not _calibrates(pipe):
            return nlp.evaluate(dev)
        if pipe.precision is not None:
            pipe.fit_topics(topic_sample([*train(nlp)]))
        return pipe.calibrate(dev, early_exit=False)

    with ExitStack() as stack:
        if _calibrates(pipe) and plan.is_narrow:
            docs = [example.predicted for example in (*train(nlp), *dev)]
            stack.enter_context(one_thread())
            if plan.fold_data is None:
                stack.enter_context(only_vectors_of(docs + probe_docs, pipe))
        if plan.is_unmeasured:
            Loop(nlp).train(train, evaluate=dict, progress=progress)
            return None
        if not plan.folds:
            Loop(nlp).train(train, evaluate, progress=progress)
            return None
        found = cross_validate(
            nlp, fold_examples, dev, plan.folds, probe_docs, progress=progress
        )
        steps = found.best["step"]
        nlp.config["training"].update(max_steps=steps, eval_frequency=steps, patience=0)
        loop = Loop(nlp)
        loop.train(train, evaluate=dict, progress=progress)
    # The learning curve and the scores to keep are those of the folds.
    with loop.logger(progress=progress) as log:
        for point in found.points:
            log(point | {"checkpoints": [(found.best["score"], steps)]})
    update_meta(loop.settings, nlp, found.best)
    if pipe.precision is not None:
        # `spacy train` must keep the last step too, and topics can mark it down on rows
        # that it has learned. Of equal steps, it keeps the last.
        weights = nlp.config["training"]["score_weights"]
        weights.update({name: 0.0 for name, weight in weights.items() if weight})
    return found


def _calibrates(pipe: object) -> bool:
    return isinstance(pipe, NeuralTextcat)


def _calibrate(
    nlp: Language, pipe: Any, dev: list[Example], found: Validation | None
) -> HeldOut | None:
    """Calibrate the finished model on dev, or on the folds' held-out logits."""
    scores = pipe.calibrate(dev, member_logits=found.member_logits if found else None)
    performance = nlp.meta["performance"]
    performance.update({name: scores[name] for name in performance if name in scores})
    if found is None:
        return None
    return HeldOut(pipe.labeller.logits(found.member_logits), found.probes)


def _describe(plan: Plan, rows: Dataset, corpus: dict[str, bytes]) -> dict[str, Any]:
    checksums = {
        name.removesuffix(".spacy"): zlib.crc32(content)
        for name, content in corpus.items()
        if name.endswith(".spacy")
    }
    record = describe(rows) | {
        "dev_rows": len(plan.splits[1].docs),
        "corpus": checksums,
        SOURCES_KEY: dict(Counter(map(label_source, plan.splits[0].docs))),
    }
    if plan.brief is not None:
        record[NAMED_KEY] = len(plan.brief.names)
    return record | ({FOLDS_KEY: len(plan.folds)} if plan.folds else {})


def _record_drift(
    nlp: Language, texts: list[str], dev: Dataset, held_out: HeldOut | None
) -> dict[str, Any]:
    trained = PipelineModel(nlp, component=nlp.pipe_names[-1])
    if trained.task == "regression":
        decisions = []
    elif held_out is None:
        decisions = trained.predict(dev.texts)
    else:
        assert isinstance(trained.pipe, NeuralTextcat)
        scores = trained.pipe.labeller.activate(held_out.dev)
        decisions = trained.decide(scores)
    return record_training(texts, trained.labels, decisions)
