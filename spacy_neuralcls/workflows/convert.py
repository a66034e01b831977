"""Labelled data as the `.spacy` file that `spacy train` reads."""

from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import DocBin

from ..components.tokenizer import blank_pipeline
from ..data.dataset import list_every_label, read_dataset
from ..data.files.inputs import Inputs, input_files, input_paths
from ..data.files.outputs import Target
from ..data.formats.detection import Format
from ..data.options import ReadOptions, Renames, Task, TreeLabels
from ..messages import InputError, Report, printable


def convert(
    source: Inputs,
    output: str | Path,
    *,
    task: Task | None = None,
    format: Format | None = None,
    lang: str = "en",
    encoding: str = "utf-8",
    no_header: bool = False,
    text_columns: str | Sequence[str] = (),
    label_columns: str | Sequence[str] = (),
    label_separator: str | None = None,
    weight_column: str | None = None,
    xpos: bool = False,
    tree_labels: TreeLabels | None = None,
    function_tags: bool = False,
    rename_labels: Renames = (),
    drop_labels: str | Sequence[str] = (),
    force: bool = False,
    report: Report = print,
) -> Path:
    """Turn labelled data into one `.spacy` file.

    Args:
        source: A file, a folder, a list of them, or rows in memory.
        output: A `.spacy` file, or a folder. There the file is named after the first
            input, or `rows.spacy` for rows in memory.
        task: By default, the labels show it.
        format: The files' format. By default their names show it.
        lang: The spaCy language whose tokenizer splits the texts.
        encoding: The encoding of text files.
        no_header: A table's first row is data, and its columns go by number, from 1.
        text_columns: The column with the text, or several to join.
        label_columns: The column with the label, or several.
        label_separator: What separates the labels in a cell.
        weight_column: The column with each row's weight in training.
        xpos: Take the tags of CoNLL-U from XPOS, instead of UPOS.
        tree_labels: Whether the node labels of trees are "syntax" or "classes".
        function_tags: Keep the function tags of phrases, as in NP-SBJ.
        rename_labels: The new name of each old label.
        drop_labels: The labels to leave out.
        force: Replace the output if it exists.
        report: Called with a line for each decision and warning.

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
    options = ReadOptions(
        format=format,
        encoding=encoding,
        no_header=no_header,
        text_columns=text_columns,
        label_columns=label_columns,
        label_separator=label_separator,
        weight_column=weight_column,
        xpos=xpos,
        tree_labels=tree_labels,
        function_tags=function_tags,
        rename_labels=rename_labels,
        drop_labels=drop_labels,
    )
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
