"""The stages of `distill`, each of which is kept until its inputs change."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..components.losses import deactivate
from ..components.scores import none_probability
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset
from ..data.split import subset
from ..messages import Report
from ..models.history import META_KEY, STUDENT_KEY
from ..models.loading import load
from ..models.saving import shareable
from ..training.contexts import borrow_random_generators
from ..training.fitting import fit
from ..training.output import Fitted, check_folder
from .budget import LARGE_COST, Budget, affordable, expected_minutes
from .inputs import Sources
from .stages import Stages, make_key, stamp
from .standings import read_held_out, write_held_out
from .student import student_config
from .teachers.choosing import Teacher, load_teacher
from .teachers.fitting import fit_teacher
from .teachers.mixing import Mix
from .teachers.static_vectors import add_vectors
from .teachers.teacher import TransformerTeacher
from .teachers.transformer import Transformer
from .texts import as_batch
from .transfer import Transfer, ask_teacher, look_up, soft_dataset


class Keys(NamedTuple):
    """For each stage, a hash of all that it is made from."""

    teacher: str
    transfer: str
    undistilled: str
    student: str

    @classmethod
    def of(
        cls, sources: Sources, teacher: str | Path | None, augment: int | None
    ) -> "Keys":
        plan, pool, soft = sources.plan, sources.pool, sources.soft
        recipe, dev = plan.recipe, [(doc.text, doc.cats) for doc in plan.splits[1].docs]
        data = make_key(pool.labels, [*pool.labelled], dev, plan.folds, recipe.seed)
        taught = make_key(data, pool.unlabelled, stamp(teacher))
        given = None if soft is None else [soft.texts, soft.scores]
        transfer = make_key(taught, pool.held_out, recipe.lang, augment, given)
        starts = (
            stamp(recipe.base if isinstance(recipe.base, str) else recipe.vectors),
            stamp(plan.earlier.path if plan.earlier else None),
        )
        # Each fold of the undistilled model scores the transfer set.
        undistilled = make_key(transfer if plan.folds else data, repr(recipe), starts)
        return cls(taught, transfer, undistilled, make_key(transfer, undistilled))


@dataclass
class Run:
    """Runs each stage when it is first read. `name` is the teacher's, if any."""

    sources: Sources
    name: str | Path | None
    augment: int | None
    stages: Stages
    keys: Keys
    progress: bool
    report: Report

    def __post_init__(self) -> None:
        self.plan, self.pool = self.sources.plan, self.sources.pool
        self.seed = self.plan.recipe.seed

    @cached_property
    def teacher(self) -> Teacher | None:
        if self.name is None:
            return None
        if self.sources.fits_teacher:
            return Teacher(
                self._fit_teacher(self.name), [*range(len(self.pool.labels))]
            )
        teacher = load_teacher(self.name, self.pool)
        if teacher.encoder and not self.stages.has("transfer", self.keys.transfer):
            self._announce(teacher.encoder)
        return teacher

    @cached_property
    def transfer(self) -> Transfer:
        if (teacher := self.teacher) is None:
            assert self.sources.soft is not None
            return look_up(self.sources.soft, self.pool)

        def build(folder: Path) -> None:
            ask_teacher(
                teacher,
                self.pool,
                self.sources.nlp,
                Budget.of(self.pool, teacher.encoder, self.augment),
                seed=self.seed,
                progress=self.progress,
                report=self.report,
            ).to_disk(folder)

        return Transfer.from_disk(
            self.stages.run("transfer", self.keys.transfer, build)
        )

    @cached_property
    def undistilled(self) -> Path:
        plan, texts = self.plan, self.transfer.texts

        def build(folder: Path) -> None:
            self.report(f"Training {plan.recipe.arch} without a teacher.")
            probes = texts if plan.folds else ()
            _save(fit(plan, probes=probes, progress=self.progress), folder)

        return self.stages.run("undistilled", self.keys.undistilled, build)

    @cached_property
    def student(self) -> Path:
        return self.stages.run("student", self.keys.student, self._fit_student)

    def teacher_logits(self) -> list[np.ndarray]:
        """Give the teacher's logits for the dev set, and for any test set."""
        assert self.teacher is not None
        dev, *test = self.sources.held_out
        if not self.sources.fits_teacher:
            return [self.teacher.logits(data.texts) for data in (dev, *test)]
        members = [
            (self.teacher.logits(data.texts), self._own_logits(data.texts))
            for data in test
        ]
        return [self._mix.logits(*pair) for pair in (self._dev_members, *members)]

    def _fit_teacher(self, name: str | Path) -> TransformerTeacher:
        teacher = None

        @borrow_random_generators()
        def build(folder: Path) -> None:
            nonlocal teacher
            encoder = Transformer.load(name)
            self.pool = affordable(self.pool, encoder, self.seed, self.report)
            self._announce(encoder)
            teacher = fit_teacher(
                name,
                encoder,
                self.pool,
                as_batch(self.plan.splits[1], self.pool.labels),
                self.plan.folds,
                seed=self.seed,
                progress=self.progress,
                report=self.report,
            )
            teacher.to_disk(folder)

        folder = self.stages.run("teacher", self.keys.teacher, build)
        if teacher is None:
            teacher = TransformerTeacher.from_disk(folder)
            self.pool = affordable(self.pool, teacher.encoder, self.seed, self.report)
        return teacher

    def _announce(self, encoder: Transformer) -> None:
        budget = Budget.of(self.pool, encoder, self.augment)
        fits, runs = self.sources.fits_teacher, 1 + len(self.plan.folds)
        minutes = expected_minutes(self.pool, encoder, budget, fits=fits, runs=runs)
        self.report(f"The teacher is {self.name}. Expect about {minutes:,} minute(s).")
        if encoder.prefix:
            self.report(f"Each text is read after the prefix {encoder.prefix!r}.")

    @cached_property
    def _dev_members(self) -> tuple[np.ndarray, np.ndarray]:
        """The held-out logits of the encoder and of the undistilled model."""
        if own := read_held_out(self.undistilled):
            return self.transfer.held_out_logits(self.plan.folds), own.dev
        assert self.teacher is not None
        texts = self.plan.splits[1].texts
        return self.teacher.logits(texts), self._own_logits(texts)

    @cached_property
    def _mix(self) -> Mix:
        return Mix.fit(
            *self._dev_members, as_batch(self.plan.splits[1], self.pool.labels)
        )

    def _own_logits(self, texts: list[str]) -> np.ndarray:
        scores = load(self.undistilled).scores(texts)
        task, none_label = self.pool.labelled.task, self.plan.recipe.none_label
        if none_label is not None:
            is_exclusive = task == "textcat"
            none = none_probability(scores) if is_exclusive else (1 - scores).prod(1)
            scores = np.insert(scores, self.pool.labels.index(none_label), none, axis=1)
        return deactivate(task, scores)

    def _targets(self) -> list[np.ndarray]:
        """Give the logits that the student learns, and then those for each fold."""
        if not self.sources.fits_teacher:
            return [*self.transfer.logits]
        folds = read_held_out(self.undistilled)
        own = [self._own_logits(self.transfer.texts), *(folds.probes if folds else ())]
        encoder, undistilled, _ = self._mix.weights
        self.report(
            f"The teacher mixes the encoder and the undistilled model, as "
            f"{encoder:.2f} to {undistilled:.2f}."
        )
        return [*map(self._mix.logits, self.transfer.logits, own)]

    def _fit_student(self, folder: Path) -> None:
        plan, sources, targets = self.plan, self.sources, self._targets()

        def dataset(logits: np.ndarray) -> Dataset:
            return soft_dataset(
                [*map(sources.nlp.make_doc, self.transfer.texts)],
                logits,
                self.pool,
                plan.splits[0],
                balance=plan.recipe.balance,
                has_gold=sources.has_gold,
                soften=sources.soft is None and not sources.fits_teacher,
            )

        def fold_data(fold: int) -> Dataset:
            kept = self.transfer.apart_from(plan.folds[fold])
            return subset(dataset(targets[1 + fold]), kept)

        recipe = replace(plan.recipe, vectors=self._vectors(), phrases=False)
        lessons = replace(
            plan, recipe=recipe, splits=(dataset(targets[0]), plan.splits[1])
        )
        config = student_config(lessons, len(self.pool.texts))
        self.report(
            f"Training the student, {recipe.arch}, on {len(self.transfer.texts):,} "
            f"texts for {config['training']['max_steps']:,} steps."
        )
        fitted = fit(
            lessons,
            config,
            fold_data=fold_data,
            labelled=plan.splits[0],
            progress=self.progress,
        )
        fitted.nlp.meta[META_KEY][STUDENT_KEY] = self.keys.student
        _save(fitted, folder)

    def _vectors(self) -> str | None:
        """Give the user's word vectors or, with no base, some from the teacher."""
        plan, encoder = self.plan, self.teacher.encoder if self.teacher else None
        if plan.recipe.start != "nothing" or plan.earlier or encoder is None:
            return plan.recipe.vectors

        def build(folder: Path) -> None:
            self.report("Making word vectors from the teacher.")
            nlp = blank_pipeline(plan.recipe.lang)
            add_vectors(
                nlp,
                encoder,
                self.pool.whole,
                from_inputs=encoder.cost > LARGE_COST,
                progress=self.progress,
            )
            shareable(nlp).to_disk(folder)

        key = make_key(self.keys.teacher, plan.recipe.lang)
        return str(self.stages.run("vectors", key, build))


def _save(fitted: Fitted, stage: Path) -> None:
    fitted.save(check_folder(stage))
    write_held_out(stage, fitted.held_out)
