"""Labelled data as the `.spacy` file that `spacy train` reads."""

from pathlib import Path
from typing import Any

from spacy.tokens import DocBin

from ..components.tokenizer import blank_pipeline
from ..data.dataset import list_every_label, read_dataset
from ..data.files.inputs import Inputs, input_files, input_paths
from ..data.files.outputs import Target
from ..data.options import ReadOptions, Task
from ..messages import InputError, Report, printable


def convert(
    source: Inputs,
    output: str | Path,
    *,
    task: Task | None = None,
    lang: str = "en",
    force: bool = False,
    report: Report = print,
    **reading: Any,
) -> Path:
    """Turn labelled data into one `.spacy` file.

    Args:
        source: A file, a folder, a list of them, or rows in memory.
        output: A `.spacy` file, or a folder. There the file is named after the first
            input, or `rows.spacy` for rows in memory.
        task: By default, the labels show it.
        lang: The spaCy language whose tokenizer splits the texts.
        force: Replace the output if it exists.
        report: Called with a line for each decision and warning.
        **reading: Any of the `ReadOptions`, such as `text_columns` and `encoding`.

    Returns:
        The path of the file that was written.

    Raises:
        ValueError: The input is bad. Nothing is written.
    """
    output = Path(output)
    if output.is_dir() or not output.suffix:
        output = output / f"{_stem(source)}.spacy"
    if output.suffix != ".spacy":
        raise InputError(output, "the output must be a .spacy file or a folder.")
    target = Target(output, force=force, inputs=input_files(source))
    options = ReadOptions(**reading)
    # The file may be a small dev or test set, so it need not be fit for training.
    data = read_dataset(
        source, blank_pipeline(lang), options, task=task, known_labels=(), report=report
    )
    list_every_label(data)
    docs = data.docs
    doc_bin = DocBin(docs=docs, store_user_data=any(doc.user_data for doc in docs))
    with target.publish() as draft:
        draft.write_bytes(doc_bin.to_bytes())
    report(printable(f"Wrote {len(docs):,} Doc(s) to {output}."))
    return output


def _stem(source: Inputs) -> str:
    if not (paths := input_paths(source)):
        return "rows"
    return paths[0].resolve().name if paths[0].is_dir() else paths[0].stem
