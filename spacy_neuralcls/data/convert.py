from collections.abc import Mapping, Sequence
from pathlib import Path

from spacy.tokens import DocBin

from ..components.tokenizer import blank_pipeline
from ..messages import InputError, Report, printable
from .dataset import read_dataset
from .files.inputs import Inputs, input_files, input_paths
from .files.outputs import atomic_output, check_output
from .formats.detection import Format
from .options import ReadOptions, Task, TreeLabels, column_names


def convert(
    source: Inputs,
    output: str | Path,
    *,
    task: Task | None = None,
    format: Format | None = None,
    lang: str = "en",
    encoding: str = "utf-8",
    text_columns: str | Sequence[str] = (),
    label_columns: str | Sequence[str] = (),
    label_separator: str | None = None,
    weight_column: str | None = None,
    xpos: bool = False,
    tree_labels: TreeLabels | None = None,
    rename_labels: Mapping[str, str] | Sequence[tuple[str, str]] = (),
    drop_labels: str | Sequence[str] = (),
    force: bool = False,
    report: Report = print,
) -> Path:
    """Turn labelled files or folders into one `.spacy` file, and return its path.

    `output` is a `.spacy` file or a folder. `report` is told of each decision
    about the data. Bad input raises `ValueError` and writes nothing.
    """
    output = Path(output)
    if output.is_dir() or not output.suffix:
        output = output / f"{_stem(source)}.spacy"
    if output.suffix != ".spacy":
        raise InputError(output, None, "the output must be a .spacy file or a folder.")
    check_output(output, force=force, inputs=input_files(source))
    pairs = (
        rename_labels.items() if isinstance(rename_labels, Mapping) else rename_labels
    )
    options = ReadOptions(
        format=format,
        encoding=encoding,
        text_columns=column_names(text_columns),
        label_columns=column_names(label_columns),
        label_separator=label_separator,
        weight_column=weight_column,
        xpos=xpos,
        tree_labels=tree_labels,
        rename_labels=tuple(pairs),
        drop_labels=column_names(drop_labels),
    )
    # The file may be a small dev or test set, so it need not be fit for training.
    docs = read_dataset(
        source, blank_pipeline(lang), options, task=task, known_labels=(), report=report
    ).docs
    doc_bin = DocBin(docs=docs, store_user_data=any(doc.user_data for doc in docs))
    with atomic_output(output) as draft:
        draft.write_bytes(doc_bin.to_bytes())
    report(printable(f"Wrote {len(docs):,} Doc(s) to {output}."))
    return output


def _stem(source: Inputs) -> str:
    if not (paths := input_paths(source)):
        return "rows"
    return paths[0].resolve().name if paths[0].is_dir() else paths[0].stem
