"""A pipeline's classifier as the engine's arrays and settings."""

from typing import Any

from spacy.language import Language

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.classifier import Classifier
from ..architectures.engine.compiling import missing_part
from ..architectures.engine.token_rules import read_rules
from ..components.normal_tokenizer import NormalTokenizer
from ..components.textcat.pipe import NeuralTextcat
from ..messages import abridged
from ..runtime.model_file import Contents
from ..runtime.readout import Readout
from .history import shareable_history

# Their components keep the tokens, unless they declare that they do not.
KNOWN_PACKAGES = ("spacy", "spacy_neuralcls")


class MissingPartError(ValueError):
    def __init__(self, part: str) -> None:
        super().__init__(f"the engine lacks {part}")


def compile_pipeline(
    nlp: Language, pipe: Any, thresholds: dict[str, float]
) -> Contents:
    """Return the contents of a classifier's file, or raise `MissingPartError`."""
    if pipe.model.name not in CLASSIFIERS:
        block = nlp.get_pipe_config(pipe.name).get("model", {})
        name = block.get("@architectures", abridged(pipe.model.name))
        raise MissingPartError(f"the model {name}")
    classifier = Classifier(pipe.model)
    if part := missing_part(classifier.embed, classifier.encode, nlp.vocab.vectors):
        raise MissingPartError(part)
    if classifier.reader:
        rules = classifier.reader.rules
    elif classifier.normalizes_words:
        raise MissingPartError("Embed.v2 under Classifier.v1")
    else:
        _check_tokens_are_kept(nlp, pipe)
        rules = read_rules(nlp.tokenizer)
    if rules is None:
        name = type(nlp.tokenizer).__name__
        raise MissingPartError(f"this {name}, whose rules are not just patterns")
    engine = classifier.engine(nlp.vocab, on_cpu=True)
    assert engine.network is not None
    is_ours = isinstance(pipe, NeuralTextcat)
    return Contents(
        rules=rules,
        normalizes=engine.normalizes,
        symbols=engine.symbols,
        network=engine.network,
        ngrams=engine.ngrams,
        readout=pipe.compile_readout() if is_ours else _stock_readout(pipe, thresholds),
        lang=str(nlp.lang),
        history=shareable_history(nlp.meta),
        early_exit=pipe.exits.current if is_ours else None,
    )


def _check_tokens_are_kept(nlp: Language, classifier: Any) -> None:
    if isinstance(nlp.tokenizer, NormalTokenizer):
        raise MissingPartError("Tokenizer.v2 or .v3 under Classifier.v1")
    for name, pipe in nlp.pipeline:
        if pipe is classifier:
            return
        is_known = str(pipe.__module__).partition(".")[0] in KNOWN_PACKAGES
        if nlp.get_pipe_meta(name).retokenizes or not is_known:
            raise MissingPartError(f"the component {name!r}, which may change tokens")


def _stock_readout(pipe: Any, thresholds: dict[str, float]) -> Readout:
    count = len(pipe.labels)
    return Readout(
        task="multilabel" if Classifier(pipe.model).multi_label else "textcat",
        labels=[*pipe.labels],
        blend=[1.0, 0.0, 0.0],
        means=[0.0] * count,
        deviations=[1.0] * count,
        thresholds=[*map(float, thresholds.values())],
        precision=None,
        scores_empty_texts=False,
    )
