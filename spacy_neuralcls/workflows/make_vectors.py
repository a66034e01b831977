"""Static spaCy vectors from a Hugging Face encoder, to train with."""

from pathlib import Path

from spacy.language import Language

from ..components.tokenizer import blank_pipeline
from ..data.files.inputs import Texts, is_path
from ..data.formats.reading import read_texts
from ..data.options import NO_OPTIONS, ReadOptions
from ..defaults import DEFAULT_WIDTH, DEFAULT_WORDS
from ..distillation.teachers.static_vectors import add_vectors
from ..distillation.teachers.transformer import Transformer
from ..messages import Report, option
from ..models.language import use_gpu
from ..models.location import folder_size
from ..models.saving import check_pipeline_output


def make_vectors(
    encoder: str | Path,
    output: str | Path,
    *,
    texts: Texts | None = None,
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

    Args:
        encoder: A Hugging Face encoder's name or folder.
        output: The folder for the pipeline.
        texts: A file, list or table of texts whose words should have vectors.
        options: How to read `texts`.
        width: The width of a vector.
        max_words: The most words to keep.
        lang: The language whose tokenizer to use.
        gpu_id: The GPU to use, or -1 for the CPU.
        force: Replace a pipeline in `output`.
        progress: Show a bar on standard error.
        report: Called with each line about the texts and the result.

    Raises:
        ValueError: The input is bad. `output` is left as it was.
    """
    for name, value in (("width", width), ("max_words", max_words)):
        if value < 2:
            raise ValueError(f"{option(name)} must be at least 2, but is {value}.")
    output, file = Path(output), Path(texts) if is_path(texts) else None
    target = check_pipeline_output(output, force, [Path(encoder), file])
    use_gpu(gpu_id)
    nlp = blank_pipeline(lang)
    transformer = Transformer.load(encoder)
    if transformer.prefix:
        report(f"Each word is read after the prefix {transformer.prefix!r}.")
    add_vectors(
        nlp,
        transformer,
        () if texts is None else read_texts(texts, options, report),
        width=width,
        max_words=max_words,
        progress=progress,
    )
    with target.publish() as draft:
        nlp.to_disk(draft)
    words, width = nlp.vocab.vectors.shape
    size = f"{folder_size(output) / 1e6:,.0f} MB"
    report(f"Wrote {output}: {words:,} vectors of width {width}, {size}.")
    return nlp
