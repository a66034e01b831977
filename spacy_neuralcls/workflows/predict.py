"""`predict`: a table again, with the model's answers added."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ..data.files.inputs import Texts, is_path, source_name
from ..data.files.outputs import Target
from ..data.formats.output import OutputFormat
from ..data.formats.reading import STDIN
from ..data.formats.writing import STDOUT, choose_format
from ..data.options import ReadOptions
from ..messages import Report, option, printable, to_stderr
from ..models.batch.answers import Answerer, AnswerOptions
from ..models.batch.labelling import label_file
from ..models.history import UNMEASURED, UNMEASURED_KEY
from ..models.loading import AnyModel, load


def predict(
    model: AnyModel,
    source: Texts | None = None,
    output: str | Path | None = None,
    *,
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    no_header: bool = False,
    text_columns: str | Sequence[str] = (),
    top_k: int | None = None,
    probabilities: bool = False,
    threshold: float | None = None,
    component: str | None = None,
    threads: int = 1,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = to_stderr,
) -> int:
    """Write every row and column of a table again, with the model's answer added.

    It ends by reporting how the texts and answers compare with those of training.

    Args:
        model: A model's file, a pipeline or its folder or package, the output of
            `train`, or what `spacy_neuralcls.load` returns.
        source: A file, a folder with a file for each text, or rows in memory: a list
            of texts or of dicts, a dict of columns, a data frame or a Hugging Face
            dataset. `None` or "-" is standard input.
        output: The file to write, whole or not at all. `None` or "-" is standard
            output.
        format: The input's format. By default, its name or content gives it.
        output_format: The format to write. By default, the name of `output` gives it.
        encoding: The input's text encoding.
        no_header: A table's first row is data, and its columns go by number, from 1.
        text_columns: The columns that hold the text. By default, those of training.
        top_k: Also write this many of the likeliest labels, whatever the thresholds,
            as `top_1_label`, `top_1_probability`, `top_2_label` and so on.
        probabilities: Also write each label's probability, as `probability_LABEL`.
        threshold: A probability that replaces all the model's thresholds. Below it,
            a model of exclusive labels abstains, and any other leaves the label out.
        component: Which classifier, if the pipeline has several.
        threads: How many threads the engine uses. A loaded model keeps its own.
        gpu_id: The GPU to use, or -1 for the CPU.
        force: Whether to replace `output` if it exists.
        progress: Whether to show a progress bar on a terminal.
        report: Is called with each message.

    Returns:
        The number of rows.

    Raises:
        ValueError: The input is bad. An output file is then left as it was.
    """
    asked = AnswerOptions(top_k, probabilities, threshold)
    if source is None or (is_path(source) and str(source) == "-"):
        source = STDIN
    target = STDOUT if output is None or str(output) == "-" else Path(output)
    chosen = choose_format(target, output_format)
    model = load(model, component=component, threads=threads, gpu_id=gpu_id)
    publishing: AbstractContextManager[Path] = nullcontext(STDOUT)
    if target is not STDOUT:
        inputs = [source_name(source), *model.location.paths]
        publishing = Target(target, force=force, inputs=inputs).publish()
    elif not hasattr(sys.stdout, "buffer"):
        raise ValueError(
            f"A notebook has no standard output for a table. Give {option('output')} "
            "or, for answers in memory, use spacy_neuralcls.load(path).predict(texts)."
        )
    answer = Answerer(model, asked)
    options = ReadOptions(
        format=format, encoding=encoding, no_header=no_header, text_columns=text_columns
    )
    with publishing as draft:
        rows, traffic = label_file(
            answer, source, draft, chosen, options, progress=progress, report=report
        )
    if target is not STDOUT:
        report(printable(f"Wrote {rows:,} row(s) to {target}."))
    if comparison := traffic.describe():
        report(comparison)
    if model.history.get(UNMEASURED_KEY):
        report(UNMEASURED)
    return rows
