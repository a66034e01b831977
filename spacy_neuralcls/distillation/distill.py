import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST
from spacy.util import load_meta

from ..components.tokenizer import blank_pipeline
from ..data.files.drafts import draft_folder
from ..data.files.inputs import Inputs, Texts
from ..data.files.outputs import check_output
from ..defaults import MODEL_FILE
from ..messages import Report
from ..pipelines.history import META_KEY, STUDENT_KEY
from ..pipelines.loading import load_pipeline
from ..pipelines.saving import save_pipeline
from ..training.advice import review_dev_size
from ..training.fitting import fit
from ..training.options import TrainingOptions
from ..training.plan import check_folder
from .inputs import Request, Sources, read_sources
from .stages import Stages, make_key, stamp
from .standings import Standing, measure, table
from .student import student_config
from .teachers.choosing import Teacher, find_teacher
from .teachers.static_vectors import add_vectors
from .transfer import Transfer, ask_teacher, look_up, soft_dataset


class Distillation(NamedTuple):
    """The student's folder if it was saved, the student, and how it compares."""

    path: Path | None
    nlp: Language
    standings: list[Standing]


class _Keys(NamedTuple):
    teacher: str
    transfer: str
    undistilled: str
    student: str


def distill(
    source: Inputs | None,
    output: str | Path | None = None,
    *,
    teacher: str | Path | None = None,
    unlabelled: Texts | None = None,
    soft_labels: Texts | None = None,
    augment: int | None = None,
    test: Inputs | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
    **flags: Any,
) -> Distillation:
    """Train a small classifier, the student, on the scores of a teacher.

    Args:
        source: Labelled files or rows, as for `train`. With `soft_labels`, it may be
            `None`.
        output: A folder for what `train` saves, and for finished stages, which a later
            call uses again. Without one, nothing is saved.
        teacher: A Hugging Face encoder to fine-tune, a trained classifier or a spaCy
            pipeline, by name or folder. The default is MiniLM.
        unlabelled: More texts for the teacher to label: a file, a list or a table.
        soft_labels: A file or table with a text and a score for each label, to learn
            in place of a teacher's.
        augment: How many texts to make up. By default, a million words' worth.
        test: Labelled files or rows to keep out of training, and to score on.
        force: Replace an earlier model in `output`.
        progress: Show the steps on standard error.
        report: Called with each line about the data, the stages and the scores.
        **flags: The other arguments of `train`, such as `dev`, `arch` and `options`.

    Returns:
        The `path` of the saved student, the student `nlp`, and `standings`, with the
        score, speed and size of teacher, student and undistilled student.

    Raises:
        ValueError: The input is bad.
    """
    training = TrainingOptions(**flags)
    request = Request(source, teacher, unlabelled, soft_labels, augment, test, training)
    if output is not None:
        return _distill(request, Path(output), force, progress, report)
    with draft_folder(Path(tempfile.gettempdir())) as draft:
        result = _distill(request, draft / "student", force, progress, report)
    return result._replace(path=None)


def _distill(
    request: Request, output: Path, force: bool, progress: bool, report: Report
) -> Distillation:
    path, name = output / DIR_MODEL_BEST, request.teacher_name
    check_folder(output, True, request.input_paths())
    stages = Stages.inside(output, report)
    sources = read_sources(request, report)
    keys = _make_keys(sources, name, request.augment)
    is_done = _student_key(path) == keys.student
    for saved in (path, output / MODEL_FILE):
        check_output(saved, force=force or is_done)
    run = _Run(sources, stages, keys, progress, report)
    report("If this is interrupted, run it again: finished stages are kept.")
    teacher = None if name is None else run.teacher(name)
    students = {"student": path, "undistilled": run.undistilled()}
    if is_done:
        report("Kept the student from an earlier run.")
    else:
        transfer = run.transfer(teacher, request.augment)
        run.student(transfer, run.vectors(teacher), output)
    standings = measure(teacher, students, sources.held_out, sources.pool.whole)
    report(f"\n{table(standings)}")
    if not sources.has_gold and request.training.dev is None:
        report("With no labelled rows, dev shows only agreement with the soft labels.")
    for line in review_dev_size(len(sources.held_out[0].docs)):
        report(line)
    return Distillation(path, load_pipeline(path), standings)


def _make_keys(
    sources: Sources, teacher: str | Path | None, augment: int | None
) -> _Keys:
    plan, pool, soft = sources.plan, sources.pool, sources.soft
    recipe, dev = plan.recipe, [(doc.text, doc.cats) for doc in plan.splits[1].docs]
    data = make_key(pool.labels, [*pool.labelled], recipe.seed)
    taught = make_key(data, pool.unlabelled, stamp(teacher))
    given = None if soft is None else [soft.texts, soft.scores]
    transfer = make_key(taught, pool.held_out, recipe.lang, augment, given)
    starts = stamp(recipe.vectors), stamp(plan.base.path if plan.base else None)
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
    progress: bool
    report: Report

    def teacher(self, name: str | Path) -> Teacher:
        return find_teacher(
            name,
            self.sources.pool,
            self.stages,
            self.keys.teacher,
            seed=self.sources.plan.recipe.seed,
            progress=self.progress,
            report=self.report,
        )

    def transfer(self, teacher: Teacher | None, augment: int | None) -> Transfer:
        sources = self.sources
        if teacher is None:
            assert sources.soft is not None
            return look_up(sources.soft, sources.pool)

        def build(folder: Path) -> None:
            ask_teacher(
                teacher,
                sources.pool,
                sources.nlp,
                count=augment,
                seed=sources.plan.recipe.seed,
                progress=self.progress,
                report=self.report,
            ).to_disk(folder)

        return Transfer.from_disk(
            self.stages.run("transfer", self.keys.transfer, build)
        )

    def vectors(self, teacher: Teacher | None) -> str | None:
        """Those that the user chose, or else the teacher's."""
        plan, encoder = self.sources.plan, teacher.encoder if teacher else None
        if plan.recipe.vectors or plan.base or encoder is None:
            return plan.recipe.vectors

        def build(folder: Path) -> None:
            self.report("Making word vectors from the teacher.")
            nlp, texts = blank_pipeline(plan.recipe.lang), self.sources.pool.whole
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
        plan = self.sources.plan
        (data, dev), recipe = plan.splits, plan.recipe
        soft = soft_dataset(
            transfer,
            self.sources.pool,
            data,
            self.sources.nlp,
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
        plan, progress = self.sources.plan, self.progress
        fit(*args, labels=plan.labels, gpu_id=plan.gpu_id, progress=progress, **kwargs)
