import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST
from spacy.util import load_meta

from ..data.files.drafts import draft_folder
from ..data.files.inputs import Inputs, Texts
from ..data.files.outputs import Target
from ..data.split import by_source
from ..distillation.from_names import leans_on_names, plan_lessons
from ..distillation.inputs import Request, read_plan, read_sources
from ..distillation.run import Keys, Run
from ..distillation.stages import Stages
from ..distillation.standings import Standing, measure_network, measure_teacher, table
from ..distillation.teachers.choosing import default_encoder
from ..evaluation.assessment import assess
from ..messages import Report
from ..models.history import META_KEY
from ..models.language import load_pipeline
from ..models.pipeline import PipelineModel
from ..training.advice import review_dev_size, review_precision
from ..training.options import gather_options
from ..training.output import Fitted, check_folder
from ..training.plan import Plan
from ..wording import score
from .train import carry_out

# In the history of the model that is saved: the key of all that the run came from.
RUN_KEY = "distill_key"


class Distillation(NamedTuple):
    """The student's folder if it was saved, the student, and how it compares."""

    path: Path | None
    nlp: Language
    standings: list[Standing]


def distill(
    source: Inputs | None = None,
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
    **settings: Any,
) -> Distillation:
    """Train a small classifier, the student, on the scores of a teacher.

    Args:
        source: Labelled files or rows, as for `train`. With `labels` or
            `soft_labels`, there may be none.
        output: A folder for what `train` saves, and for finished stages, which a later
            call uses again. Without one, nothing is saved.
        teacher: A Hugging Face encoder, a trained classifier or a spaCy pipeline, by
            name or folder. By default, an encoder that suits the language and the rows.
        unlabelled: More texts for the teacher to label: a file, a list or a table.
        soft_labels: A file or table with a text and a score for each label, to learn
            in place of a teacher's.
        augment: How many texts to make up. By default, some minutes' worth.
        test: Labelled files or rows to keep out of training, and to score on.
        force: Replace an earlier model in `output`.
        progress: Show the steps on standard error.
        report: Called with each line about the data, the stages and the scores.
        **settings: Any of the `TrainingOptions`, such as `dev`, `arch` and `labels`.

    Returns:
        The `path` of the saved student, the student `nlp`, and `standings`, with the
        score, speed and size of teacher, student and undistilled student. Where
        the student did worse on dev, the undistilled one takes its place. A model
        that learned from its labels' names has no standings.

    Raises:
        ValueError: The input is bad.
    """
    training = gather_options(distill, settings)
    request = Request(source, teacher, unlabelled, soft_labels, augment, test, training)
    if output is not None:
        return _distill(request, Path(output), force, progress, report)
    with draft_folder(Path(tempfile.gettempdir())) as draft:
        result = _distill(request, draft / "student", force, progress, report)
    return result._replace(path=None)


def _distill(
    request: Request, output: Path, force: bool, progress: bool, report: Report
) -> Distillation:
    path = output / DIR_MODEL_BEST
    check_folder(output, force=True, inputs=request.input_paths())
    stages = Stages.inside(output, report)
    plan, soft = read_plan(request, report)
    if leans_on_names(plan, request):
        target = check_folder(output, force=force, inputs=request.input_paths())
        return _distill_names(plan, request, target, stages, progress, report)
    sources = read_sources(request, plan, soft, report)
    name = request.teacher
    if name is None and sources.fits_teacher:
        name = default_encoder(sources.pool, sources.plan.recipe.lang)
    keys = Keys.of(sources, name, request.augment)
    is_done = _run_key(path) == keys.student
    target = check_folder(output, force=force or is_done, inputs=request.input_paths())
    run = Run(sources, name, request.augment, stages, keys, progress, report)
    report("If this is interrupted, run it again: finished stages are kept.")
    held_out, warm_up = sources.held_out, sources.pool.whole
    plain, results = measure_network("undistilled", run.undistilled, held_out, warm_up)
    student, _ = measure_network("student", run.student, held_out, warm_up)
    is_worse = student.dev.value < plain.dev.value
    if not is_done:
        fitted = Fitted.load(run.undistilled if is_worse else run.student)
        fitted.nlp.meta[META_KEY][RUN_KEY] = keys.student
        fitted.save(target, report)
    standings = [plain._replace(name="student") if is_worse else student, plain]
    if run.teacher is not None:
        labels, logits = sources.pool.labels, run.teacher_logits()
        teacher = measure_teacher(run.teacher, labels, logits, results, warm_up)
        standings.insert(0, teacher)
    report(f"\n{table(standings)}")
    if sources.plan.folds:
        report("The dev scores are by cross-validation.")
    if not by_source(held_out[0])[0].docs:
        report("With no labelled rows, dev shows only agreement with the soft labels.")
    if student.dev.value <= plain.dev.value:
        found = f"{student.dev.name} was {score(student.dev.name, student.dev.value)}"
        kept = (
            ", so the undistilled model is the one that was saved" if is_worse else ""
        )
        report(f"Distilling did not help: on dev, its {found}{kept}.")
    nlp = load_pipeline(path)
    for line in (*review_precision(nlp), *review_dev_size(len(held_out[0].docs))):
        report(line)
    return Distillation(path, nlp, standings)


def _distill_names(
    plan: Plan,
    request: Request,
    target: Target,
    stages: Stages,
    progress: bool,
    report: Report,
) -> Distillation:
    plan, test = plan_lessons(plan, request, stages, progress=progress, report=report)
    path, nlp, _ = carry_out(plan, target, progress=progress, report=report)
    if test is not None and test.docs:
        summary = assess(PipelineModel(nlp), test).summary()
        report("\n".join(["", "On the test set:", *summary]))
    return Distillation(path, nlp, [])


def _run_key(path: Path) -> str | None:
    if not (path / "meta.json").is_file():
        return None
    return load_meta(path / "meta.json").get(META_KEY, {}).get(RUN_KEY)
