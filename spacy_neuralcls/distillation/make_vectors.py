"""Static spaCy vectors from a Hugging Face encoder, for `--vectors`."""

from pathlib import Path

from spacy.language import Language

from ..components.tokenizer import blank_pipeline
from ..data.files.outputs import atomic_folder
from ..data.formats.reading import read_texts
from ..data.options import NO_OPTIONS, ReadOptions
from ..defaults import DEFAULT_WIDTH, DEFAULT_WORDS
from ..messages import Report
from ..pipelines.loading import check_pipeline_output, folder_size, use_gpu
from .teachers.static_vectors import add_vectors
from .teachers.transformer import Transformer


def make_vectors(
    encoder: str | Path,
    output: str | Path,
    *,
    texts: str | Path | None = None,
    options: ReadOptions = NO_OPTIONS,
    width: int = DEFAULT_WIDTH,
    max_words: int = DEFAULT_WORDS,
    lang: str = "en",
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> Language:
    """Save a blank pipeline with vectors for the words of `texts` and of `encoder`.

    Bad input raises `ValueError`, and leaves `output` as it was.
    """
    for flag, value in (("--width", width), ("--max-words", max_words)):
        if value < 2:
            raise ValueError(f"{flag} must be at least 2, but is {value}.")
    output, source = Path(output), None if texts is None else Path(texts)
    check_pipeline_output(output, force, [Path(encoder), source])
    use_gpu(gpu_id)
    nlp = blank_pipeline(lang)
    transformer = Transformer.load(encoder)
    if transformer.prefix:
        report(f"Each word is read after the prefix {transformer.prefix!r}.")
    add_vectors(
        nlp,
        transformer,
        () if source is None else read_texts(source, options, report),
        width=width,
        max_words=max_words,
        progress=progress,
    )
    with atomic_folder(output) as draft:
        nlp.to_disk(draft)
    words, width = nlp.vocab.vectors.shape
    size = f"{folder_size(output) / 1e6:,.0f} MB"
    report(f"Wrote {output}: {words:,} vectors of width {width}, {size}.")
    return nlp
