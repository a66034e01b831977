"""A smaller copy of a trained pipeline, and what that costs in score."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.attrs import LOWER
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import Model

from ..architectures.bridge.shim import TorchShim
from ..architectures.embed.own_vectors import (
    all_layers,
    first_rows,
    needed_keys,
    vector_holders,
)
from ..architectures.embed.small_vectors import NAME as QUANTIZED_VECTORS
from ..architectures.embed.small_vectors import prune
from ..components.language_model.pipe import NeuralLM
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import write_manifest
from ..data.options import NO_OPTIONS, ReadOptions
from ..defaults import DEFAULT_VECTORS
from ..evaluation.assessment import assess, read_for_model
from ..messages import Report, check_count, check_type, option, silent
from ..models.corpus import find_corpus, overlap_warning
from ..models.history import FOLDS_KEY, META_KEY
from ..models.language import load_pipeline, open_pipeline
from ..models.location import folder_size
from ..models.pipeline import PipelineModel
from ..models.saving import check_pipeline_output, shareable


class Footprint(NamedTuple):
    """A pipeline's bytes on disk, and its dev score if there is a dev set."""

    size: int
    score: float | None


class Shrinking(NamedTuple):
    before: Footprint
    after: Footprint


def shrink(
    model: str | Path,
    output: str | Path,
    *,
    dev: Inputs | None = None,
    max_vectors: int = DEFAULT_VECTORS,
    options: ReadOptions = NO_OPTIONS,
    component: str | None = None,
    force: bool = False,
    report: Report = print,
) -> Shrinking:
    """Save a copy of a pipeline with fewer vectors, and a byte for each weight.

    Args:
        model: A pipeline's folder or package, or the output of `train`.
        output: The folder for the copy.
        dev: The labelled files, or rows in memory, that both are scored on. By
            default, the dev set of training.
        max_vectors: How many word vectors to keep.
        options: How to read `dev`.
        component: Which classifier to score, if the pipeline has several.
        force: Whether to replace a pipeline in `output`.
        report: Is called with each message.

    Returns:
        The size and the score, `before` and `after`.

    Raises:
        ValueError: The input is bad. `output` is then left as it was.
    """
    check_count("max_vectors", max_vectors)
    # The pipeline is changed in place, so it must not be one that the caller holds.
    check_type("model", model, str | PathLike, "a saved pipeline's folder or package")
    (nlp, location), output = open_pipeline(model), Path(output)
    # After cross-validation, the model has learned its dev rows too.
    is_learned = dev is None and FOLDS_KEY in nlp.meta.get(META_KEY, {})
    if dev is None:
        dev = find_corpus(nlp, "dev")
    dev_paths = [] if dev is None else input_files(dev)
    target = check_pipeline_output(output, force, [*location.paths, *dev_paths])
    dataset = None
    if any(isinstance(pipe, NeuralLM) for _, pipe in nlp.pipeline[-1:]):
        report("shrink cannot score a language model, so it gives only the sizes.")
    elif dev is None:
        report(f"The dev set was not found. To see the scores, give {option('dev')}.")
    else:
        trained = PipelineModel(nlp, component=component)
        dataset = read_for_model(trained, dev, options, silent)
        warning = overlap_warning(trained, dataset.texts)
        if warning and not is_learned:
            report(f"Warning: {warning}")

    def measure(pipeline: Language, when: str) -> Footprint:
        assert pipeline.path is not None
        size, score = folder_size(pipeline.path), None
        line = f"{when}: {size / 1e6:,.1f} MB"
        if dataset is not None:
            scored = PipelineModel(pipeline, component=component)
            name, score = assess(scored, dataset).headline[:2]
            line += f", {'training' if is_learned else 'dev'} {name} {score:.4f}"
        report(line)
        return Footprint(size, score)

    before = measure(nlp, "Before")
    with target.publish() as draft:
        _save_small(nlp, draft, max_vectors)
        # The finished folder has a manifest, which counts towards its size.
        write_manifest(draft)
        after = measure(load_pipeline(draft), "After")
    report(f"Wrote {output}.")
    return Shrinking(before, after)


def _save_small(nlp: Language, folder: Path, max_vectors: int) -> None:
    vectors = nlp.vocab.vectors
    if isinstance(vectors, Vectors) and len(vectors):
        nlp.vocab.vectors = prune(vectors, max_vectors, _training_words(nlp))
        nlp.config["nlp"]["vectors"] = {"@vectors": QUANTIZED_VECTORS}
    for layer in vector_holders(nlp):
        layer.attrs["own_vectors"] = first_rows(layer.attrs["own_vectors"], max_vectors)
    for layer in all_layers(nlp):
        _quantize(layer)
    # Vectors are found by hash, so their words' spellings can go.
    shareable(nlp, vector_words=False).to_disk(folder)


def _quantize(layer: Model) -> None:
    if "ngrams" in layer.attrs:
        layer.attrs["ngrams"] = layer.attrs["ngrams"].rounded()
    for shim in layer.shims:
        if isinstance(shim, TorchShim):
            shim.saves_quantized = True


def _training_words(nlp: Language) -> np.ndarray:
    """Return the keys under which its training tokens may have vectors."""
    path = find_corpus(nlp, "train")
    vocab = Vocab(lex_attr_getters={LOWER: str.lower})
    return needed_keys([*DocBin().from_disk(path).get_docs(vocab)] if path else [])
