from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST
from spacy.util import load_meta

from ..components.tokenizer import blank_pipeline
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import check_output
from ..data.limits import MAX_TRANSFER_TEXTS
from ..defaults import DEFAULT_TEACHER, MODEL_FILE
from ..messages import Report
from ..pipelines.history import META_KEY, STUDENT_KEY
from ..pipelines.loading import load_pipeline
from ..pipelines.saving import save_pipeline
from ..training.advice import review_dev_size
from ..training.fitting import fit
from ..training.plan import check_folder
from .inputs import Sources, read_sources
from .stages import Stages, make_key, stamp
from .standings import Standing, measure, table
from .student import student_config
from .teachers.choosing import Teacher, find_teacher
from .teachers.static_vectors import add_vectors
from .transfer import Transfer, ask_teacher, look_up, soft_dataset


class Distillation(NamedTuple):
    """The student's folder, the student itself, and how it compares."""

    path: Path
    nlp: Language
    standings: list[Standing]


class _Keys(NamedTuple):
    teacher: str
    transfer: str
    undistilled: str
    student: str


def distill(
    source: Inputs | None,
    output: str | Path,
    *,
    teacher: str | Path | None = None,
    unlabelled: str | Path | None = None,
    soft_labels: str | Path | None = None,
    augment: int | None = None,
    test: Inputs | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
    **flags: Any,
) -> Distillation:
    """Train a student on a teacher's scores, and save it as `output/model-best`.

    `flags` are the other arguments of `train`. Finished stages are kept under
    `output`, and used again. Bad input raises `ValueError`.
    """
    output, path = Path(output), Path(output, DIR_MODEL_BEST)
    if soft_labels and (teacher or unlabelled or augment):
        raise ValueError(
            "--soft-labels stands in for a teacher, so nothing would label new texts. "
            "Leave out --teacher, --unlabelled and --augment."
        )
    if not 0 <= (augment or 0) <= MAX_TRANSFER_TEXTS:
        raise ValueError(f"--augment must be from 0 to {MAX_TRANSFER_TEXTS:,}.")
    files = {"unlabelled": unlabelled, "soft_labels": soft_labels}
    paths = {name: Path(file) if file else None for name, file in files.items()}
    name = None if soft_labels else teacher or DEFAULT_TEACHER
    inputs = [*paths.values(), *(input_files(test) if test else ())]
    check_folder(output, True, [*inputs, Path(name) if name else None])
    stages = Stages.inside(output, report)
    sources = read_sources(
        source or None,
        output,
        flags | {"force": True, "gold_only": True},
        test=test or None,
        report=report,
        **paths,
    )
    keys = _make_keys(sources, name, augment)
    is_done = _student_key(path) == keys.student
    for saved in (path, output / MODEL_FILE):
        check_output(saved, force=force or is_done)
    run = _Run(sources, stages, keys, flags.get("gpu_id", -1), progress, report)
    report("If this is interrupted, run it again: finished stages are kept.")
    model = None if name is None else run.teacher(name)
    students = {"student": path, "undistilled": run.undistilled()}
    if is_done:
        report("Kept the student from an earlier run.")
    else:
        run.student(run.transfer(model, augment), run.vectors(model), output)
    standings = measure(model, students, sources.held_out, sources.material.whole)
    report(f"\n{table(standings)}")
    if not sources.has_gold and flags.get("dev") is None:
        report("With no labelled rows, dev shows only agreement with the soft labels.")
    for line in review_dev_size(len(sources.held_out[0].docs)):
        report(line)
    return Distillation(path, load_pipeline(path), standings)


def _make_keys(sources: Sources, teacher: str | Path | None, augment: Any) -> _Keys:
    plan, material, soft = sources.plan, sources.material, sources.soft
    recipe, dev = plan.recipe, [(doc.text, doc.cats) for doc in plan.splits[1].docs]
    data = make_key(material.labels, [*material.lessons], recipe.seed)
    taught = make_key(data, material.unlabelled, stamp(teacher))
    transfer = make_key(
        taught, material.held_out, recipe.lang, augment, soft and [*soft[3:6]]
    )
    starts = stamp(recipe.vectors), stamp(plan.earlier.path if plan.earlier else None)
    undistilled = make_key(data, dev, repr(recipe), starts)
    return _Keys(taught, transfer, undistilled, make_key(transfer, undistilled))


def _student_key(path: Path) -> str | None:
    if not (path / "meta.json").is_file():
        return None
    return load_meta(path / "meta.json").get(META_KEY, {}).get(STUDENT_KEY)


class _Run(NamedTuple):
    """Each method is a stage."""

    sources: Sources
    stages: Stages
    keys: _Keys
    gpu_id: int
    progress: bool
    report: Report

    def teacher(self, name: str | Path) -> Teacher:
        return find_teacher(
            name,
            self.sources.material,
            self.stages,
            self.keys.teacher,
            seed=self.sources.plan.recipe.seed,
            progress=self.progress,
            report=self.report,
        )

    def transfer(self, teacher: Teacher | None, augment: int | None) -> Transfer:
        plan, nlp, material, _, soft, _ = self.sources
        if teacher is None:
            assert soft is not None
            return look_up(soft, material)

        def build(folder: Path) -> None:
            ask_teacher(
                teacher,
                material,
                nlp,
                count=augment,
                seed=plan.recipe.seed,
                progress=self.progress,
                report=self.report,
            ).to_disk(folder)

        return Transfer.from_disk(
            self.stages.run("transfer", self.keys.transfer, build)
        )

    def vectors(self, teacher: Teacher | None) -> str | None:
        """Those that the user chose, or else the teacher's."""
        plan, encoder = self.sources.plan, teacher.encoder if teacher else None
        if plan.recipe.vectors or plan.earlier or encoder is None:
            return plan.recipe.vectors

        def build(folder: Path) -> None:
            self.report("Making word vectors from the teacher.")
            nlp, texts = blank_pipeline(plan.recipe.lang), self.sources.material.whole
            add_vectors(nlp, encoder, texts, progress=self.progress)
            save_pipeline(nlp, folder)

        key = make_key(self.keys.teacher, plan.recipe.lang)
        return str(self.stages.run("vectors", key, build))

    def undistilled(self) -> Path:
        plan = self.sources.plan

        def build(folder: Path) -> None:
            self.report(f"Training {plan.recipe.arch} without a teacher, to compare.")
            self._fit(plan.config(), plan.splits, folder)

        folder = self.stages.run("undistilled", self.keys.undistilled, build)
        return folder / DIR_MODEL_BEST

    def student(self, transfer: Transfer, vectors: str | None, output: Path) -> None:
        plan, nlp, material, *_ = self.sources
        (data, dev), recipe = plan.splits, plan.recipe
        soft = soft_dataset(
            transfer,
            material,
            data,
            nlp,
            balance=recipe.balance,
            has_gold=self.sources.has_gold,
            soften=self.sources.soft is None,
        )
        config = student_config(plan, soft, vectors)
        self.report(
            f"Training the student, {recipe.arch}, on {len(soft.docs):,} texts for "
            f"{config['training']['max_steps']:,} steps."
        )
        self._fit(
            config,
            (soft, dev),
            output,
            labelled=data,
            history={STUDENT_KEY: self.keys.student},
            report=self.report,
        )

    def _fit(self, *args: Any, **kwargs: Any) -> None:
        labels, progress = self.sources.plan.labels, self.progress
        fit(*args, labels=labels, gpu_id=self.gpu_id, progress=progress, **kwargs)
