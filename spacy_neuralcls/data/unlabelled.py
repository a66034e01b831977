"""Reading the unlabelled texts that are given beside labelled rows or names."""

from itertools import islice
from pathlib import Path

from ..messages import InputError, Report
from .dataset import Dataset
from .files.inputs import Texts, is_path, source_name
from .formats.detection import format_by_name
from .formats.reading import read_texts
from .limits import text_limit
from .options import ReadOptions


def read_unlabelled(
    source: Texts, options: ReadOptions, data: Dataset, report: Report
) -> list[str]:
    """Read texts in any format, with the labelled file's encoding and columns."""
    path = source_name(source)
    report(f"Reading {path}.")
    is_table = is_path(source) and format_by_name(Path(source)) in (
        "csv",
        "tsv",
        "xlsx",
    )
    own = ReadOptions(
        encoding=options.encoding, no_header=options.no_header and is_table
    )
    limit = text_limit(max(len(data.labels), 1))
    filled = filter(None, read_texts(source, own, report, data.options))
    texts = list(islice(filled, limit + 1))
    if not texts:
        raise InputError(path, "there is no text in it.")
    if len(texts) > limit:
        raise InputError(path, f"it has over {limit:,} texts. Use a sample.")
    return texts
