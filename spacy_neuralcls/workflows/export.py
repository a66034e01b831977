"""A pipeline's classifier as one file, which the engine runs without spaCy or torch."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.compiling import missing_part
from ..architectures.engines import find_engine
from ..architectures.token_rules import read_rules
from ..components.neural_textcat import NeuralTextcat
from ..components.normal_tokenizer import NormalTokenizer
from ..data.files import InputError
from ..data.outputs import atomic_output, check_output
from ..runtime.loading import digest
from ..runtime.model_file import Contents, write_model
from ..runtime.readout import Readout
from .models import Trained, find_pipeline, load_trained

# Their components keep the tokens, unless they declare that they do not.
KNOWN_PACKAGES = ("spacy", "spacy_neuralcls")


class MissingPartError(ValueError):
    def __init__(self, part: str) -> None:
        super().__init__(f"the engine lacks {part}")


def export(
    model: str | Path | Language,
    output: str | Path,
    *,
    component: str | None = None,
    force: bool = False,
    report: Callable[[str], None] = print,
) -> Path:
    """Write a pipeline's classifier to a file for `spacy_neuralcls.load`.

    Args:
        model: A pipeline, its folder or package, or the output of `train`.
        output: The file to write, whole or not at all.
        component: Which classifier, if the pipeline has several.
        force: Whether to replace `output` if it exists.
        report: Is told of the result.

    Returns:
        The file's path.

    Raises:
        ValueError: The input is bad, or the engine lacks a part of the pipeline.
    """
    output = Path(output)
    if output.is_dir():
        raise InputError(output, None, "this is a folder. Name a file in it.")
    check_output(output, force=force)
    trained = load_trained(model, component=component)
    if trained.nlp.path and output.resolve().is_relative_to(trained.nlp.path.resolve()):
        raise InputError(output, None, "this is inside the pipeline. Choose another.")
    try:
        contents = compile_pipeline(trained)
    except MissingPartError as error:
        source = Path("the pipeline" if isinstance(model, Language) else model)
        cause = f"it cannot be exported, because {error}. Use it as a pipeline."
        raise InputError(source, None, cause) from None
    # With its source on record, the file can stand in for the pipeline beside it.
    if not isinstance(model, Language) and len(trained.nlp.pipeline) == 1:
        contents = replace(contents, source=digest(find_pipeline(model).folder))
    with atomic_output(output) as draft, draft.open("wb") as file:
        write_model(file, contents)
        size = file.tell()
    report(f"Wrote {output}: {size / 1e6:,.1f} MB.")
    return output


def compile_pipeline(trained: Trained) -> Contents:
    """All that gives the classifier's answers. Raises `MissingPartError`."""
    nlp, pipe, network = trained.nlp, trained.pipe, trained.pipe.model
    if trained.task in ("tagger", "parser"):
        raise MissingPartError(f"a {trained.task}, and runs only text classifiers")
    if network.name not in CLASSIFIERS:
        raise MissingPartError(f"the model {_architecture(trained)}")
    if part := missing_part(network, nlp.vocab.vectors):
        raise MissingPartError(part)
    if "reader" in network.attrs:
        rules = network.attrs["reader"].rules
    elif network.layers[0].attrs.get("normalizes"):
        raise MissingPartError("Embed.v2 under Classifier.v1")
    else:
        _check_tokens_are_kept(trained)
        rules = read_rules(nlp.tokenizer)
    if rules is None:
        name = type(nlp.tokenizer).__name__
        raise MissingPartError(f"this {name}, whose rules are not just patterns")
    engine = find_engine(network, nlp.vocab, on_cpu=True)
    assert engine.network is not None
    is_ours = isinstance(pipe, NeuralTextcat)
    return Contents(
        rules=rules,
        normalizes=engine.normalizes,
        symbols=engine.symbols,
        network=engine.network,
        ngrams=engine.ngrams,
        readout=pipe.compile_readout() if is_ours else _stock_readout(trained),
        lang=str(nlp.lang),
        history=trained.history,
    )


def _architecture(trained: Trained) -> str:
    block = trained.nlp.get_pipe_config(trained.pipe.name).get("model", {})
    return block.get("@architectures", trained.pipe.model.name[:60])


def _check_tokens_are_kept(trained: Trained) -> None:
    if isinstance(trained.nlp.tokenizer, NormalTokenizer):
        raise MissingPartError("Tokenizer.v2 under Classifier.v1")
    for name, pipe in trained.nlp.pipeline:
        if pipe is trained.pipe:
            return
        is_known = str(pipe.__module__).partition(".")[0] in KNOWN_PACKAGES
        if trained.nlp.get_pipe_meta(name).retokenizes or not is_known:
            raise MissingPartError(f"the component {name!r}, which may change tokens")


def _stock_readout(trained: Trained) -> Readout:
    count = len(trained.labels)
    return Readout(
        task="multilabel" if trained.pipe.model.attrs["multi_label"] else "textcat",
        labels=[*trained.labels],
        blend=[1.0, 0.0, 0.0],
        means=[0.0] * count,
        deviations=[1.0] * count,
        thresholds=[*map(float, trained.thresholds.values())],
        precision=None,
        scores_empty_texts=False,
    )
