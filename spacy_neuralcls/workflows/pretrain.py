"""`pretrain`: a base for a language or a field, from plain text and a teacher."""

import zlib
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import cast

import torch
from thinc.api import get_torch_default_device, prefer_gpu

from ..components.tokenizer import blank_pipeline
from ..data.dataset import read_dataset
from ..data.files.inputs import Inputs, Texts, input_files, source_name
from ..data.files.outputs import Target
from ..data.formats.reading import read_texts
from ..data.options import NO_OPTIONS, ReadOptions
from ..defaults import DEFAULT_EPOCHS, DEFAULT_WORDS
from ..distillation.pretraining.learning import learn
from ..distillation.pretraining.passages import label_passages, read_passages
from ..distillation.pretraining.samples import prepare_samples
from ..distillation.pretraining.student import Student
from ..distillation.pretraining.words import choose_words, read_vocab
from ..distillation.teachers.transformer import Transformer
from ..messages import InputError, Report, check_count, option
from ..models.language import use_gpu
from ..training.contexts import borrow_random_generators
from ..training.output import ignore_in_git
from ..training.vectors import find_vectors

MIN_SAMPLES = 10


def pretrain(
    texts: Texts | Sequence[Path],
    teacher: str | Path,
    output: str | Path,
    *,
    lang: str = "en",
    vectors: str | Path | None = None,
    stress: Inputs | None = None,
    max_words: int = DEFAULT_WORDS,
    epochs: int = DEFAULT_EPOCHS,
    options: ReadOptions = NO_OPTIONS,
    seed: int = 0,
    gpu_id: int | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> Path:
    """Teach the narrow network a sentence encoder's embeddings, and save it as a base.

    Work in progress is kept in the folder `OUTPUT.stages`, from which the same call
    resumes.

    Args:
        texts: A file, a list of `Path`s, or texts in memory. They need no labels.
        teacher: A Hugging Face sentence encoder's name or folder.
        output: The file to write, which `train` takes as `base`.
        lang: The language whose tokenizer to use.
        vectors: A spaCy package or folder whose word vectors enrich the lexicon.
        stress: Labelled rows, whose distinctions the base learns with extra weight.
        max_words: The most words in the lexicon.
        epochs: The student's passes over the texts.
        options: How to read `texts`.
        seed: The seed of the student's training.
        gpu_id: The GPU to use, or -1 for the CPU. By default, a GPU if there is one.
        force: Replace `output` if it exists.
        progress: Show bars on standard error.
        report: Called with each line about the texts and the training.

    Returns:
        The path of the base.

    Raises:
        ValueError: The input is bad. `output` is left as it was.
    """
    check_count("max_words", max_words)
    check_count("epochs", epochs)
    sources = _sources(texts)
    inputs = [*map(source_name, sources), Path(teacher), Path(vectors or teacher)]
    inputs += [] if stress is None else input_files(stress)
    target = Target(output, force=force, inputs=inputs)
    nlp, vocab = blank_pipeline(lang), read_vocab(find_vectors(vectors, lang))
    groups = [read_passages(nlp, read_texts(x, options, report)) for x in sources]
    words, word_vectors = choose_words(chain(*groups), vocab, max_words)
    passages = sum(map(len, groups))
    if min(passages, len(words)) < MIN_SAMPLES:
        raise InputError(
            source_name(sources[0]),
            f"pretraining needs at least {MIN_SAMPLES} distinct texts and as many "
            f"words that recur, but found {passages:,} and {len(words):,}.",
        )
    labelled = []
    if stress is not None:
        rows = read_dataset(stress, nlp, NO_OPTIONS, task="textcat", report=report)
        labelled = label_passages(nlp, rows.docs)
    report(f"Found {passages:,} passages, and a lexicon of {len(words):,} words.")

    if gpu_id is None:
        prefer_gpu()
    else:
        use_gpu(gpu_id)
    transformer = Transformer.load(teacher)
    stages = target.path.with_name(f"{target.path.name}.stages")
    stages.mkdir(parents=True, exist_ok=True)
    ignore_in_git(stages)
    samples, knowledge = prepare_samples(
        transformer, groups, labelled, words, word_vectors, stages, progress=progress
    )
    key = zlib.crc32(samples.targets.passages.data, zlib.crc32(knowledge.data))
    with borrow_random_generators():
        torch.manual_seed(seed)
        student = Student(knowledge, *samples.widths)
        learn(
            student.to(get_torch_default_device()),
            samples,
            stages / f"student-{key:08x}-{epochs}-{seed}.pt",
            epochs=epochs,
            seed=seed,
            progress=progress,
            report=report,
        )
    with target.publish() as draft:
        student.to_base(lang, Path(teacher).name, words).save(draft)
    report(
        f"Wrote {target.path}, of {target.path.stat().st_size / 1e6:.1f} MB. Give it "
        f"to train as {option('base')}. {stages} can be deleted."
    )
    return target.path


def _sources(texts: Texts | Sequence[Path]) -> list[Texts]:
    """Tell a list of files from a list of texts."""
    if isinstance(texts, list | tuple) and {type(x) for x in texts} == {type(Path())}:
        return list(texts)
    return [cast(Texts, texts)]
